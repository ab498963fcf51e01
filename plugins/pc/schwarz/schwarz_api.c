/* The public functions of PCNODEAWARESCHWARZ. Setters are ignored on other types. */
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
  PCNodeAwareSchwarzSetSubdomain - Sets whether each rank or each node is a subdomain of a `PCNODEAWARESCHWARZ`

  Logically Collective

  Input Parameters:
+ pc        - the preconditioner
- subdomain - `PC_NODEAWARE_SCHWARZ_SUBDOMAIN_RANK`, which is the default, or `PC_NODEAWARE_SCHWARZ_SUBDOMAIN_NODE`

  Options Database Key:
. -pc_nodeawareschwarz_subdomain (rank|node) - what makes a subdomain

  Level: intermediate

  Notes:
  The ranks of a node solve its subdomain together, by default with another `PCNODEAWARESCHWARZ`. `-sub_pc_type lu` with
  a parallel package such as MUMPS solves it exactly.

  A preconditioner of another type ignores this call. After `PCSetUp()`, a change discards the set-up. It also destroys
  the solver that `PCNodeAwareSchwarzGetSubKSP()` gave.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSubdomain`, `PCNodeAwareSchwarzGetSubdomain()`,
          `PCNodeAwareSchwarzGetSubKSP()`, `PCNodeAwareSchwarzSetOverlap()`
@*/
PetscErrorCode PCNodeAwareSchwarzSetSubdomain(PC pc, PCNodeAwareSchwarzSubdomain subdomain)
{
  SET(pc, subdomain, subdomain);
}

/*@
  PCNodeAwareSchwarzGetSubdomain - Gets whether each rank or each node is a subdomain of a `PCNODEAWARESCHWARZ`

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. subdomain - what makes a subdomain

  Level: intermediate

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSubdomain`, `PCNodeAwareSchwarzSetSubdomain()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetSubdomain(PC pc, PCNodeAwareSchwarzSubdomain *subdomain)
{
  GET(pc, subdomain, subdomain);
}

/*@
  PCNodeAwareSchwarzSetOverlap - Sets how many layers of its neighbours' rows each subdomain includes

  Logically Collective

  Input Parameters:
+ pc      - the preconditioner
- overlap - the number of layers, 0 or more, or `PETSC_DECIDE`, which is the default

  Options Database Key:
. -pc_nodeawareschwarz_overlap layers - the number of layers; -1 is `PETSC_DECIDE`

  Level: intermediate

  Notes:
  `PETSC_DECIDE` takes 1. For most symmetric matrices under the multiplicative coarse correction it takes 0, because
  overlap can make the preconditioner indefinite, which breaks `KSPCG`. `-ksp_view` shows the choice.

  A preconditioner of another type ignores this call. After `PCSetUp()`, a change discards the set-up.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzGetOverlap()`, `PCNodeAwareSchwarzSetType()`, `PCASMSetOverlap()`
@*/
PetscErrorCode PCNodeAwareSchwarzSetOverlap(PC pc, PetscInt overlap)
{
  SET(pc, overlap, overlap);
}

/*@
  PCNodeAwareSchwarzGetOverlap - Gets the overlap that was requested for a `PCNODEAWARESCHWARZ`

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. overlap - the number of layers, or `PETSC_DECIDE` if the set-up chooses it; `PCView()` shows that choice

  Level: intermediate

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSetOverlap()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetOverlap(PC pc, PetscInt *overlap)
{
  GET(pc, overlap, overlap);
}

/*@
  PCNodeAwareSchwarzSetType - Sets whether a subdomain's solution on its overlap is dropped or added to the result

  Logically Collective

  Input Parameters:
+ pc   - the preconditioner
- type - the treatment of the overlap; the default is `PC_NODEAWARE_SCHWARZ_TYPE_AUTO`

  Options Database Key:
. -pc_nodeawareschwarz_type (auto|restrict|symmetric) - the treatment of the overlap

  Level: intermediate

  Notes:
  Under the multiplicative coarse correction, either type gives a symmetric matrix a symmetric preconditioner, because
  the second sweep over the subdomains is the adjoint of the first.

  The automatic type drops the overlap, except where that would lose symmetry. It adds the overlap for a symmetric
  matrix under the additive correction, and with no correction for a matrix that is marked `MAT_SYMMETRIC`.

  A preconditioner of another type ignores this call. After `PCSetUp()`, a change discards the set-up.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzType`, `PCNodeAwareSchwarzGetType()`,
          `PCNodeAwareSchwarzSetOverlap()`, `PCNodeAwareSchwarzSetCoarse()`, `PCASMSetType()`
@*/
PetscErrorCode PCNodeAwareSchwarzSetType(PC pc, PCNodeAwareSchwarzType type)
{
  SET(pc, type, type);
}

