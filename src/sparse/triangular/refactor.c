/* LU has L's rows, then U's from the last to the first. Cholesky has U's, divided by the pivot and negated.
   A row of U ends in the inverse of its pivot. */
#include "sparse/triangular/refactor.h"

static bool SameColumns(const PetscInt one[], const PetscInt other[], PetscInt count)
{
  PetscInt differs = 0;

  for (PetscInt i = 0; i < count; i++) differs |= one[i] ^ other[i];
  return !differs;
}

bool LUHasPatternOf(const CsrMatrix *matrix, const CsrMatrix *factors, PetscInt entry_count)
{
  PetscInt end = entry_count;

  if (matrix->row_count != factors->row_count || CsrEntryCount(matrix) != entry_count) return false;
  for (PetscInt row = 0; row < matrix->row_count; row++) {
    const PetscInt *columns = matrix->columns + matrix->row_starts[row];
    const PetscInt  lower = CsrRowLength(factors, row), upper = CsrRowLength(matrix, row) - lower - 1;

    if (upper < 0 || columns[lower] != row || factors->columns[end - 1] != row) return false;
    end -= upper + 1;
    if (!SameColumns(columns, factors->columns + factors->row_starts[row], lower)) return false;
    if (!SameColumns(columns + lower + 1, factors->columns + end, upper)) return false;
  }
  return true;
}

bool CholeskyHasPatternOf(const CsrMatrix *matrix, const CsrMatrix *factor)
{
  if (matrix->row_count != factor->row_count) return false;
  for (PetscInt row = 0; row < matrix->row_count; row++) {
    const PetscInt length = CsrRowLength(factor, row), pivot = matrix->row_starts[row + 1] - length;

    if (!length || pivot < matrix->row_starts[row] || matrix->columns[pivot] != row) return false;
    if (factor->columns[factor->row_starts[row + 1] - 1] != row) return false;
    if (!SameColumns(matrix->columns + pivot + 1, factor->columns + factor->row_starts[row], length - 1)) return false;
  }
  return true;
}

/* With a margin for rounding. False for a NaN, and after an overflow. */
static inline bool IsSafe(PivotRule rule, PetscScalar pivot, PetscReal row_sum)
{
  return (rule.must_be_positive ? PetscRealPart(pivot) : PetscAbsScalar(pivot)) > 2 * rule.smallest * (1 + row_sum);
}

/* Outside the row's pattern, `work` gathers fill that is never read. */
static bool EliminateLU(const CsrMatrix *matrix, const CsrMatrix *factors, PivotRule rule, PetscInt ends[],
                        PetscScalar *restrict work, PetscScalar *restrict values, PetscInt64 *updates)
{
  const PetscInt *columns = matrix->columns, *factor_columns = factors->columns;
  PetscInt64      count = 0;

  ends[0] = CsrEntryCount(matrix);
  for (PetscInt row = 0; row < matrix->row_count; row++) {
    const PetscInt start = matrix->row_starts[row], end = matrix->row_starts[row + 1];
    PetscReal      sum = 0;

    for (PetscInt entry = start; entry < end; entry++) work[columns[entry]] = matrix->values[entry];
    for (PetscInt entry = factors->row_starts[row]; entry < factors->row_starts[row + 1]; entry++) {
      const PetscInt    other = factor_columns[entry], first = ends[other + 1], pivot = ends[other] - 1;
      const PetscScalar multiplier = work[other] * values[pivot];

      values[entry] = multiplier;
      sum += PetscAbsScalar(multiplier);
      for (PetscInt i = first; i < pivot; i++) work[factor_columns[i]] -= multiplier * values[i];
      count += pivot - first;
    }
    const PetscInt pivot = ends[row] - 1;
    ends[row + 1]        = ends[row] - (end - start - CsrRowLength(factors, row));
    for (PetscInt i = ends[row + 1]; i < pivot; i++) sum += PetscAbsScalar(values[i] = work[factor_columns[i]]);
    if (!IsSafe(rule, work[row], sum)) return false;
    values[pivot] = 1 / work[row];
  }
  *updates = count;
  return true;
}

PetscErrorCode RefactorLU(const CsrMatrix *matrix, const CsrMatrix *factors, PivotRule rule, PetscScalar values[],
                          bool *done)
{
  PetscInt64   updates = 0;
  PetscInt    *ends;
  PetscScalar *work;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(matrix->row_count, &work, matrix->row_count + 1, &ends));
  *done = EliminateLU(matrix, factors, rule, ends, work, values, &updates);
  PetscCall(PetscFree2(work, ends));
  if (*done) PetscCall(PetscLogFlops(2.0 * (double)updates + CsrEntryCount(factors) + matrix->row_count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each finished row updates those below it. `work` holds it, and is zero elsewhere. */
static bool EliminateCholesky(const CsrMatrix *factor, PivotRule rule, PetscScalar *restrict work,
                              PetscScalar *restrict values)
{
  const PetscInt *starts = factor->row_starts, *columns = factor->columns;

  for (PetscInt row = 0; row < factor->row_count; row++) {
    const PetscInt start = starts[row], pivot = starts[row + 1] - 1;
    PetscReal      sum = 0;

    for (PetscInt entry = start; entry < pivot; entry++) sum += PetscAbsScalar(work[columns[entry]] = values[entry]);
    if (!IsSafe(rule, values[pivot], sum)) return false;
    const PetscScalar inverse = values[pivot] = 1 / values[pivot];
    for (PetscInt entry = start; entry < pivot; entry++) {
      const PetscInt    other      = columns[entry];
      const PetscScalar multiplier = values[entry] = -values[entry] * inverse;

      for (PetscInt i = starts[other]; i < starts[other + 1]; i++) values[i] += multiplier * work[columns[i]];
      work[other] = 0;
    }
  }
  return true;
}

PetscErrorCode RefactorCholesky(const CsrMatrix *matrix, const CsrMatrix *factor, PivotRule rule, PetscScalar values[],
                                bool *done)
{
  PetscScalar *work;

  PetscFunctionBegin;
  for (PetscInt row = 0; row < matrix->row_count; row++) {
    const PetscInt     length = CsrRowLength(factor, row);
    const PetscScalar *from   = matrix->values + matrix->row_starts[row + 1] - length;
    PetscScalar       *to     = values + factor->row_starts[row];

    for (PetscInt i = 1; i < length; i++) to[i - 1] = from[i];
    to[length - 1] = from[0];
  }
  PetscCall(PetscCalloc1(matrix->row_count, &work));
  *done = EliminateCholesky(factor, rule, work, values);
  PetscCall(PetscFree(work));
  if (*done) PetscCall(PetscLogFlops(matrix->row_count));
  PetscFunctionReturn(PETSC_SUCCESS);
}
