/* The public functions. Setters are ignored on other types. */
#include "pc/schwarz/schwarzimpl.h"

#define SET(pc, field, value)                                                                                          \
  PC_Schwarz *schwarz;                                                                                                 \
  PetscCall(PCSchwarzGetData(pc, &schwarz));                                                                           \
  if (!schwarz) return PETSC_SUCCESS;                                                                                  \
  SchwarzSettings settings = schwarz->settings;                                                                        \
  settings.field           = value;                                                                                    \
  return PCSchwarzConfigure(pc, &settings)

#define GET(pc, field, value)                                                                                          \
  PC_Schwarz *schwarz;                                                                                                 \
  PetscCall(GetData(pc, value, &schwarz));                                                                             \
  *(value) = schwarz->settings.field;                                                                                  \
  return PETSC_SUCCESS

static PetscErrorCode GetData(PC pc, const void *output, PC_Schwarz **schwarz)
{
  PetscCall(PCSchwarzGetData(pc, schwarz));
  PetscCheck(*schwarz, PetscObjectComm((PetscObject)pc), PETSC_ERR_ARG_WRONG, "The PC's type is not %s",
             PCNODEAWARESCHWARZ);
  PetscCheck(output, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  return PETSC_SUCCESS;
}

/*@
  PCNodeAwareSchwarzSetSubdomain - Makes each rank a subdomain, which is the default, or each node

  Logically Collective

  Note:
  A node's ranks solve its subdomain together. `-sub_pc_type lu` with a parallel package solves it exactly.
@*/
PetscErrorCode PCNodeAwareSchwarzSetSubdomain(PC pc, PCNodeAwareSchwarzSubdomain subdomain)
{
  SET(pc, subdomain, subdomain);
}

/*@
  PCNodeAwareSchwarzGetSubdomain - Gives what `PCNodeAwareSchwarzSetSubdomain()` sets

  Not Collective
@*/
PetscErrorCode PCNodeAwareSchwarzGetSubdomain(PC pc, PCNodeAwareSchwarzSubdomain *subdomain)
{
  GET(pc, subdomain, subdomain);
}

/*@
  PCNodeAwareSchwarzSetOverlap - Sets the layers of rows that a subdomain takes from its neighbours

  Logically Collective

  Note:
  `PETSC_DECIDE`, the default, takes 1, or 0 where that might cost a symmetric matrix its definite preconditioner.
@*/
PetscErrorCode PCNodeAwareSchwarzSetOverlap(PC pc, PetscInt overlap)
{
  SET(pc, overlap, overlap);
}

/*@
  PCNodeAwareSchwarzGetOverlap - Gives what `PCNodeAwareSchwarzSetOverlap()` sets

  Not Collective
@*/
PetscErrorCode PCNodeAwareSchwarzGetOverlap(PC pc, PetscInt *overlap)
{
  GET(pc, overlap, overlap);
}

/*@
  PCNodeAwareSchwarzSetType - Sets whether a subdomain's solution on its overlap is dropped or added

  Logically Collective

  Note:
  A multiplicative correction is symmetric with either, since its second sweep is the adjoint of its first.
@*/
PetscErrorCode PCNodeAwareSchwarzSetType(PC pc, PCNodeAwareSchwarzType type)
{
  SET(pc, type, type);
}

/*@
  PCNodeAwareSchwarzGetType - Gives what `PCNodeAwareSchwarzSetType()` sets

  Not Collective
@*/
PetscErrorCode PCNodeAwareSchwarzGetType(PC pc, PCNodeAwareSchwarzType *type)
{
  GET(pc, type, type);
}

/*@
  PCNodeAwareSchwarzSetL1 - Adds the absolute sum of each row's dropped couplings to a subdomain's diagonal

  Logically Collective
@*/
PetscErrorCode PCNodeAwareSchwarzSetL1(PC pc, PetscBool l1)
{
  SET(pc, l1, l1);
}

/*@
  PCNodeAwareSchwarzGetL1 - Gives what `PCNodeAwareSchwarzSetL1()` sets

  Not Collective
@*/
PetscErrorCode PCNodeAwareSchwarzGetL1(PC pc, PetscBool *l1)
{
  GET(pc, l1, l1);
}

/*@
  PCNodeAwareSchwarzSetCoarse - Puts the coarse correction between two sweeps, adds it to one, or turns it off

  Logically Collective
@*/
PetscErrorCode PCNodeAwareSchwarzSetCoarse(PC pc, PCNodeAwareSchwarzCoarse coarse)
{
  SET(pc, coarse, coarse);
}

/*@
  PCNodeAwareSchwarzGetCoarse - Gives what `PCNodeAwareSchwarzSetCoarse()` sets

  Not Collective
@*/
PetscErrorCode PCNodeAwareSchwarzGetCoarse(PC pc, PCNodeAwareSchwarzCoarse *coarse)
{
  GET(pc, coarse, coarse);
}

/*@
  PCNodeAwareSchwarzSetCoarseWeight - Sets the factor of the coarse correction, or `PETSC_DECIDE`

  Logically Collective
@*/
PetscErrorCode PCNodeAwareSchwarzSetCoarseWeight(PC pc, PetscReal coarse_weight)
{
  SET(pc, coarse_weight, coarse_weight);
}

/*@
  PCNodeAwareSchwarzGetCoarseWeight - Gives what `PCNodeAwareSchwarzSetCoarseWeight()` sets

  Not Collective
@*/
PetscErrorCode PCNodeAwareSchwarzGetCoarseWeight(PC pc, PetscReal *coarse_weight)
{
  GET(pc, coarse_weight, coarse_weight);
}

/*@
  PCNodeAwareSchwarzSetCoarseLimit - Sets the most rows of a coarse problem that each node solves directly

  Logically Collective
@*/
PetscErrorCode PCNodeAwareSchwarzSetCoarseLimit(PC pc, PetscInt coarse_limit)
{
  SET(pc, coarse_limit, coarse_limit);
}

/*@
  PCNodeAwareSchwarzGetCoarseLimit - Gives what `PCNodeAwareSchwarzSetCoarseLimit()` sets

  Not Collective
@*/
PetscErrorCode PCNodeAwareSchwarzGetCoarseLimit(PC pc, PetscInt *coarse_limit)
{
  GET(pc, coarse_limit, coarse_limit);
}

static PetscErrorCode GetKSP(PC pc, bool coarse, KSP *ksp)
{
  PC_Schwarz *schwarz;

  PetscCall(GetData(pc, ksp, &schwarz));
  PetscCheck(schwarz->matrix, PetscObjectComm((PetscObject)pc), PETSC_ERR_ORDER, "Call PCSetUp() or KSPSetUp() first");
  *ksp = !coarse ? schwarz->sub_ksp : schwarz->coarse.matrix ? schwarz->coarse_ksp : NULL;
  return PETSC_SUCCESS;
}

/*@
  PCNodeAwareSchwarzGetSubKSP - Lends the solver of this rank's subdomain, after `PCSetUp()`

  Not Collective

  Note:
  Change it before the first solve, which sets it up. It lives on the node's ranks, or on this one alone.
@*/
PetscErrorCode PCNodeAwareSchwarzGetSubKSP(PC pc, KSP *ksp)
{
  return GetKSP(pc, false, ksp);
}

/*@
  PCNodeAwareSchwarzGetCoarseKSP - Lends the coarse solver, after `PCSetUp()`; NULL if there is no coarse level

  Not Collective
@*/
PetscErrorCode PCNodeAwareSchwarzGetCoarseKSP(PC pc, KSP *ksp)
{
  return GetKSP(pc, true, ksp);
}
