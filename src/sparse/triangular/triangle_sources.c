/* Triangles as plain rows, out of the ways in which PETSc holds them. */
#include "sparse/triangular/triangles.h"

/* Each of U's rows ends in the inverse of its pivot. */
static bool CopyUpper(const CsrMatrix *factors, PetscInt entry_count, bool divides_rows, Rows *upper)
{
  PetscInt start = CsrEntryCount(factors);

  upper->starts[upper->count] = entry_count - start;
  for (PetscInt row = upper->count - 1; row >= 0; row--) {
    PetscInt pivot = start;

    while (pivot < entry_count && factors->columns[pivot] > row) pivot++;
    if (pivot == entry_count || factors->columns[pivot] != row) return false;
    PetscInt place = upper->starts[row] = entry_count - pivot - 1;

    upper->columns[place] = row;
    upper->values[place]  = factors->values[pivot];
    for (; start < pivot; start++) {
      upper->columns[++place] = factors->columns[start];
      upper->values[place]    = divides_rows ? factors->values[start] * factors->values[pivot] : factors->values[start];
    }
    start = pivot + 1;
  }
  return start == entry_count;
}

PetscErrorCode UpperOfLU(const CsrMatrix *factors, PetscInt entry_count, bool divides_rows, Rows *upper)
{
  *upper = (Rows){0};
  if (entry_count < CsrEntryCount(factors) + factors->row_count) return PETSC_SUCCESS;
  PetscCall(RowsCreate(factors->row_count, entry_count - CsrEntryCount(factors), upper));
  return CopyUpper(factors, entry_count, divides_rows, upper) ? PETSC_SUCCESS : RowsDestroy(upper);
}

/* A row of the factor has U's entries, already divided and negated, and ends in the inverse of its pivot. */
PetscErrorCode TriangleOfCholesky(const CsrMatrix *factor, bool upper, Rows *rows)
{
  const PetscInt *starts = factor->row_starts, count = factor->row_count;

  PetscFunctionBegin;
  *rows = (Rows){0};
  for (PetscInt row = 0; row < count; row++)
    if (!RowLength(factor, row) || factor->columns[starts[row + 1] - 1] != row) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(RowsCreate(count, starts[count] - (upper ? 0 : count), rows));
  /* While the entries are placed, ends[row] is the row's next free place. */
  PetscInt *const ends = rows->starts + 1;
  for (PetscInt row = 0; row < count; row++) {
    if (upper) ends[row + 1] = RowLength(factor, row);
    else
      for (PetscInt entry = starts[row]; entry < starts[row + 1] - 1; entry++) ends[factor->columns[entry] + 1]++;
  }
  for (PetscInt row = 0; row < count; row++) ends[row + 1] += ends[row];
  for (PetscInt row = 0; row < count; row++) {
    if (upper) {
      rows->columns[ends[row]]  = row;
      rows->values[ends[row]++] = factor->values[starts[row + 1] - 1];
    }
    for (PetscInt entry = starts[row]; entry < starts[row + 1] - 1; entry++) {
      const PetscInt column = factor->columns[entry], place = ends[upper ? row : column]++;

      rows->columns[place] = upper ? column : row;
      rows->values[place]  = -factor->values[entry];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TriangleOfMatrix(const CsrMatrix *matrix, PetscReal omega, bool upper, Rows *rows)
{
  PetscInt place = 0;

  PetscFunctionBegin;
  /* The pages past the triangle are never touched. */
  PetscCall(RowsCreate(matrix->row_count, CsrEntryCount(matrix), rows));
  for (PetscInt row = 0; row < matrix->row_count; row++) {
    const PetscInt start = matrix->row_starts[row], end = matrix->row_starts[row + 1];
    const PetscInt pivot = CsrFindEntry(matrix, row, row);

    if (pivot < 0 || matrix->values[pivot] == 0) PetscFunctionReturn(RowsDestroy(rows));
    const PetscScalar scale = omega / matrix->values[pivot];

    for (PetscInt entry = upper ? pivot : start; entry < (upper ? end : pivot + 1); entry++, place++) {
      rows->columns[place] = matrix->columns[entry];
      rows->values[place]  = entry == pivot ? scale : scale * matrix->values[entry];
    }
    rows->starts[row + 1] = place;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
