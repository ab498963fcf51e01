static const char help[] = "Holds the multigrid's own kernels against plain loops and PETSc's products.\n";

#include <float.h>

#include "amg/ssor.h"
#include "amg/summed.h"
#include "mat/aij.h"
#include "support/elements.h"

/* Both directions of Gauss-Seidel, straight from the matrix. */
static void Sweep(const CsrMatrix *matrix, const PetscInt order[], const PetscScalar b[], PetscScalar x[])
{
  const PetscInt count = matrix->row_count;

  for (PetscInt turn = 0; turn < 2 * count; turn++) {
    const PetscInt row = order[turn < count ? turn : 2 * count - 1 - turn];
    PetscScalar    sum = b[row];

    for (PetscInt entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
      sum -= matrix->values[entry] * x[matrix->columns[entry]];
    x[row] += sum / matrix->values[CsrFindEntry(matrix, row, row)];
  }
}

static PetscErrorCode ExpectNear(PetscInt count, const PetscScalar got[], const PetscScalar expected[], PetscReal size)
{
  for (PetscInt row = 0; row < count; row++)
    Expect(PetscAbsScalar(got[row] - expected[row]) <= 20 * FLT_EPSILON * size, "Row %d is %g, not %g", (int)row,
           (double)PetscRealPart(got[row]), (double)PetscRealPart(expected[row]));
  return PETSC_SUCCESS;
}

/* The matrix is the one that is swept, and so the transpose if `transposed`. */
static PetscErrorCode CheckSweeps(const Ssor *ssor, const CsrMatrix *matrix, bool transposed)
{
  const PetscInt count = matrix->row_count;
  PetscScalar   *b, *x, *residual, *expected, *rest;
  PetscInt      *order;
  Random         random = {(uint64_t)count};

  PetscFunctionBegin;
  PetscCall(PetscCalloc6(count, &b, count, &x, count, &residual, count, &expected, count, &rest, count, &order));
  for (PetscInt row = 0; row < count; row++) order[row] = row;
  PetscCall(PetscSortIntWithPermutation(count, ssor->places, order));
  /* A NaN must leave no trace in later sweeps. */
  for (PetscInt row = 0; row < count; row++) b[row] = NAN;
  PetscCall(SsorPresmooth(ssor, transposed, b, x, residual));
  PetscCall(SsorPostsmooth(ssor, transposed, b, x));
  for (PetscInt row = 0; row < count; row++) rest[row] = b[row] = RandomSigned(&random);
  PetscCall(SsorPresmooth(ssor, transposed, b, x, residual));
  Sweep(matrix, order, b, expected);
  PetscCall(ExpectNear(count, x, expected, 0.1));
  for (PetscInt row = 0; row < count; row++)
    for (PetscInt entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
      rest[row] -= matrix->values[entry] * x[matrix->columns[entry]];
  PetscCall(ExpectNear(count, residual, rest, 1));
  for (PetscInt row = 0; row < count; row++) x[row] = expected[row] = RandomSigned(&random);
  PetscCall(SsorPostsmooth(ssor, transposed, b, x));
  Sweep(matrix, order, b, expected);
  PetscCall(ExpectNear(count, x, expected, 1));
  PetscCall(PetscFree6(b, x, residual, expected, rest, order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Uses the matrix up. Some rows are negated, and some lose their couplings but not their columns. */
static PetscErrorCode CheckSsor(Mat *A, bool expects_wide)
{
  const Executor *executors[] = {ExecutorReference(), ExecutorCpu(INSTRUCTIONS_AVX512)};
  CsrMatrix       matrices[2];
  PetscReal      *diagonal;
  Mat             transpose;
  Ssor            ssor;

  PetscFunctionBegin;
  PetscCall(MatZeroRows(*A, 3, (PetscInt[]){0, 7, 40}, -30, NULL, NULL));
  PetscCall(MatTranspose(*A, MAT_INITIAL_MATRIX, &transpose));
  for (int i = 0; i < 2; i++) PetscCall(MatSeqAIJGetCsr(i ? transpose : *A, &matrices[i]));
  PetscCall(PetscMalloc1(matrices->row_count, &diagonal));
  for (PetscInt row = 0; row < matrices->row_count; row++)
    diagonal[row] = PetscRealPart(matrices->values[CsrFindEntry(matrices, row, row)]);
  for (int i = 0; i < 4; i++) {
    bool has_wide = false;

    PetscCall(SsorCreate(matrices, diagonal, executors[i / 2], &ssor));
    for (size_t k = 0; k < ssor.slices.count; k++) has_wide |= ((ColoredSlice *)ssor.slices.items)[k].wide;
    Expect(has_wide == expects_wide, "The indices have the wrong width");
    PetscCall(CheckSweeps(&ssor, &matrices[i % 2], i % 2));
    PetscCall(SsorDestroy(&ssor));
  }
  PetscCall(PetscFree(diagonal));
  PetscCall(MatDestroy(&transpose));
  PetscCall(MatDestroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Sweeps(void)
{
  enum {
    DENSE = 150 /* more than there are colors */
  };
  Random random = {1};
  Mat    A;

  PetscFunctionBegin;
  for (int seed = 0; seed < 7 * 3; seed++) {
    const MeshShape shape = {50 + 40 * seed, seed % 7, (Coupling)(seed / 7), seed % 2, seed % 3 == 0};

    PetscCall(CreateMeshOperator(PETSC_COMM_SELF, shape, (uint64_t)seed, &A));
    PetscCall(CheckSsor(&A, false));
  }
  PetscCall(CreateMeshOperator(PETSC_COMM_SELF, (MeshShape){15000, 0, COUPLED, false, true}, 1, &A));
  PetscCall(CheckSsor(&A, true));
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, DENSE, DENSE, DENSE, NULL, &A));
  for (PetscInt row = 0; row < DENSE; row++)
    for (PetscInt column = 0; column < DENSE; column++)
      if (column != (row + 5) % DENSE)
        PetscCall(MatSetValue(A, row, column, row == column ? 40 : RandomSigned(&random), INSERT_VALUES));
  PetscCall(Assemble(A));
  PetscCall(CheckSsor(&A, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

enum {
  POINTS     = 200,
  AGGREGATES = 30
};

/* Any rank can tell it for any row. Each aggregate gets a row. */
static PetscInt AggregateOf(PetscInt row)
{
  const PetscInt own = row % POINTS < AGGREGATES ? row % POINTS : RandomBelow(&(Random){(uint64_t)row}, AGGREGATES + 5);

  return own < AGGREGATES ? row / POINTS * AGGREGATES + own : NO_AGGREGATE;
}

static PetscErrorCode Sums(void)
{
  PetscInt *coarse_of[2], first;
  BlockPair rows;
  Rows      sums;
  Mat       A, P, expected, got;

  PetscFunctionBegin;
  PetscCall(CreateMeshOperator(PETSC_COMM_WORLD, (MeshShape){POINTS, 1, COUPLED, false, true}, 1, &A));
  PetscCall(MatGetLocalRows(A, &rows));
  PetscCall(MatGetOwnershipRange(A, &first, NULL));
  PetscCall(PetscMalloc2(POINTS, &coarse_of[OWNED], rows.blocks[GHOST].column_count, &coarse_of[GHOST]));
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, POINTS, AGGREGATES, PETSC_DETERMINE, PETSC_DETERMINE, 1, NULL, 0, NULL, &P));
  for (PetscInt i = 0; i < rows.blocks[GHOST].column_count; i++)
    coarse_of[GHOST][i] = AggregateOf(rows.ghost_columns[i]);
  for (PetscInt row = 0; row < POINTS; row++)
    PetscCall(MatSetValue(P, first + row, coarse_of[OWNED][row] = AggregateOf(first + row), 1, INSERT_VALUES));
  PetscCall(Assemble(P));
  PetscCall(MatPtAP(A, P, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &expected));
  PetscCall(SumAggregates(&rows, (const PetscInt *const *)coarse_of, AggregateOf(first), AGGREGATES, &sums));
  PetscCall(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, AGGREGATES, AGGREGATES, PETSC_DETERMINE, PETSC_DETERMINE,
                                      sums.starts, sums.columns, sums.values, &got));
  PetscCall(ExpectSameEntries(got, expected, 100 * PETSC_MACHINE_EPSILON, "The sums"));
  PetscCall(RowsDestroy(&sums));
  PetscCall(PetscFree2(coarse_of[OWNED], coarse_of[GHOST]));
  for (int i = 0; i < 4; i++) PetscCall(MatDestroy((Mat *[]){&A, &P, &expected, &got}[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(RunNamedCase((NamedCase[]){NAMED(Sweeps), NAMED(Sums), {0}}));
  return FinishChecks();
}
