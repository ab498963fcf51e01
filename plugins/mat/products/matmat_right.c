/* The rows of a product's right factor that a rank needs: its own, and those that it fetches. */
#include "base/list.h"
#include "mat/products/matmat.h"

PetscErrorCode NumberColumns(ColumnNumbers *numbers, PetscInt count, PetscInt columns[])
{
  PetscFunctionBegin;
  if (!numbers->numbers) PetscCall(PetscHMapICreate(&numbers->numbers));
  for (PetscInt i = 0; i < count; i++) {
    PetscHashIter place;
    PetscBool     is_new;

    if (columns[i] >= numbers->first && columns[i] - numbers->first < numbers->owned_count) {
      columns[i] -= numbers->first;
      continue;
    }
    PetscCall(PetscHMapIPut(numbers->numbers, columns[i], &place, &is_new));
    if (is_new) {
      PetscCall(PetscHMapIIterSet(numbers->numbers, place, numbers->owned_count + numbers->ghost_count));
      ListAppend(numbers->ghosts, numbers->ghost_count, columns[i]);
    }
    PetscCall(PetscHMapIIterGet(numbers->numbers, place, &columns[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ColumnNumbersDestroy(ColumnNumbers *numbers)
{
  PetscCall(PetscHMapIDestroy(&numbers->numbers));
  return PetscFree(numbers->ghosts);
}

/* Lays the sent rows out end to end: their global columns or their values, whichever is not NULL. */
static void PackRows(const BlockPair *pair, const FetchedFactor *fetched, PetscInt first_column, PetscInt columns[],
                     PetscScalar values[])
{
  PetscInt next = 0;

  for (PetscInt i = 0; i < fetched->sent_count; i++) {
    const PetscInt row = fetched->sent_rows[i];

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

/* The index map ascends, so the rows arrive in the order of the ghost columns. */
static PetscErrorCode FetchPattern(Mat B, const BlockPair *pair, const Route *route, FetchedFactor *fetched,
                                   Rows *received)
{
  const Edges *sends = &route->graph.sends;
  Rows         sent  = {.count = B->rmap->n}; /* the others are left empty */

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(sent.count + 1, &sent.starts));
  for (PetscInt edge = 0; edge < EdgeTotal(sends); edge++) sent.starts[EdgeIndex(sends, edge) + 1] = 1;
  for (PetscInt row = 0; row < sent.count; row++) {
    if (sent.starts[row + 1]) {
      ListAppend(fetched->sent_rows, fetched->sent_count, row);
      PetscCall(PetscIntSumError(fetched->sent_entries,
                                 CsrRowLength(&pair->blocks[OWNED], row) + CsrRowLength(&pair->blocks[GHOST], row),
                                 &fetched->sent_entries));
    }
    sent.starts[row + 1] = fetched->sent_entries;
  }
  PetscCall(PetscMalloc1((size_t)fetched->sent_entries + 1, &sent.columns));
  PackRows(pair, fetched, B->cmap->rstart, sent.columns, NULL);
  PetscCall(RowExchangeCreate(route, &sent, received, &fetched->fetch));
  PetscCall(RowsDestroy(&sent));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateBorder(const BlockPair *pair, const Rows *received, ColumnNumbers *numbers, Rows *border)
{
  const CsrMatrix *block = &pair->blocks[GHOST];
  const PetscInt   own   = CsrEntryCount(block);
  PetscInt         total;

  PetscFunctionBegin;
  PetscCall(PetscIntSumError(own, received->count ? RowsEntryCount(received) : 0, &total));
  border->count = block->row_count + received->count;
  PetscCall(PetscMalloc1(border->count + 1, &border->starts));
  PetscCall(PetscMalloc1((size_t)total + 1, &border->columns));
  PetscCall(PetscMalloc1((size_t)total + 1, &border->values));
  PetscCall(PetscArraycpy(border->starts, block->row_starts, block->row_count + 1));
  for (PetscInt row = 1; row <= received->count; row++)
    border->starts[block->row_count + row] = own + received->starts[row];
  for (PetscInt entry = 0; entry < own; entry++) border->columns[entry] = pair->ghost_columns[block->columns[entry]];
  PetscCall(PetscArraycpy(border->columns + own, received->columns, total - own));
  PetscCall(NumberColumns(numbers, total, border->columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FetchedFactorSymbolic(Mat B, const Route *route, ColumnNumbers *numbers, FetchedFactor *fetched)
{
  Rows      received = {0};
  BlockPair pair;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(B, &pair));
  *fetched = (FetchedFactor){.factor.own = pair.blocks[OWNED]};
  if (route) PetscCall(FetchPattern(B, &pair, route, fetched, &received));
  if (BlockPairCount(&pair) > 1) PetscCall(CreateBorder(&pair, &received, numbers, &fetched->border));
  PetscCall(RowsDestroy(&received));
  fetched->factor.width  = numbers->owned_count + numbers->ghost_count;
  fetched->factor.border = RowsAsCsr(&fetched->border, fetched->factor.width);
  PetscCall(RightFactorAnalyse(&fetched->factor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FetchedFactorNumeric(Mat B, FetchedFactor *fetched)
{
  BlockPair    pair;
  PetscScalar *sent;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(B, &pair));
  const PetscInt own  = CsrEntryCount(&pair.blocks[GHOST]);
  fetched->factor.own = pair.blocks[OWNED];
  PetscCall(PetscArraycpy(fetched->border.values, pair.blocks[GHOST].values, own));
  if (!fetched->fetch.entries.plan) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1((size_t)fetched->sent_entries + 1, &sent));
  PackRows(&pair, fetched, 0, NULL, sent);
  PetscCall(RowExchangeValues(&fetched->fetch, sent, fetched->border.values + own));
  PetscCall(PetscFree(sent));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FetchedFactorDestroy(FetchedFactor *fetched)
{
  PetscFunctionBegin;
  PetscCall(RightFactorDestroy(&fetched->factor));
  PetscCall(RowsDestroy(&fetched->border));
  PetscCall(PetscFree(fetched->sent_rows));
  PetscCall(PlanDestroy(&fetched->fetch.entries.plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}
