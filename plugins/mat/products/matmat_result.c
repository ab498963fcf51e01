/* Adds the ranks' partial results into the rows of the product. */
#include "mat/products/matmat.h"

/* The entries that make up each row of C: its own, then those received for it. Entries are numbered as in the map. */
typedef struct {
  const Rows     *partial, *received;
  const PetscInt *global_columns;
  PetscInt       *first_received, *next_received; /* lists of received rows, for each row of C; -1 ends one */
  PetscInt       *columns, *entries;              /* of one row */
  BlockPair       kept; /* what C holds already, if it is assembled; those entries have the number -1 */
  PetscInt        first_column;
} Contributions;

static PetscErrorCode GiveBackPattern(const Rows *partial, PetscInt own_rows, const PetscInt global_columns[],
                                      const Route *route, ResultMap *map, Rows *received)
{
  Rows ghosts = {.count = partial->count - own_rows};

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(ghosts.count + 1, &ghosts.starts));
  for (PetscInt row = 0; row <= ghosts.count; row++)
    ghosts.starts[row] = partial->starts[own_rows + row] - map->own_entries;
  PetscCall(PetscMalloc1(RowsEntryCount(&ghosts), &ghosts.columns));
  for (PetscInt entry = 0; entry < RowsEntryCount(&ghosts); entry++)
    ghosts.columns[entry] = global_columns[partial->columns[map->own_entries + entry]];
  PetscCall(RowExchangeCreate(route, &ghosts, received, &map->give_back));
  map->received_entries = RowsEntryCount(received);
  PetscCall(RowsDestroy(&ghosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt ListEntries(const Contributions *parts, PetscInt row, PetscInt own_entries)
{
  PetscInt count = 0;

  for (PetscInt entry = parts->partial->starts[row]; entry < parts->partial->starts[row + 1]; entry++, count++) {
    parts->columns[count] = parts->global_columns[parts->partial->columns[entry]];
    parts->entries[count] = entry;
  }
  for (PetscInt other = parts->first_received[row]; other >= 0; other = parts->next_received[other]) {
    for (PetscInt entry = parts->received->starts[other]; entry < parts->received->starts[other + 1];
         entry++, count++) {
      parts->columns[count] = parts->received->columns[entry];
      parts->entries[count] = own_entries + entry;
    }
  }
  for (int side = 0; parts->kept.blocks[0].row_starts && side < 2; side++) {
    const CsrMatrix *block = &parts->kept.blocks[side];

    for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++, count++) {
      parts->columns[count] =
          side ? parts->kept.ghost_columns[block->columns[entry]] : parts->first_column + block->columns[entry];
      parts->entries[count] = -1;
    }
  }
  return count;
}

/* Places in the off-diagonal block are negative until the size of the diagonal one is known. */
static PetscErrorCode MergeRows(const Contributions *parts, PetscLayout columns, ResultMap *map, Rows *pattern)
{
  PetscInt *counts = map->block_entries;

  PetscFunctionBegin;
  pattern->starts[0] = 0;
  for (PetscInt row = 0; row < pattern->count; row++) {
    const PetscInt count = ListEntries(parts, row, map->own_entries);

    PetscCall(PetscSortIntWithArray(count, parts->columns, parts->entries));
    for (PetscInt i = 0; i < count; i++) {
      const PetscInt column = parts->columns[i];
      const bool     remote = column < columns->rstart || column >= columns->rend;

      if (!i || column != parts->columns[i - 1]) {
        pattern->columns[counts[0] + counts[1]] = column;
        counts[remote]++;
      }
      if (parts->entries[i] >= 0) map->places[parts->entries[i]] = remote ? -counts[1] : counts[0] - 1;
    }
    pattern->starts[row + 1] = counts[0] + counts[1];
  }
  for (PetscInt entry = 0; entry < map->own_entries + map->received_entries; entry++)
    if (map->places[entry] < 0) map->places[entry] = counts[0] - map->places[entry] - 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As in AIJ, a result that is used again keeps its entries, and its storage unless it gains some. */
static PetscErrorCode SetPattern(Mat C, const Rows *pattern, PetscInt kept_entries)
{
  const PetscObjectState state = C->nonzerostate;
  const bool             again = C->assembled;
  int                    grows = !again || RowsEntryCount(pattern) > kept_entries;
  Mat                    diagonal;

  PetscFunctionBegin;
  if (again) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &grows, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)C)));
  if (grows) PetscCall(MatMPIAIJSetPreallocationCSR(C, pattern->starts, pattern->columns, NULL));
  if (!grows || !again) PetscFunctionReturn(PETSC_SUCCESS);
  /* The new blocks count from 0, and a factorisation must not take them for the old. */
  PetscCall(MatMPIAIJGetBlocks(C, &diagonal, NULL, NULL));
  diagonal->nonzerostate += state;
  C->nonzerostate += state * C->rmap->size;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResultSymbolic(Mat C, const Rows *partial, const PetscInt global_columns[], const Route *route,
                              ResultMap *map)
{
  Rows          pattern = {.count = C->rmap->n}, received = {0};
  Contributions parts = {
      .partial = partial, .received = &received, .global_columns = global_columns, .first_column = C->cmap->rstart};
  const PetscInt *targets = route ? route->graph.receives.indices : NULL;
  PetscInt        total, most_entries, longest = 0, kept_entries = 0;

  PetscFunctionBegin;
  *map = (ResultMap){.own_entries = partial->starts[pattern.count]};
  if (route) PetscCall(GiveBackPattern(partial, pattern.count, global_columns, route, map, &received));
  PetscCall(PetscIntSumError(map->own_entries, map->received_entries, &total));
  for (PetscInt row = 0; row < pattern.count; row++)
    longest = PetscMax(longest, partial->starts[row + 1] - partial->starts[row]);
  if (C->assembled) PetscCall(MatGetLocalRows(C, &parts.kept));
  for (int side = 0; C->assembled && side < 2; side++)
    PetscCall(PetscIntSumError(kept_entries, parts.kept.blocks[side].row_starts[pattern.count], &kept_entries));
  PetscCall(PetscIntSumError(total, kept_entries, &most_entries));
  longest += map->received_entries + kept_entries;
  PetscCall(PetscMalloc4(pattern.count, &parts.first_received, received.count, &parts.next_received, longest,
                         &parts.columns, longest, &parts.entries));
  for (PetscInt row = 0; row < pattern.count; row++) parts.first_received[row] = -1;
  for (PetscInt other = 0; targets && other < received.count; other++) {
    parts.next_received[other]           = parts.first_received[targets[other]];
    parts.first_received[targets[other]] = other;
  }
  PetscCall(PetscMalloc1(total, &map->places));
  PetscCall(PetscMalloc1(pattern.count + 1, &pattern.starts));
  PetscCall(PetscMalloc1((size_t)most_entries + 1, &pattern.columns));
  PetscCall(MergeRows(&parts, C->cmap, map, &pattern));
  PetscCall(PetscFree4(parts.first_received, parts.next_received, parts.columns, parts.entries));
  PetscCall(RowsDestroy(&received));

  PetscCall(SetPattern(C, &pattern, kept_entries));
  PetscCall(RowsDestroy(&pattern));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void AddEntries(const ResultMap *map, PetscInt first, PetscInt count, const PetscScalar values[],
                       PetscScalar *blocks[2])
{
  for (PetscInt i = 0; i < count; i++) {
    const PetscInt place = map->places[first + i];

    if (place < map->block_entries[0]) blocks[0][place] += values[i];
    else blocks[1][place - map->block_entries[0]] += values[i];
  }
}

PetscErrorCode ResultNumeric(Mat C, const Rows *partial, ResultMap *map)
{
  Mat          blocks[2];
  PetscScalar *values[2], *received;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(map->received_entries + 1, &received));
  if (map->give_back.entries.plan)
    PetscCall(RowExchangeValues(&map->give_back, partial->values + map->own_entries, received));
  PetscCall(MatMPIAIJGetBlocks(C, &blocks[0], &blocks[1], NULL));
  for (int side = 0; side < 2; side++) {
    PetscCall(MatSeqAIJGetArrayWrite(blocks[side], &values[side]));
    PetscCall(PetscArrayzero(values[side], map->block_entries[side]));
  }
  AddEntries(map, 0, map->own_entries, partial->values, values);
  AddEntries(map, map->own_entries, map->received_entries, received, values);
  for (int side = 0; side < 2; side++) PetscCall(MatSeqAIJRestoreArrayWrite(blocks[side], &values[side]));
  PetscCall(PetscFree(received));
  PetscCall(MatAssembleLocally(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResultDestroy(ResultMap *map)
{
  PetscCall(PetscFree(map->places));
  return PlanDestroy(&map->give_back.entries.plan);
}