/*@
  PCNodeAwareSchwarzGetType - Gets the treatment of the overlap that was requested for a `PCNODEAWARESCHWARZ`

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. type - the treatment, or `PC_NODEAWARE_SCHWARZ_TYPE_AUTO` if the set-up chooses it; `PCView()` shows that choice

  Level: intermediate

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzType`, `PCNodeAwareSchwarzSetType()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetType(PC pc, PCNodeAwareSchwarzType *type)
{
  GET(pc, type, type);
}

/*@
  PCNodeAwareSchwarzSetL1 - Makes each subdomain enlarge its diagonal by the entries that it leaves out

  Logically Collective

  Input Parameters:
+ pc - the preconditioner
- l1 - `PETSC_TRUE` to enlarge the diagonal; the default is `PETSC_FALSE`

  Options Database Key:
. -pc_nodeawareschwarz_l1 (true|false) - whether to enlarge the diagonal

  Level: advanced

  Notes:
  A subdomain's matrix lacks the entries whose columns lie outside the subdomain. With this setting, the sum of their
  absolute values in each row is added to the diagonal entry, or subtracted if that is negative, as in l1 smoothers.

  A preconditioner of another type ignores this call. After `PCSetUp()`, a change discards the set-up.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzGetL1()`, `PCNodeAwareSchwarzSetOverlap()`
@*/
PetscErrorCode PCNodeAwareSchwarzSetL1(PC pc, PetscBool l1)
{
  SET(pc, l1, l1);
}

/*@
  PCNodeAwareSchwarzGetL1 - Gets whether each subdomain enlarges its diagonal by the entries that it leaves out

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. l1 - `PETSC_TRUE` if it does

  Level: advanced

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSetL1()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetL1(PC pc, PetscBool *l1)
{
  GET(pc, l1, l1);
}

/*@
  PCNodeAwareSchwarzSetCoarse - Sets how the coarse correction is combined with the subdomain solves

  Logically Collective

  Input Parameters:
+ pc     - the preconditioner
- coarse - the kind of correction; the default is `PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE`

  Options Database Key:
. -pc_nodeawareschwarz_coarse (multiplicative|additive|none) - the kind of correction

  Level: intermediate

  Notes:
  With no correction and a subdomain on each rank, the preconditioner equals `PCASM`, or `PCBJACOBI` if the overlap is
  0.

  A preconditioner of another type ignores this call. After `PCSetUp()`, a change discards the set-up.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzCoarse`, `PCNodeAwareSchwarzGetCoarse()`,
          `PCNodeAwareSchwarzSetCoarseWeight()`, `PCNodeAwareSchwarzSetCoarseLimit()`,
          `PCNodeAwareSchwarzGetCoarseKSP()`
@*/
PetscErrorCode PCNodeAwareSchwarzSetCoarse(PC pc, PCNodeAwareSchwarzCoarse coarse)
{
  SET(pc, coarse, coarse);
}

/*@
  PCNodeAwareSchwarzGetCoarse - Gets the kind of coarse correction that was requested for a `PCNODEAWARESCHWARZ`

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. coarse - the kind of correction

  Level: intermediate

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzCoarse`, `PCNodeAwareSchwarzSetCoarse()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetCoarse(PC pc, PCNodeAwareSchwarzCoarse *coarse)
{
  GET(pc, coarse, coarse);
}

/*@
  PCNodeAwareSchwarzSetCoarseWeight - Sets the factor by which the coarse correction is multiplied

  Logically Collective

  Input Parameters:
+ pc            - the preconditioner
- coarse_weight - a positive factor, or `PETSC_DECIDE`, which is the default

  Options Database Key:
. -pc_nodeawareschwarz_coarse_weight weight - the factor; -1 is `PETSC_DECIDE`

  Level: advanced

  Notes:
  The interpolation is not smoothed, so the plain correction is too small. `PETSC_DECIDE` therefore takes 1.6 for a
  symmetric matrix under the multiplicative correction. It takes 1 in other cases, and where the next level is too large
  to be visited twice. `-ksp_view` shows the choice.

  A preconditioner of another type ignores this call. After `PCSetUp()`, a change discards the set-up.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzGetCoarseWeight()`, `PCNodeAwareSchwarzSetCoarse()`
@*/
PetscErrorCode PCNodeAwareSchwarzSetCoarseWeight(PC pc, PetscReal coarse_weight)
{
  SET(pc, coarse_weight, coarse_weight);
}

