/* One application: the subdomain solves and the coarse correction, added or one after the other. */
#include "pc/schwarz/schwarzimpl.h"

static PetscErrorCode AddCorrection(PC pc, bool transposed, Vec residual, Vec y)
{
  const PC_Schwarz  *schwarz = pc->data;
  const CoarseLevel *coarse  = &schwarz->coarse;

  PetscFunctionBegin;
  PetscCall(MatMultTranspose(coarse->interpolation, residual, coarse->right_side));
  PetscCall((transposed ? KSPSolveTranspose : KSPSolve)(schwarz->coarse_ksp, coarse->right_side, coarse->solution));
  PetscCall(KSPCheckSolve(schwarz->coarse_ksp, pc, coarse->solution));
  PetscCall(VecScale(coarse->solution, schwarz->chosen.coarse_weight));
  PetscCall(MatMultAdd(coarse->interpolation, coarse->solution, y, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindResidual(Mat A, bool transposed, Vec x, Vec y, Vec residual)
{
  if (!transposed) return MatResidual(A, x, y, residual);
  PetscCall(MatMultTranspose(A, y, residual));
  return VecAYPX(residual, -1, x);
}

/* The second sweep is the adjoint of the first, so that even restricted sweeps keep a symmetric matrix's symmetry. */
static PetscErrorCode Multiply(PC pc, Sweep sweep, PetscInt count, const Vec x[], const Vec y[])
{
  PC_Schwarz *schwarz = pc->data;

  PetscFunctionBegin;
  if (schwarz->residual_count < count) {
    PetscCall(VecDestroyVecs(schwarz->residual_count, &schwarz->residuals));
    PetscCall(PetscMalloc1(count, &schwarz->residuals));
    for (PetscInt i = 0; i < count; i++) PetscCall(MatCreateVecs(schwarz->matrix, NULL, &schwarz->residuals[i]));
    schwarz->residual_count = count;
  }
  PetscCall(SmootherApply(pc, sweep, count, x, y));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(FindResidual(schwarz->matrix, sweep.transposed, x[i], y[i], schwarz->residuals[i]));
    if (!schwarz->coarse.matrix) continue;
    PetscCall(AddCorrection(pc, sweep.transposed, schwarz->residuals[i], y[i]));
    PetscCall(FindResidual(schwarz->matrix, sweep.transposed, x[i], y[i], schwarz->residuals[i]));
  }
  sweep.reads_overlap  = sweep.writes_overlap;
  sweep.writes_overlap = sweep.adds = true;
  PetscCall(SmootherApply(pc, sweep, count, schwarz->residuals, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, bool transposed, PetscInt count, const Vec x[], const Vec y[])
{
  const PC_Schwarz *schwarz   = pc->data;
  const bool        symmetric = schwarz->chosen.type == PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC;

  PetscFunctionBegin;
  PetscCall(PCSetUpOnBlocks_Schwarz(pc));
  Sweep sweep = {
      .transposed = transposed, .reads_overlap = true, .writes_overlap = symmetric, .factor = schwarz->damping};
  if (schwarz->set_up_failed)
    for (PetscInt i = 0; i < count; i++) PetscCall(VecFlag(y[i], 1));
  else if (schwarz->chosen.coarse == PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE && !schwarz->sweeps_alone)
    PetscCall(Multiply(pc, sweep, count, x, y));
  else {
    sweep.reads_overlap  = symmetric || !transposed;
    sweep.writes_overlap = symmetric || transposed;
    PetscCall(SmootherApply(pc, sweep, count, x, y));
    for (PetscInt i = 0; schwarz->coarse.matrix && !schwarz->sweeps_alone && i < count; i++)
      PetscCall(AddCorrection(pc, transposed, x[i], y[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyToColumns(PC pc, bool transposed, Mat X, Mat Y)
{
  const Mat A = ((PC_Schwarz *)pc->data)->matrix;
  PetscInt  count;
  Vec      *x, *y, column;

  PetscFunctionBegin;
  PetscCall(MatGetSize(X, NULL, &count));
  PetscCall(PetscMalloc1(count, &x));
  PetscCall(PetscMalloc1(count, &y));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(MatCreateVecs(A, &y[i], &x[i]));
    PetscCall(MatGetColumnVector(X, x[i], i));
  }
  if (count) PetscCall(Apply(pc, transposed, count, x, y));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(MatDenseGetColumnVecWrite(Y, i, &column));
    PetscCall(VecCopy(y[i], column));
    PetscCall(MatDenseRestoreColumnVecWrite(Y, i, &column));
  }
  PetscCall(VecDestroyVecs(count, &x));
  PetscCall(VecDestroyVecs(count, &y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Schwarz(PC pc, Vec x, Vec y)
{
  return Apply(pc, false, 1, &x, &y);
}

static PetscErrorCode PCApplyTranspose_Schwarz(PC pc, Vec x, Vec y)
{
  return Apply(pc, true, 1, &x, &y);
}

static PetscErrorCode PCMatApply_Schwarz(PC pc, Mat X, Mat Y)
{
  return ApplyToColumns(pc, false, X, Y);
}

static PetscErrorCode PCMatApplyTranspose_Schwarz(PC pc, Mat X, Mat Y)
{
  return ApplyToColumns(pc, true, X, Y);
}

void PCSetApplyOps_Schwarz(PC pc)
{
  pc->ops->apply          = PCApply_Schwarz;
  pc->ops->applytranspose = PCApplyTranspose_Schwarz;
  pc->ops->matapply       = PCMatApply_Schwarz;
  PCSetMatApplyTransposeIfPossible(pc, PCMatApplyTranspose_Schwarz);
}
