/*
  PETSc's quasi-Newton matrices keep their history in a dense matrix made from their vectors' type, and know only
  PETSc's own types. Their constructors are wrapped so that they make standard vectors in place of VECPENCIL.
*/
#include <nodeaware/dmpencil.h>
#include <petsc/private/matimpl.h>

#include "overrides/overrides.h"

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

PetscErrorCode MatQuasiNewtonAvoidPencils(Mat B)
{
  if (!B->ops->getvecs) B->ops->getvecs = MatCreateVecs_QuasiNewton;
  return PETSC_SUCCESS;
}
