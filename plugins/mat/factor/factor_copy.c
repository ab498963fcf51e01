#include "mat/factor/factor_copy.h"

#include "mat/baij.h"
#include "vec/space.h"

struct FactorCopyOps {
  const MemorySpace *space;
  PetscErrorCode (*solve)(FactorCopy *copy, const PetscScalar b[], PetscScalar x[], bool *done);
  NormType  norm;
  PetscReal tolerance; /* relative to PETSc's solution, in that norm */
};

static PetscErrorCode SolvePacked(FactorCopy *copy, const PetscScalar b[], PetscScalar x[], bool *done)
{
  *done = TrianglesSolve(&copy->triangles, b, x);
  return PetscLogFlops(copy->flops);
}

static PetscErrorCode SolveBlocks(FactorCopy *copy, const PetscScalar b[], PetscScalar x[], bool *done)
{
  const BlockKernels  *kernels = copy->executor->blocks;
  const BlockTriangle *upper   = &copy->blocks[UPPER];

  if (upper->form == BLOCKS_NEGATED) {
    if (b != x) copy->executor->copy(x, b, (size_t)upper->rows.count * upper->rows.size * sizeof(*x));
    kernels->substitute_transposed(upper, x);
  } else kernels->substitute(&copy->blocks[LOWER], b, x);
  kernels->substitute(upper, x, x);
  return PetscLogFlops(copy->flops);
}

static PetscErrorCode SolveResident(FactorCopy *copy, const PetscScalar b[], PetscScalar x[], bool *done)
{
  return ResidentFactorsSolve(&copy->resident, b, x);
}

/* On the host, factors that magnify rounding keep PETSc's own solve. A device only rejects reordered ones. */
static const struct FactorCopyOps packed_ops   = {&host_space, SolvePacked, NORM_1, 1e4 * PETSC_MACHINE_EPSILON};
static const struct FactorCopyOps block_ops    = {&host_space, SolveBlocks, NORM_1, 1e4 * PETSC_MACHINE_EPSILON};
static const struct FactorCopyOps resident_ops = {&device_space, SolveResident, NORM_2, PETSC_SQRT_MACHINE_EPSILON};

static PetscErrorCode CopyIndices(IS is, PetscInt count, PetscInt copy[])
{
  const PetscInt *indices;

  PetscCall(ISGetIndices(is, &indices));
  PetscCall(PetscArraycpy(copy, indices, count));
  return ISRestoreIndices(is, &indices);
}

