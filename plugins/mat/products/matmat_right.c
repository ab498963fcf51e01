/* The rows of a product's right factor that a rank needs: its own, and those that it fetches. */
#include <petsc/private/hashmapi.h>

#include "base/list.h"
#include "mat/products/matmat.h"

/* Lays the two blocks' entries out row by row: their global columns or their values, whichever is not NULL. */
static void MergeBlocks(const BlockPair *pair, PetscInt first_column, PetscInt columns[], PetscScalar values[])
{
  PetscInt next = 0;

  for (PetscInt row = 0; row < pair->blocks[0].row_count; row++) {
    for (int side = 0; side < 2; side++) {
      const CsrMatrix *block = &pair->blocks[side];

      for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++, next++) {
        if (values) values[next] = block->values[entry];
        if (columns)
          columns[next] = side ? pair->ghost_columns[block->columns[entry]] : first_column + block->columns[entry];
      }
    }
  }
}

static PetscErrorCode AppendRows(Rows *rows, const Rows *more)
{
  const PetscInt entries = RowsEntryCount(rows);
  PetscInt       total;

  PetscFunctionBegin;
  PetscCall(PetscIntSumError(entries, RowsEntryCount(more), &total));
  PetscCall(PetscRealloc(((size_t)rows->count + more->count + 1) * sizeof(PetscInt), &rows->starts));
  PetscCall(PetscRealloc(((size_t)total + 1) * sizeof(PetscInt), &rows->columns));
  for (PetscInt row = 1; row <= more->count; row++) rows->starts[rows->count + row] = entries + more->starts[row];
  PetscCall(PetscArraycpy(rows->columns + entries, more->columns, RowsEntryCount(more)));
  rows->count += more->count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The owned columns come first, and the others as they are met. */
static PetscErrorCode Renumber(PetscLayout layout, RightFactor *factor)
{
  PetscInt  *columns = factor->rows.columns;
  PetscHMapI numbers;

  PetscFunctionBegin;
  PetscCall(PetscHMapICreate(&numbers));
  for (PetscInt column = layout->rstart; column < layout->rend; column++)
    ListAppend(factor->global_columns, factor->width, column);
  for (PetscInt entry = 0; entry < RowsEntryCount(&factor->rows); entry++) {
    PetscHashIter place;
    PetscBool     is_new;

    if (columns[entry] >= layout->rstart && columns[entry] < layout->rend) {
      columns[entry] -= layout->rstart;
      continue;
    }
    PetscCall(PetscHMapIPut(numbers, columns[entry], &place, &is_new));
    if (is_new) {
      PetscCall(PetscHMapIIterSet(numbers, place, factor->width));
      ListAppend(factor->global_columns, factor->width, columns[entry]);
    }
    PetscCall(PetscHMapIIterGet(numbers, place, &columns[entry]));
  }
  PetscCall(PetscHMapIDestroy(&numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RightFactorSymbolic(Mat B, const Route *route, RightFactor *factor)
{
  Rows     *rows = &factor->rows, fetched;
  BlockPair pair;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(B, &pair));
  *factor = (RightFactor){.rows.count = B->rmap->n};
  PetscCall(PetscMalloc1(rows->count + 1, &rows->starts));
  for (PetscInt row = 0; row <= rows->count; row++)
    PetscCall(PetscIntSumError(pair.blocks[0].row_starts[row], pair.blocks[1].row_starts[row], &rows->starts[row]));
  factor->own_entries = RowsEntryCount(rows);
  PetscCall(PetscMalloc1(factor->own_entries + 1, &rows->columns));
  MergeBlocks(&pair, B->cmap->rstart, rows->columns, NULL);
  if (route) {
    /* The index map ascends, so the edges of the halo are in the order of the ghost columns. */
    PetscCall(RowExchangeCreate(route, rows, &fetched, &factor->fetch));
    PetscCall(AppendRows(rows, &fetched));
    PetscCall(RowsDestroy(&fetched));
  }
  PetscCall(Renumber(B->cmap, factor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RightFactorNumeric(Mat B, RightFactor *factor)
{
  Rows     *rows = &factor->rows;
  BlockPair pair;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(B, &pair));
  if (!rows->values) PetscCall(PetscMalloc1(RowsEntryCount(rows) + 1, &rows->values));
  MergeBlocks(&pair, 0, NULL, rows->values);
  if (factor->fetch.entries.plan)
    PetscCall(RowExchangeValues(&factor->fetch, rows->values, rows->values + factor->own_entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RightFactorDestroy(RightFactor *factor)
{
  PetscFunctionBegin;
  PetscCall(RowsDestroy(&factor->rows));
  PetscCall(PetscFree(factor->global_columns));
  PetscCall(PlanDestroy(&factor->fetch.entries.plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}
