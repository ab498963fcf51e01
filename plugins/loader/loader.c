/* libnodeaware.so itself. PETSc opens it with RTLD_GLOBAL, which hands all that it links to, directly or not, to every
   library loaded later. So it links to nothing, and passes each call on to the core, which it opens with RTLD_LOCAL. */
#include <dlfcn.h>
#include <nodeaware.h>

#include "base/module.h"
#include "base/receipt.h"

typedef PetscErrorCode Function(void);

/* Lazily, so that under another PETSc the core gets far enough to name both. */
static Function *FindInCore(const char name[])
{
  void       *address;
  const char *failure = ModuleFind("libnodeaware-core.so", MODULE_LAZY, name, &address);

  if (failure)
    (void)fprintf(stderr,
                  "nodeaware cannot start: %s. Keep the libnodeaware files of one build in one folder, and build them "
                  "with PETSC_DIR and PETSC_ARCH set to the program's PETSc.\n",
                  failure);
  return (Function *)address;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the two lists bring their own */
#define FORWARD(name, parameters, arguments)                                                                           \
  PETSC_EXTERN PetscErrorCode name parameters                                                                          \
  {                                                                                                                    \
    static Function *_Atomic found;                                                                                    \
                                                                                                                       \
    if (!found) found = FindInCore(#name);                                                                             \
    return found ? ((__typeof__(name) *)(void (*)(void))found)arguments : PETSC_ERR_LIB;                               \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The caller is the program's PETSc, which nodeaware-run names if the core does not fit it. */
PETSC_EXTERN PetscErrorCode PetscDLLibraryRegister_nodeaware(void)
{
  Dl_info caller;

  if (dladdr(__builtin_return_address(0), &caller)) ReceiptAddLine(RECEIPT_OPENED, caller.dli_fname);
  Function *found = FindInCore(__func__);
  return found ? found() : PETSC_ERR_LIB;
}

#include "public_functions.h"
