/* Where PETSc uses the host's array of a vector without asking for it, which a vector on a device must be told of. */
#include <petsc/private/kspimpl.h>

#include "base/rebind.h"
#include "overrides/overrides.h"
#include "vec/vecdevice.h"

static PetscErrorCode LendVectors(KSP ksp, bool lends)
{
  for (PetscInt i = 0; i < ksp->nwork; i++) PetscCall(VecLendToHost(ksp->work[i], lends));
  return VecLendToHost(ksp->vec_sol, lends);
}

/* These methods keep the arrays after restoring them. */
PetscErrorCode SolveOnHostArrays(KSP ksp, PetscErrorCode (*solve)(KSP))
{
  PetscFunctionBegin;
  PetscCall(LendVectors(ksp, true));
  const PetscErrorCode status = solve(ksp);
  PetscCall(LendVectors(ksp, false));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode (*stock_set_type)(Vec, VecType);

/* A standard vector turns into one of PETSc's device types in place, with no operation of its own called. */
static PetscErrorCode SetTypeFromHost(Vec v, VecType type)
{
  PetscBool is_same = PETSC_TRUE;

  if (v && type) PetscCall(PetscObjectTypeCompare((PetscObject)v, type, &is_same));
  if (!is_same) PetscCall(VecLendToHost(v, true));
  if (!is_same) PetscCall(VecLendToHost(v, false));
  return stock_set_type(v, type);
}

PetscErrorCode RedirectVecSetType(void)
{
  static const Redirection call = {"VecSetType", (AnyFunction)SetTypeFromHost, &stock_set_type};
  static Redirections      all  = {&call, 1, 0};

  RedirectFunctions(&all);
  return PETSC_SUCCESS;
}