PetscErrorCode FactorCopySetOrdering(FactorCopy *copy, IS rows, IS columns)
{
  PetscBool same_rows = PETSC_TRUE, same_columns = PETSC_TRUE;

  PetscFunctionBegin;
  if (rows) PetscCall(ISIdentity(rows, &same_rows));
  if (columns) PetscCall(ISIdentity(columns, &same_columns));
  if (!rows || (same_rows && same_columns)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ISGetLocalSize(rows, &copy->point_count));
  PetscCall(PetscMalloc2(copy->point_count, &copy->rows, copy->point_count, &copy->columns));
  PetscCall(CopyIndices(rows, copy->point_count, copy->rows));
  PetscCall(CopyIndices(columns ? columns : rows, copy->point_count, copy->columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsCholesky(Mat F)
{
  return F->factortype == MAT_FACTOR_ICC || F->factortype == MAT_FACTOR_CHOLESKY;
}

/* The rows of LU factors are L's. U's entries follow theirs, and are included in the count. */
static PetscErrorCode GetFactors(Mat F, PetscInt size, const Executor *executor, CsrMatrix *csr, PetscInt *entry_count,
                                 FactorCopy *copy)
{
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(IsCholesky(F) || size > 1 ? MatBlockedGetCsr(F, IsCholesky(F), csr) : MatSeqAIJGetCsr(F, csr));
  PetscCall(MatGetInfo(F, MAT_LOCAL, &info));
  *entry_count   = IsCholesky(F) ? CsrEntryCount(csr) : (PetscInt)(info.nz_used / (double)(size * size));
  copy->ops      = NULL;
  copy->executor = executor;
  copy->flops    = (double)(size * size) * ((IsCholesky(F) ? 4.0 : 2.0) * (double)*entry_count -
                                         (IsCholesky(F) ? 3.0 : 1.0) * (double)csr->row_count);
  if (copy->rows && !copy->ordered) PetscCall(PetscMalloc1(F->rmap->n, &copy->ordered));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool OrderingFits(const FactorCopy *copy, const CsrMatrix *csr)
{
  return !copy->rows || copy->point_count == csr->row_count;
}

PetscErrorCode FactorCopyPack(Mat F, const Executor *executor, bool is_forced, FactorCopy *copy)
{
  TriangleSource source = {
      .holding = IsCholesky(F) ? HELD_AS_CHOLESKY : HELD_AS_LU, .omega = 1, .is_forced = is_forced};
  bool made = false;

  PetscCall(GetFactors(F, 1, executor, &source.csr, &source.entry_count, copy));
  if (OrderingFits(copy, &source.csr)) PetscCall(TrianglesPack(&source, executor, &copy->triangles, &made));
  if (made) copy->ops = &packed_ops;
  return PETSC_SUCCESS;
}

/* Cholesky's inverted pivots come before its rows, which are divided by them and negated. */
PetscErrorCode FactorCopyBorrowBlocks(Mat F, const Executor *executor, FactorCopy *copy)
{
  const int size = (int)F->rmap->bs;
  CsrMatrix csr;
  PetscInt  entry_count;

  PetscFunctionBegin;
  PetscCall(GetFactors(F, size, executor, &csr, &entry_count, copy));
  if (!OrderingFits(copy, &csr)) PetscFunctionReturn(PETSC_SUCCESS);
  BlockRows rows = {csr.row_count, size, csr.row_starts, csr.row_starts + 1, csr.columns, csr.values};
  if (IsCholesky(F)) {
    copy->blocks[UPPER] = (BlockTriangle){rows, true, BLOCKS_NEGATED, csr.values};
    if (csr.row_starts[0] >= csr.row_count) copy->ops = &block_ops;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!copy->halves.upper_ends) PetscCall(HalvesFind(&csr, HELD_AS_LU, entry_count, &copy->halves));
  copy->blocks[LOWER] = (BlockTriangle){rows, false, BLOCKS_UNIT, NULL};
  rows.begins         = copy->halves.upper_begins;
  rows.ends           = copy->halves.upper_ends;
  copy->blocks[UPPER] = (BlockTriangle){rows, true, BLOCKS_PIVOT_ALL, NULL};
  if (rows.ends) copy->ops = &block_ops;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FactorCopyUpload(Mat F, FactorCopy *copy)
{
  CsrMatrix csr;
  MatInfo   info;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJGetCsr(F, &csr));
  PetscCall(MatGetInfo(F, MAT_LOCAL, &info));
  PetscCall(ResidentFactorsCreate(&csr, (PetscInt)info.nz_used, &copy->resident));
  if (copy->resident.upper.has_pattern) copy->ops = &resident_ops;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveInOrder(FactorCopy *copy, size_t size, const PetscScalar b[], PetscScalar x[], bool *done)
{
  const size_t count   = (size_t)copy->point_count;
  PetscScalar *ordered = copy->ordered;

  for (size_t unknown = 0; unknown < size; unknown++)
    for (size_t point = 0; point < count; point++)
      ordered[point * size + unknown] = b[copy->rows[point] * size + unknown];
  PetscCall(copy->ops->solve(copy, ordered, ordered, done));
  for (size_t unknown = 0; unknown < size; unknown++)
    for (size_t point = 0; point < count; point++)
      x[copy->columns[point] * size + unknown] = ordered[point * size + unknown];
  return PETSC_SUCCESS;
}

PetscErrorCode FactorCopySolve(FactorCopy *copy, Vec b, Vec x, bool *done)
{
  const MemorySpace *space = copy->ops->space;
  PetscScalar       *right_side, *solution;

  PetscFunctionBegin;
  PetscCall(space->get_array(b, ACCESS_READ, &right_side));
  PetscCall(space->get_array(x, ACCESS_WRITE, &solution));
  *done = true;
  if (copy->rows) PetscCall(SolveInOrder(copy, (size_t)(x->map->n / copy->point_count), right_side, solution, done));
  else PetscCall(copy->ops->solve(copy, right_side, solution, done));
  PetscCall(space->restore_array(x, ACCESS_WRITE, &solution));
  PetscCall(space->restore_array(b, ACCESS_READ, &right_side));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* VecNorm() would show in the program's log. */
static bool Agree(const struct FactorCopyOps *ops, PetscInt count, const PetscScalar ours[], const PetscScalar theirs[])
{
  PetscReal error = 0, size = 0;

  for (PetscInt row = 0; row < count; row++) {
    const PetscReal difference = PetscAbsScalar(ours[row] - theirs[row]), value = PetscAbsScalar(theirs[row]);

    error += ops->norm == NORM_1 ? difference : difference * difference;
    size += ops->norm == NORM_1 ? value : value * value;
  }
  return error <= (ops->norm == NORM_1 ? ops->tolerance : ops->tolerance * ops->tolerance) * size;
}

/* A device is not told the ordering, and a later PETSc may change the layout. */
PetscErrorCode FactorCopyVerify(FactorCopy *copy, Vec b, Vec x)
{
  PetscScalar *values, *theirs;
  PetscInt     count;
  bool         done;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(x, &count));
  PetscCall(PetscMalloc1(count, &theirs));
  PetscCall(VecGetArray(x, &values));
  PetscCall(PetscArraycpy(theirs, values, count));
  PetscCall(VecRestoreArray(x, &values));
  PetscCall(FactorCopySolve(copy, b, x, &done));
  PetscCall(VecGetArray(x, &values));
  if (!done || !Agree(copy->ops, count, values, theirs)) {
    copy->ops = NULL;
    PetscCall(TrianglesDestroy(&copy->triangles));
    PetscCall(ResidentFactorsDestroy(&copy->resident));
  }
  PetscCall(PetscArraycpy(values, theirs, count));
  PetscCall(VecRestoreArray(x, &values));
  PetscCall(PetscFree(theirs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FactorCopyDestroy(FactorCopy *copy)
{
  PetscCall(TrianglesDestroy(&copy->triangles));
  PetscCall(HalvesDestroy(&copy->halves));
  PetscCall(ResidentFactorsDestroy(&copy->resident));
  PetscCall(PetscFree2(copy->rows, copy->columns));
  PetscCall(PetscFree(copy->ordered));
  *copy = (FactorCopy){0};
  return PETSC_SUCCESS;
}
