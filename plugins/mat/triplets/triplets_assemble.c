/* Local triplets to an assembled matrix. PETSc's COO assembly would leave its permutations on the matrix,
   and adds repeats in an order that depends on its sort. */
#include "mat/triplets/triplets_private.h"

typedef struct {
  PetscInt     row_count;
  PetscInt    *starts, *columns;
  PetscInt    *origins; /* for each entry, its position among the triplets */
  PetscScalar *values;
} Rows;

static void GroupByRow(PetscInt first_row, PetscInt count, const Triplet triplets[], Rows *rows)
{
  for (PetscInt i = 0; i < count; i++) rows->starts[triplets[i].row - first_row]++;
  for (PetscInt row = 0; row < rows->row_count; row++) rows->starts[row + 1] += rows->starts[row];
  for (PetscInt i = count - 1; i >= 0; i--) {
    const PetscInt place = --rows->starts[triplets[i].row - first_row];

    rows->columns[place] = triplets[i].column;
    rows->origins[place] = i;
  }
}

/* Sorts one row, and moves its sums down to follow the entries already kept. */
static PetscErrorCode MergeRow(const Triplet triplets[], PetscInt row, Rows *rows, PetscInt *kept)
{
  const PetscInt start = rows->starts[row], end = rows->starts[row + 1];

  PetscFunctionBegin;
  rows->starts[row] = *kept;
  if (end - start > 1) PetscCall(PetscSortIntWithArray(end - start, rows->columns + start, rows->origins + start));
  for (PetscInt first = start, next = start; first < end; first = next) {
    while (next < end && rows->columns[next] == rows->columns[first]) next++;
    /* PETSc's sort is not stable. */
    if (next - first > 1) PetscCall(PetscSortInt(next - first, rows->origins + first));

    PetscScalar sum = triplets[rows->origins[first]].value;
    for (PetscInt i = first + 1; i < next; i++) sum += triplets[rows->origins[i]].value;
    rows->columns[*kept] = rows->columns[first];
    rows->values[*kept]  = sum;
    ++*kept;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AssembleTriplets(Mat matrix, PetscInt count, Triplet **triplets)
{
  Rows        rows;
  PetscLayout layout;
  PetscInt    kept = 0;

  PetscFunctionBegin;
  PetscCall(MatGetLayouts(matrix, &layout, NULL));
  rows.row_count = layout->n;
  PetscCall(PetscCalloc1((size_t)rows.row_count + 1, &rows.starts));
  PetscCall(PetscMalloc2(count, &rows.columns, count, &rows.values));
  PetscCall(PetscMalloc1(count, &rows.origins));
  GroupByRow(layout->rstart, count, *triplets, &rows);
  for (PetscInt row = 0; row < rows.row_count; row++) PetscCall(MergeRow(*triplets, row, &rows, &kept));
  rows.starts[rows.row_count] = kept;
  PetscCall(PetscFree(rows.origins));
  PetscCall(PetscFree(*triplets));

  /* Only the call that fits the type has an effect. */
  PetscCall(MatSeqAIJSetPreallocationCSR(matrix, rows.starts, rows.columns, rows.values));
  PetscCall(MatMPIAIJSetPreallocationCSR(matrix, rows.starts, rows.columns, rows.values));
  PetscCall(PetscFree2(rows.columns, rows.values));
  PetscCall(PetscFree(rows.starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}
