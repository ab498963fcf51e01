/* For -dll_append. A program with no matrix then does not warn that -mat_distdiag_format was left unused. */
#include "base/compat.h"

PETSC_EXTERN PetscErrorCode PetscDLLibraryRegister_format_used(void)
{
  PetscBool is_set;

  return PetscOptionsHasName(NULL, NULL, "-mat_distdiag_format", &is_set);
}
