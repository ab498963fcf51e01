/* One application: the rows that are known, the scalings, and the separable solver in between. */
#include <petsc/private/kspimpl.h>

#include "pc/poisson/poissonimpl.h"

enum {
  SAMPLED_SHARE = 128
};

static PetscErrorCode SolveUnknown(const PC_PencilPoisson *poisson, PetscInt unknown, bool transposed, Vec b, Vec x,
                                   PoissonOutcome *outcome)
{
  const Layout *layout = &poisson->grid.layouts[poisson->grid.rank];
  PetscScalar  *source, *target;

  PetscCall(poisson->space->get_array(b, ACCESS_READ, &source));
  PetscCall(poisson->space->get_array(x, ACCESS_UPDATE, &target));
  PetscCall(
      PoissonSolve(poisson->solvers[unknown], transposed, (Field){layout, source}, (Field){layout, target}, outcome));
  PetscCall(poisson->space->restore_array(x, ACCESS_UPDATE, &target));
  return poisson->space->restore_array(b, ACCESS_READ, &source);
}

/* A matrix need not have its DM's block size, which VecStrideGather() would want. */
static PetscErrorCode CopyUnknown(PetscInt dof, PetscInt unknown, Vec whole, Vec part, bool to_part)
{
  const PetscScalar *from;
  PetscScalar       *to;
  PetscInt           count;

  PetscCall(VecGetLocalSize(part, &count));
  PetscCall(VecGetArrayRead(to_part ? whole : part, &from));
  PetscCall(VecGetArray(to_part ? part : whole, &to));
  for (PetscInt i = 0; i < count; i++) to[to_part ? i : i * dof + unknown] = from[to_part ? i * dof + unknown : i];
  PetscCall(VecRestoreArray(to_part ? part : whole, &to));
  return VecRestoreArrayRead(to_part ? whole : part, &from);
}

static bool HasWeights(const Separable *model)
{
  bool has_weights = false;

  for (int axis = 0; axis < 3; axis++)
    has_weights |= model->kinds[axis] == LINE_COSINE_VERTEX || model->kinds[axis] == LINE_EIGEN;
  return has_weights;
}

/* The solver's own mean may be weighted. And for another operator than the model's, what was removed from b must show in
   x, or a preconditioned residual would hide it. It does so as the smoothest other mode would. */