/*@
  PCNodeAwareSchwarzGetCoarseWeight - Gets the factor that was requested for the coarse correction

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. coarse_weight - the factor, or `PETSC_DECIDE` if the set-up chooses it; `PCView()` shows that choice

  Level: advanced

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSetCoarseWeight()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetCoarseWeight(PC pc, PetscReal *coarse_weight)
{
  GET(pc, coarse_weight, coarse_weight);
}

/*@
  PCNodeAwareSchwarzSetCoarseLimit - Sets the size up to which a coarse problem is solved directly

  Logically Collective

  Input Parameters:
+ pc           - the preconditioner
- coarse_limit - the global number of rows, which must be positive; the default is 1500

  Options Database Key:
. -pc_nodeawareschwarz_coarse_limit rows - the number of rows

  Level: advanced

  Notes:
  By default, each node solves a coarse problem of at most this size with LU. A larger one gets another
  `PCNODEAWARESCHWARZ`, which inherits the limit and so adds a level.

  A preconditioner of another type ignores this call. After `PCSetUp()`, a change discards the set-up.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzGetCoarseLimit()`, `PCNodeAwareSchwarzGetCoarseKSP()`,
          `PCGAMGSetCoarseEqLim()`
@*/
PetscErrorCode PCNodeAwareSchwarzSetCoarseLimit(PC pc, PetscInt coarse_limit)
{
  SET(pc, coarse_limit, coarse_limit);
}

/*@
  PCNodeAwareSchwarzGetCoarseLimit - Gets the size up to which a coarse problem is solved directly

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. coarse_limit - the global number of rows

  Level: advanced

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSetCoarseLimit()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetCoarseLimit(PC pc, PetscInt *coarse_limit)
{
  GET(pc, coarse_limit, coarse_limit);
}

/*@
  PCNodeAwareSchwarzSetSmoother - Sets what solves the subdomains of a `PCNODEAWARESCHWARZ`, on this level and those below

  Logically Collective

  Input Parameters:
+ pc       - the preconditioner
- smoother - `PC_NODEAWARE_SCHWARZ_SMOOTHER_AUTO`, which is the default, `PC_NODEAWARE_SCHWARZ_SMOOTHER_ILU` or
             `PC_NODEAWARE_SCHWARZ_SMOOTHER_SSOR`

  Options Database Key:
. -pc_nodeawareschwarz_smoother (auto|ilu|ssor) - what solves the subdomains

  Level: intermediate

  Notes:
  SSOR holds the matrix in single precision, and needs no other copy of it. It can run for a real, symmetric and
  definite matrix, on the host, with rank subdomains, no overlap, no l1 diagonal and a multiplicative coarse correction.
  A level gets ILU where it cannot, and once a `sub_` option or `PCNodeAwareSchwarzGetSubKSP()` refers to its solver.

  A preconditioner of another type ignores this call. After `PCSetUp()`, a change discards the set-up.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSmoother`, `PCNodeAwareSchwarzGetSmoother()`
@*/
PetscErrorCode PCNodeAwareSchwarzSetSmoother(PC pc, PCNodeAwareSchwarzSmoother smoother)
{
  SET(pc, smoother, smoother);
}

