/*
  PETSc's quasi-Newton matrices keep their history in a dense matrix made from their vectors' type, and know only
  PETSc's own types. Their constructors are wrapped so that they make standard vectors in place of VECPENCIL.
*/
#include <petsc/private/matimpl.h>
#include <petscksp.h>

#include "dm/pencilimpl.h"

#define EACH_TYPE(Do)                                                                                                  \
  Do(MATLMVMDFP) Do(MATLMVMDDFP) Do(MATLMVMBFGS) Do(MATLMVMDBFGS) Do(MATLMVMDQN) Do(MATLMVMSR1) Do(MATLMVMBROYDEN)     \
      Do(MATLMVMBADBROYDEN) Do(MATLMVMSYMBROYDEN) Do(MATLMVMSYMBADBROYDEN) Do(MATLMVMDIAGBROYDEN)

typedef PetscErrorCode Constructor(Mat);

static PetscErrorCode MatCreateVecs_QuasiNewton(Mat B, Vec *right, Vec *left)
{
  char *const type = B->defaultvectype;

  PetscFunctionBegin;
  if (!strcmp(type, VECPENCIL)) B->defaultvectype = (char *)VECSTANDARD;
  B->ops->getvecs             = NULL;
  const PetscErrorCode status = MatCreateVecs(B, right, left);
  B->ops->getvecs             = MatCreateVecs_QuasiNewton;
  B->defaultvectype           = type;
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(Mat B, Constructor *original)
{
  PetscCall(original(B));
  if (!B->ops->getvecs) B->ops->getvecs = MatCreateVecs_QuasiNewton;
  return PETSC_SUCCESS;
}

/* A matrix's constructor is not told its type's name, so each type has its own wrapper. */
#define DEFINE_WRAPPER(type)                                                                                           \
  static Constructor   *original_##type;                                                                               \
  static PetscErrorCode Create_##type(Mat B)                                                                           \
  {                                                                                                                    \
    return Create(B, original_##type);                                                                                 \
  }
EACH_TYPE(DEFINE_WRAPPER)

PetscErrorCode VecPencilAdaptQuasiNewton(void)
{
#define DESCRIBE(type) {type, &original_##type, Create_##type},
  const struct {
    const char   *name;
    Constructor **original, *wrapper;
  } types[] = {EACH_TYPE(DESCRIBE)};

  PetscFunctionBegin;
  PetscCall(KSPInitializePackage());
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(types); i++) {
    PetscCall(PetscFunctionListFind(MatList, types[i].name, types[i].original));
    if (*types[i].original) PetscCall(MatRegister(types[i].name, types[i].wrapper));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
