/* Local triplets to an assembled matrix. PETSc's COO assembly would leave its permutations on the matrix,
   and adds repeats in an order that depends on its sort. */
#include "mat/triplets/triplets.h"

#include "sparse/pair.h"

/* The origins give each entry's position among the triplets. */
static void GroupByRow(PetscInt first_row, PetscInt count, const Entry triplets[], Rows *rows, PetscInt origins[])
{
  for (PetscInt i = 0; i < count; i++) rows->starts[triplets[i].row - first_row]++;
  for (PetscInt row = 0; row < rows->count; row++) rows->starts[row + 1] += rows->starts[row];
  for (PetscInt i = count - 1; i >= 0; i--) {
    const PetscInt place = --rows->starts[triplets[i].row - first_row];

    rows->columns[place] = triplets[i].column;
    origins[place]       = i;
  }
}

/* Sorts one row, and moves its sums down to follow the entries already kept. */
static PetscErrorCode MergeRow(const Entry triplets[], PetscInt row, Rows *rows, PetscInt origins[], PetscInt *kept)
{
  const PetscInt start = rows->starts[row], end = rows->starts[row + 1];

  PetscFunctionBegin;
  rows->starts[row] = *kept;
  if (end - start > 1) PetscCall(PetscSortIntWithArray(end - start, rows->columns + start, origins + start));
  for (PetscInt first = start, next = start; first < end; first = next) {
    while (next < end && rows->columns[next] == rows->columns[first]) next++;
    /* PETSc's sort is not stable. */
    if (next - first > 1) PetscCall(PetscSortInt(next - first, origins + first));

    PetscScalar sum = triplets[origins[first]].value;
    for (PetscInt i = first + 1; i < next; i++) sum += triplets[origins[i]].value;
    rows->columns[*kept] = rows->columns[first];
    rows->values[*kept]  = sum;
    ++*kept;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AssembleTriplets(Mat matrix, PetscLayout layout, PetscInt count, Entry **triplets)
{
  Rows     rows;
  PetscInt kept = 0, *origins;

  PetscFunctionBegin;
  PetscCall(RowsCreate(layout->n, (size_t)count, &rows));
  PetscCall(PetscMalloc1(count, &origins));
  GroupByRow(layout->rstart, count, *triplets, &rows, origins);
  for (PetscInt row = 0; row < rows.count; row++) PetscCall(MergeRow(*triplets, row, &rows, origins, &kept));
  rows.starts[rows.count] = kept;
  PetscCall(PetscFree(origins));
  PetscCall(PetscFree(*triplets));

  /* Only the call that fits the type has an effect. */
  PetscCall(MatSeqAIJSetPreallocationCSR(matrix, rows.starts, rows.columns, rows.values));
  PetscCall(MatMPIAIJSetPreallocationCSR(matrix, rows.starts, rows.columns, rows.values));
  PetscCall(RowsDestroy(&rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}
