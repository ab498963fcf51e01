/* One application: the subdomain solves and the coarse correction, added or one after the other. */
#include "pc/schwarz/schwarzimpl.h"

static PetscErrorCode ReserveVectors(Mat model, PetscInt count, PetscInt *held, Vec **vectors)
{
  PetscFunctionBegin;
  if (*held >= count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecDestroyVecs(*held, vectors));
  PetscCall(PetscMalloc1(count, vectors));
  for (*held = 0; *held < count; ++*held) PetscCall(MatCreateVecs(model, NULL, &(*vectors)[*held]));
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
  PetscCall(ReserveVectors(schwarz->snapshot, count, &schwarz->residual_count, &schwarz->residuals));
  PetscCall(SmootherApply(pc, sweep, count, x, y));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(FindResidual(schwarz->snapshot, sweep.transposed, x[i], y[i], schwarz->residuals[i]));
    if (!schwarz->coarse.matrix) continue;
    PetscCall(CoarseAddCorrection(pc, sweep.transposed, schwarz->residuals[i], y[i]));
    PetscCall(FindResidual(schwarz->snapshot, sweep.transposed, x[i], y[i], schwarz->residuals[i]));
  }
  sweep.reads_overlap  = sweep.writes_overlap;
  sweep.writes_overlap = sweep.adds = true;
  PetscCall(SmootherApply(pc, sweep, count, schwarz->residuals, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SchwarzCycle(PC pc, bool transposed, PetscInt count, const Vec x[], const Vec y[])
{
  PC_Schwarz *schwarz   = pc->data;
  const bool  symmetric = schwarz->chosen.type == PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC;
  const bool  alone     = schwarz->verdict.sweeps_alone;
  Sweep       sweep     = {
                .transposed = transposed, .reads_overlap = true, .writes_overlap = symmetric, .factor = schwarz->damping};

  PetscFunctionBegin;
  if (schwarz->ssor.executor) {
    PetscCall(ReserveVectors(schwarz->matrix, 1, &schwarz->residual_count, &schwarz->residuals));
    for (PetscInt i = 0; i < count; i++)
      PetscCall(SsorSmootherCycle(pc, transposed, x[i], schwarz->residuals[0], y[i]));
  } else if (schwarz->chosen.coarse == PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE && !alone)
    PetscCall(Multiply(pc, sweep, count, x, y));
  else {
    sweep.reads_overlap  = symmetric || !transposed;
    sweep.writes_overlap = symmetric || transposed;
    PetscCall(SmootherApply(pc, sweep, count, x, y));
    for (PetscInt i = 0; schwarz->coarse.matrix && !alone && i < count; i++)
      PetscCall(CoarseAddCorrection(pc, transposed, x[i], y[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, bool transposed, PetscInt count, const Vec x[], const Vec y[])
{
  PC_Schwarz *schwarz = pc->data;

  PetscFunctionBegin;
  PetscCall(PCSchwarzFinishSetUp(pc));
  if (schwarz->set_up_failed) {
    for (PetscInt i = 0; i < count; i++) PetscCall(VecFlag(y[i], 1));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (schwarz->weights && !transposed) {
    PetscCall(ReserveVectors(schwarz->matrix, count, &schwarz->weighted_count, &schwarz->weighted));
    for (PetscInt i = 0; i < count; i++) PetscCall(VecPointwiseMult(schwarz->weighted[i], schwarz->weights, x[i]));
    x = schwarz->weighted;
  }
  PetscCall(SchwarzCycle(pc, transposed, count, x, y));
  for (PetscInt i = 0; schwarz->weights && transposed && i < count; i++)
    PetscCall(VecPointwiseMult(y[i], schwarz->weights, y[i]));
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