static PetscErrorCode FixConstant(PC pc, PetscInt unknown, bool transposed, PetscScalar removed, Vec x)
{
  const PC_PencilPoisson *poisson = pc->data;
  const Separable        *model   = PoissonSolverGetModel(poisson->solvers[unknown]);
  const PetscInt         *size    = model->size;
  PetscScalar             mean    = 0;

  PetscFunctionBegin;
  if (!poisson->grid.exact || poisson->grid.known || !SeparableIsSingular(model)) PetscFunctionReturn(PETSC_SUCCESS);
  if (!transposed && HasWeights(model)) PetscCall(VecMean(x, &mean));
  const PetscReal diagonal = SeparableRow(model, (PetscInt[]){size[0] / 2, size[1] / 2, size[2] / 2}).diagonal;
  if (pc->mat != pc->pmat && diagonal != 0)
    mean -= removed * PetscSqr((PetscReal)PetscMax(size[0], PetscMax(size[1], size[2]))) / diagonal;
  if (mean != 0) PetscCall(VecShift(x, -mean));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Writes the solution's active boxes. Gives the norm of the part of b for which there is no solution. */
static PetscErrorCode SolveActive(PC pc, bool transposed, Vec b, Vec x, PetscReal *unsolved)
{
  const PC_PencilPoisson *poisson = pc->data;
  const GridOperator     *grid    = &poisson->grid;
  const bool              is_one  = grid->dof == 1;

  PetscFunctionBegin;
  *unsolved = 0;
  for (PetscInt unknown = 0; unknown < grid->dof; unknown++) {
    const GridUnknown *own = &grid->unknowns[unknown];
    PoissonOutcome     outcome;

    for (int i = 0; !is_one && i < 2; i++)
      PetscCall(CopyUnknown(grid->dof, unknown, i ? x : b, poisson->parts[i], true));
    const Vec solution = is_one ? x : poisson->parts[1];
    PetscCall(SolveUnknown(poisson, unknown, transposed, is_one ? b : poisson->parts[0], solution, &outcome));
    PetscCall(FixConstant(pc, unknown, transposed, outcome.removed_means[0], solution));
    if (!is_one) PetscCall(CopyUnknown(grid->dof, unknown, x, solution, false));
    *unsolved =
        PetscHypotReal(*unsolved, outcome.removed_norm * (transposed ? PetscSqrtReal((PetscReal)BoxPoints(own->active))
                                                                     : own->constant_norm));
    if (outcome.zero_pivot) pc->failedreason = PC_FACTOR_NUMERIC_ZEROPIVOT;
    PetscCheck(!outcome.zero_pivot || !pc->erroriffailure, PetscObjectComm((PetscObject)pc), PETSC_ERR_MAT_LU_ZRPVT,
               "A line solve has a zero pivot");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The largest of a vector's first entries on each rank, which costs no pass over it. */
static PetscErrorCode BoundNormBelow(const PC_PencilPoisson *poisson, Vec v, PetscReal *bound)
{
  const PetscScalar *values;
  PetscInt           count;

  PetscFunctionBegin;
  *bound = 0;
  if (poisson->space != &host_space) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecGetLocalSize(v, &count));
  PetscCall(VecGetArrayRead(v, &values));
  for (PetscInt i = 0; i < count / SAMPLED_SHARE; i++) *bound = PetscMax(*bound, PetscAbsScalar(values[i]));
  PetscCall(VecRestoreArrayRead(v, &values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bound, 1, MPIU_REAL, MPIU_MAX, PetscObjectComm((PetscObject)v)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first application of a solve meets the same inconsistency as its right-hand side has. No iteration can remove
   that, and a preconditioned residual does not show it. */
static PetscErrorCode CheckConsistency(PC pc, Vec b, PetscReal unsolved)
{
  PC_PencilPoisson *poisson = pc->data;
  const KSP         ksp     = poisson->unchecked;
  PetscReal         norm;

  PetscFunctionBegin;
  poisson->unchecked = NULL;
  if (!ksp || unsolved == 0) PetscFunctionReturn(PETSC_SUCCESS);
  /* Such a method may have normalised its residual. */
  if (b != ksp->vec_rhs && ksp->pc_side == PC_RIGHT && ksp->rnorm > 0) {
    PetscCall(VecNorm(b, NORM_2, &norm));
    unsolved *= ksp->rnorm / norm;
  }
  if (unsolved <= ksp->abstol) PetscFunctionReturn(PETSC_SUCCESS);
  const PetscReal tolerance = PetscMax(ksp->rtol, SEPARABLE_TOLERANCE);
  PetscCall(BoundNormBelow(poisson, ksp->vec_rhs, &norm));
  if (unsolved > tolerance * norm) PetscCall(VecNorm(ksp->vec_rhs, NORM_2, &norm));
  if (norm == 0 || !(unsolved > tolerance * norm)) PetscFunctionReturn(PETSC_SUCCESS);
  pc->failedreason = PC_INCONSISTENT_RHS;
  PetscCall(PetscInfo(pc, "The system is singular, and %g of its right-hand side of norm %g has no solution\n",
                      (double)unsolved, (double)norm));
  PetscCheck(!pc->erroriffailure, PetscObjectComm((PetscObject)pc), PETSC_ERR_NOT_CONVERGED,
             "The system is singular, and its right-hand side is not consistent");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Replaces the source by the work vector, which becomes the product. The factors may be NULL. */
static PetscErrorCode ScaleSource(const PC_PencilPoisson *poisson, Vec factors, Vec *source)
{
  if (!factors) return PETSC_SUCCESS;
  PetscCall(VecPointwiseMult(poisson->work, factors, *source));
  *source = poisson->work;
  return PETSC_SUCCESS;
}

static PetscErrorCode AddKnown(const PC_PencilPoisson *poisson, Vec b, Vec x)
{
  PetscCall(VecPointwiseMult(poisson->work, poisson->grid.known, b));
  return VecAXPY(x, 1, poisson->work);
}

PetscErrorCode PCApply_PencilPoisson(PC pc, Vec b, Vec x)
{
  const PC_PencilPoisson *poisson = pc->data;
  const GridOperator     *grid    = &poisson->grid;
  Vec                     source  = grid->couples_to_known ? poisson->work : b;
  PetscReal               unsolved;

  PetscFunctionBegin;
  if (poisson->usable) {
    if (grid->known) PetscCall(VecPointwiseMult(x, grid->known, b));
    if (grid->couples_to_known) PetscCall(MatResidual(pc->pmat, b, x, source));
    PetscCall(ScaleSource(poisson, grid->row_factors, &source));
    PetscCall(SolveActive(pc, false, source, x, &unsolved));
    if (grid->column_factors) PetscCall(VecPointwiseMult(x, grid->column_factors, x));
    if (grid->column_factors && grid->known) PetscCall(AddKnown(poisson, b, x));
    PetscCall(CheckConsistency(pc, b, unsolved));
  }
  if (pc->failedreason) PetscCall(VecFlag(x, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCApplyTranspose_PencilPoisson(PC pc, Vec b, Vec x)
{
  const PC_PencilPoisson *poisson = pc->data;
  const GridOperator     *grid    = &poisson->grid;
  Vec                     source  = b;
  PetscReal               unsolved;

  PetscFunctionBegin;
  if (poisson->usable) {
    if (grid->known) PetscCall(VecZeroEntries(x));
    PetscCall(ScaleSource(poisson, grid->column_factors, &source));
    PetscCall(SolveActive(pc, true, source, x, &unsolved));
    if (grid->row_factors) PetscCall(VecPointwiseMult(x, grid->row_factors, x));
    if (grid->couples_to_known) {
      PetscCall(MatMultTranspose(pc->pmat, x, poisson->work));
      PetscCall(VecAYPX(poisson->work, -1, b));
    }
    if (grid->known) PetscCall(AddKnown(poisson, grid->couples_to_known ? poisson->work : b, x));
    PetscCall(CheckConsistency(pc, b, unsolved));
  }
  if (pc->failedreason) PetscCall(VecFlag(x, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Inside another solver, a smoother or an estimate of eigenvalues claims no solution, and may get any vector. */
PetscErrorCode PCPreSolve_PencilPoisson(PC pc, KSP ksp, Vec b, Vec x)
{
  const bool only_applies   = ((PetscObject)ksp)->tablevel > 0 && (ksp->normtype == KSP_NORM_NONE || ksp->calc_sings);
  const bool solves_another = pc->mat != pc->pmat && ksp->normtype != KSP_NORM_NONE;

  PetscCall(PCPostSolve_PencilPoisson(pc, ksp, b, x));
  ((PC_PencilPoisson *)pc->data)->unchecked = only_applies || solves_another ? NULL : ksp;
  return PETSC_SUCCESS;
}

/* The next right-hand side may be consistent. */
PetscErrorCode PCPostSolve_PencilPoisson(PC pc, KSP ksp, Vec b, Vec x)
{
  if (pc->failedreason == PC_INCONSISTENT_RHS) pc->failedreason = PC_NOERROR;
  ((PC_PencilPoisson *)pc->data)->unchecked = NULL;
  return PETSC_SUCCESS;
}
