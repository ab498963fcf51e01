/* Forms the rows of a product in C's own arrays, with the parts that other ranks give back. */
#include "mat/fill.h"
#include "mat/products/matmat.h"

/* Finds the ghost rows' pattern, and sends it to their owners. */
static PetscErrorCode GiveBackPattern(const SparseProduct *product, const Route *route, const ColumnNumbers *numbers,
                                      ProductResult *result)
{
  Rows          *given = &result->given;
  ProductPattern pattern;

  PetscFunctionBegin;
  PetscCall(ProductSymbolic(product, 0, &pattern));
  given->count = product->left->row_count;
  PetscCall(PetscCalloc1(given->count + 1, &given->starts));
  for (PetscInt row = 0; row < given->count; row++)
    PetscCall(PetscIntSumError(given->starts[row], pattern.lengths[GHOST][row], &given->starts[row + 1]));
  Rows global = *given;
  PetscCall(PetscMalloc1((size_t)RowsEntryCount(given) + 1, &given->columns));
  PetscCall(PetscMalloc1((size_t)RowsEntryCount(given) + 1, &global.columns));
  for (PetscInt row = 0; row < given->count; row++)
    PetscCall(PetscArraycpy(given->columns + given->starts[row], pattern.columns + pattern.places[row],
                            pattern.lengths[GHOST][row]));
  PetscCall(ProductPatternDestroy(&pattern));
  for (PetscInt entry = 0; entry < RowsEntryCount(given); entry++)
    global.columns[entry] = GlobalColumn(numbers, given->columns[entry]);
  PetscCall(RowExchangeCreate(route, &global, &result->received.rows, &result->give_back));
  PetscCall(PetscFree(global.columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As in AIJ, a result that is used again keeps its entries. They join the addend, with the value 0. */
static PetscErrorCode AppendKeptRows(Mat C, Rows *rows, PetscInt *kept_entries)
{
  BlockPair kept;
  PetscInt  next = rows->starts ? RowsEntryCount(rows) : 0, total;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(C, &kept));
  PetscCall(PetscIntSumError(CsrEntryCount(&kept.blocks[OWNED]), CsrEntryCount(&kept.blocks[GHOST]), kept_entries));
  PetscCall(PetscIntSumError(next, *kept_entries, &total));
  PetscCall(PetscRealloc(((size_t)rows->count + C->rmap->n + 1) * sizeof(PetscInt), &rows->starts));
  PetscCall(PetscRealloc(((size_t)total + 1) * sizeof(PetscInt), &rows->columns));
  rows->starts[rows->count] = next;
  for (PetscInt row = 0; row < C->rmap->n; row++) {
    for (int side = 0; side < BlockPairCount(&kept); side++) {
      const CsrMatrix *block = &kept.blocks[side];

      for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++)
        rows->columns[next++] =
            side ? kept.ghost_columns[block->columns[entry]] : C->cmap->rstart + block->columns[entry];
    }
    rows->starts[++rows->count] = next;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first rows were received for these targets. Any others are C's own, in order. */
static PetscErrorCode LinkAddend(PetscInt row_count, const Edges *targets, Addend *addend)
{
  const PetscInt received_count = targets ? EdgeTotal(targets) : 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(row_count, &addend->first, addend->rows.count, &addend->next));
  for (PetscInt row = 0; row < row_count; row++) addend->first[row] = -1;
  for (PetscInt other = 0; other < addend->rows.count; other++) {
    const PetscInt row = other < received_count ? EdgeIndex(targets, other) : other - received_count;

    addend->next[other] = addend->first[row];
    addend->first[row]  = other;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteRow(const ProductPattern *pattern, PetscInt row, const ColumnNumbers *numbers,
                               const Rows blocks[2])
{
  const size_t   place = pattern->places[row], start = (size_t)blocks[OWNED].starts[row];
  const PetscInt owned = pattern->lengths[OWNED][row], others = pattern->lengths[GHOST][row];

  for (size_t i = 0; i < (size_t)owned; i++) {
    blocks[OWNED].columns[start + i] = pattern->columns[place + i];
    if (pattern->values) blocks[OWNED].values[start + i] = pattern->values[place + i];
  }
  if (!others) return PETSC_SUCCESS;
  PetscInt *ghosts = blocks[GHOST].columns + blocks[GHOST].starts[row];
  if (row && pattern->places[row - 1] == place && pattern->lengths[GHOST][row - 1])
    return PetscArraycpy(ghosts, ghosts - others, others);
  for (PetscInt i = 0; i < others; i++) ghosts[i] = GlobalColumn(numbers, pattern->columns[place + owned + i]);
  if (!pattern->values) return PetscSortInt(others, ghosts);
  PetscScalar *values = blocks[GHOST].values + blocks[GHOST].starts[row];
  PetscCall(PetscArraycpy(values, pattern->values + place + owned, others));
  return PetscSortIntWithScalarArray(others, ghosts, values);
}

static PetscErrorCode WritePattern(Mat C, const ProductPattern *pattern, const ColumnNumbers *numbers)
{
  Rows blocks[2];

  PetscFunctionBegin;
  PetscCall(MatFillBegin(C, pattern->lengths, blocks));
  for (PetscInt row = 0; row < C->rmap->n; row++) PetscCall(WriteRow(pattern, row, numbers, blocks));
  if (!pattern->values) PetscCall(MatFillZeros(blocks));
  PetscCall(MatFillEnd(C, blocks));
  /* As after AIJ's own products. */
  if (blocks[GHOST].starts) PetscCall(MatSetOption(C, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_TRUE));
  else PetscCall(MatSetOption(C, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A result that is used again keeps its storage, unless it gains entries. */
static PetscErrorCode SetPattern(Mat C, const ProductPattern *pattern, const ColumnNumbers *numbers,
                                 PetscInt kept_entries)
{
  const PetscObjectState state = C->nonzerostate;
  PetscInt64             count = 0;
  Mat                    blocks[2];

  PetscFunctionBegin;
  if (!C->assembled) PetscFunctionReturn(WritePattern(C, pattern, numbers));
  for (PetscInt row = 0; row < C->rmap->n; row++) count += pattern->lengths[OWNED][row] + pattern->lengths[GHOST][row];
  int grows = count > kept_entries;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &grows, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)C)));
  if (!grows) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(WritePattern(C, pattern, numbers));
  /* New blocks count from 0, and a factorisation must not take them for the old. */
  PetscCall(MatAIJGetBlocks(C, blocks, NULL));
  blocks[OWNED]->nonzerostate += state;
  C->nonzerostate += state * C->rmap->size + 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NumberGhosts(Mat C, ColumnNumbers *numbers, ProductResult *result)
{
  BlockPair pair;

  PetscCall(MatGetLocalRows(C, &pair));
  const PetscInt count = pair.blocks[GHOST].column_count;
  PetscCall(PetscMalloc1(count, &result->ghost_numbers));
  PetscCall(PetscArraycpy(result->ghost_numbers, pair.ghost_columns, count));
  return NumberColumns(numbers, count, result->ghost_numbers);
}

/* Computes the ghost rows, and gives the addend its values, which the caller frees. */
static PetscErrorCode GiveBackValues(const SparseProduct *product, ProductResult *result)
{
  Rows *received = &result->received.rows, given[2] = {result->given};

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(received->count ? (size_t)RowsEntryCount(received) + 1 : 1, &received->values));
  if (!given->starts) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1((size_t)RowsEntryCount(given) + 1, &given->values));
  PetscCall(ProductNumeric(product, given, NULL));
  PetscCall(RowExchangeValues(&result->give_back, given->values, received->values));
  PetscCall(PetscFree(given->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteValues(Mat C, const SparseProduct *product, const ProductResult *result)
{
  Rows blocks[2];

  PetscCall(MatGetWritableRows(C, blocks));
  PetscCall(ProductNumeric(product, blocks, result->ghost_numbers));
  return MatRestoreWritableRows(C, blocks);
}

PetscErrorCode ResultSymbolic(Mat C, SparseProduct products[2], RightFactor *right, const Route *route,
                              ColumnNumbers *numbers, bool with_values, ProductResult *result)
{
  const bool     in_one_pass  = with_values && !C->assembled && LeftFactorIsScalar(products[OWNED].left);
  Addend        *addend       = &result->received;
  PetscInt       kept_entries = 0;
  ProductPattern pattern;

  PetscFunctionBegin;
  if (route) PetscCall(GiveBackPattern(&products[GHOST], route, numbers, result));
  if (C->assembled) PetscCall(AppendKeptRows(C, &addend->rows, &kept_entries));
  if (addend->rows.count) {
    PetscCall(NumberColumns(numbers, RowsEntryCount(&addend->rows), addend->rows.columns));
    PetscCall(LinkAddend(C->rmap->n, route ? &route->graph.receives : NULL, addend));
  }
  right->width           = numbers->owned_count + numbers->ghost_count;
  products[OWNED].addend = addend;
  if (with_values) PetscCall(GiveBackValues(&products[GHOST], result));
  PetscCall((in_one_pass ? ProductInOnePass : ProductSymbolic)(&products[OWNED], numbers->owned_count, &pattern));
  PetscCall(SetPattern(C, &pattern, numbers, kept_entries));
  PetscCall(ProductPatternDestroy(&pattern));
  PetscCall(NumberGhosts(C, numbers, result));
  if (with_values && !in_one_pass) PetscCall(WriteValues(C, &products[OWNED], result));
  PetscCall(PetscFree(addend->rows.values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResultNumeric(Mat C, SparseProduct products[2], ProductResult *result)
{
  PetscCall(GiveBackValues(&products[GHOST], result));
  PetscCall(WriteValues(C, &products[OWNED], result));
  return PetscFree(result->received.rows.values);
}

PetscErrorCode ResultDestroy(ProductResult *result)
{
  PetscCall(RowsDestroy(&result->given));
  PetscCall(RowsDestroy(&result->received.rows));
  PetscCall(PetscFree2(result->received.first, result->received.next));
  PetscCall(PetscFree(result->ghost_numbers));
  return PlanDestroy(&result->give_back.entries.plan);
}