/*@
  PCNodeAwareSchwarzGetSmoother - Gets what solves the subdomains of a `PCNODEAWARESCHWARZ`

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. smoother - the one that was set; `PCView()` shows what each level chose

  Level: intermediate

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSmoother`, `PCNodeAwareSchwarzSetSmoother()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetSmoother(PC pc, PCNodeAwareSchwarzSmoother *smoother)
{
  GET(pc, smoother, smoother);
}

/*@
  PCNodeAwareSchwarzSetTriangularSteps - Sets how many Jacobi steps stand in for each triangular solve on a device

  Logically Collective

  Input Parameters:
+ pc    - the preconditioner
- steps - from 1 to 100; 0 for exact solves; or `PETSC_DECIDE`, which is the default

  Options Database Key:
. -pc_nodeawareschwarz_triangular_steps steps - the number of steps

  Level: advanced

  Notes:
  It applies to the ILU factors of the subdomains, on this level and those below. The host always solves exactly.

  By default each subdomain takes the fewest steps that come close to the exact solve, and solves exactly if it would
  need many or if the coarse correction is `PC_NODEAWARE_SCHWARZ_COARSE_NONE`.

  A preconditioner of another type ignores this call. After `PCSetUp()`, a change discards the set-up.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzGetTriangularSteps()`, `PCNodeAwareSchwarzGetSubKSP()`
@*/
PetscErrorCode PCNodeAwareSchwarzSetTriangularSteps(PC pc, PetscInt steps)
{
  SET(pc, triangular_steps, steps);
}

/*@
  PCNodeAwareSchwarzGetTriangularSteps - Gets how many Jacobi steps stand in for each triangular solve on a device

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. steps - the number that was set, or `PETSC_DECIDE`; `PCView()` shows what the first subdomain chose

  Level: advanced

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSetTriangularSteps()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetTriangularSteps(PC pc, PetscInt *steps)
{
  GET(pc, triangular_steps, steps);
}

static PetscErrorCode GetKSP(PC pc, bool coarse, KSP *ksp)
{
  PC_Schwarz *schwarz;
  Mat         block;

  PetscCall(GetData(pc, ksp, &schwarz));
  PetscCheck(schwarz->matrix, PetscObjectComm((PetscObject)pc), PETSC_ERR_ORDER, "Call PCSetUp() or KSPSetUp() first");
  if (!coarse && schwarz->ssor.executor) {
    /* It takes SSOR's place when the solvers are next set up. */
    PetscCall(MatGetDiagonalBlock(schwarz->matrix, &block));
    PetscCall(SmootherCreateKSP(pc, block));
    if (schwarz->solvers_are_set_up) PetscCall(KSPSetUp(schwarz->sub_ksp));
  }
  schwarz->sub_ksp_is_shared |= !coarse;
  *ksp = !coarse ? schwarz->sub_ksp : schwarz->coarse.matrix ? schwarz->coarse_ksp : NULL;
  return PETSC_SUCCESS;
}

/*@
  PCNodeAwareSchwarzGetSubKSP - Gets the solver of the subdomain to which this rank belongs

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. ksp - the solver; do not destroy it

  Level: advanced

  Notes:
  Call this after `PCSetUp()` or `KSPSetUp()`, and make any changes to the solver before the first solve, which sets it
  up. Its options take the prefix of `pc` followed by `sub_`.

  The solver of a rank's subdomain is sequential, and is ILU(0) by default. After this call it serves on all ranks, even
  where SSOR would have, and gets no fill unless the program asks. That of a node's subdomain is shared by the
  node's ranks, which must all change it alike.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzGetCoarseKSP()`, `PCNodeAwareSchwarzSetSubdomain()`,
          `PCASMGetSubKSP()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetSubKSP(PC pc, KSP *ksp)
{
  return GetKSP(pc, false, ksp);
}

/*@
  PCNodeAwareSchwarzGetCoarseKSP - Gets the solver of the coarse problem

  Not Collective

  Input Parameter:
. pc - the `PCNODEAWARESCHWARZ` preconditioner

  Output Parameter:
. ksp - the solver, on the communicator of `pc`, or `NULL` if there is no coarse level; do not destroy it

  Level: advanced

  Notes:
  Call this after `PCSetUp()` or `KSPSetUp()`, and make any changes to the solver before the first solve, which sets it
  up. Its options take the prefix of `pc` followed by `coarse_`.

  There is no coarse level under `PC_NODEAWARE_SCHWARZ_COARSE_NONE`, or if aggregation fails to shrink the problem.

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzGetSubKSP()`, `PCNodeAwareSchwarzSetCoarse()`,
          `PCNodeAwareSchwarzSetCoarseLimit()`
@*/
PetscErrorCode PCNodeAwareSchwarzGetCoarseKSP(PC pc, KSP *ksp)
{
  return GetKSP(pc, true, ksp);
}
