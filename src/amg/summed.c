#include "amg/summed.h"

#include "sparse/sort.h"

/* The coarse columns that this rank meets, numbered in ascending order. Number 0 is NO_AGGREGATE. */
typedef struct {
  PetscInt  count;
  PetscInt *columns;    /* of each number */
  PetscInt *numbers[2]; /* of each fine column */
} Numbering;

static PetscErrorCode NumberColumns(const BlockPair *rows, const PetscInt *const coarse_of[2], PetscInt first,
                                    PetscInt count, Numbering *numbering)
{
  const PetscInt row_count = rows->blocks[OWNED].row_count, ghost_count = rows->blocks[GHOST].column_count;
  PetscInt       other_count = ghost_count + 1, below = 0, *others;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(other_count, &others));
  PetscCall(PetscArraycpy(others, coarse_of[GHOST], ghost_count));
  others[ghost_count] = NO_AGGREGATE;
  PetscCall(PetscSortRemoveDupsInt(&other_count, others));
  while (below < other_count && others[below] < first) below++;
  numbering->count = other_count + count;
  PetscCall(PetscMalloc3(numbering->count, &numbering->columns, row_count, &numbering->numbers[OWNED], ghost_count,
                         &numbering->numbers[GHOST]));
  for (PetscInt i = 0; i < other_count; i++) numbering->columns[i < below ? i : i + count] = others[i];
  for (PetscInt i = 0; i < count; i++) numbering->columns[below + i] = first + i;
  for (PetscInt row = 0; row < row_count; row++)
    numbering->numbers[OWNED][row] = coarse_of[OWNED][row] == NO_AGGREGATE ? 0 : coarse_of[OWNED][row] - first + below;
  for (PetscInt i = 0, place; i < ghost_count; i++) {
    PetscCall(PetscFindInt(coarse_of[GHOST][i], other_count, others, &place));
    numbering->numbers[GHOST][i] = place < below ? place : place + count;
  }
  PetscCall(PetscFree(others));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One coarse row, while it is summed. */
typedef struct {
  PetscScalar *values;   /* for each number */
  PetscInt    *last_row; /* that met each */
  PetscInt    *met;
} Accumulator;

static inline PetscInt AddRow(const CsrMatrix *block, PetscInt row, const PetscInt numbers[], PetscInt coarse_row,
                              Accumulator sum, PetscInt count)
{
  for (PetscInt entry = block->row_starts[row], end = block->row_starts[row + 1]; entry < end; entry++) {
    const PetscInt number = numbers[block->columns[entry]];

    sum.values[number] += block->values[entry];
    sum.met[count] = number;
    count += sum.last_row[number] != coarse_row;
    sum.last_row[number] = coarse_row;
  }
  return count;
}

PetscErrorCode SumAggregates(const BlockPair *rows, const PetscInt *const coarse_of[2], PetscInt first, PetscInt count,
                             Rows *sums)
{
  const CsrMatrix *own = &rows->blocks[OWNED], *remote = &rows->blocks[GHOST];
  PetscInt        *starts, *members, end = 0, own_number = 1;
  Numbering        numbering;
  Accumulator      sum;
  uint64_t        *bits;

  PetscFunctionBegin;
  PetscCall(NumberColumns(rows, coarse_of, first, count, &numbering));
  while (count && numbering.columns[own_number] != first) own_number++;
  PetscCall(ListMembers(own->row_count, numbering.numbers[OWNED], numbering.count, &starts, &members));
  PetscCall(PetscCalloc3(numbering.count, &sum.values, numbering.count, &sum.last_row, numbering.count + 1, &sum.met));
  PetscCall(SortBitsCreate(numbering.count, &bits));
  PetscCall(RowsCreate(count, (size_t)CsrEntryCount(own) + (size_t)CsrEntryCount(remote), sums));
  for (PetscInt row = 0, number = own_number; row < count; sums->starts[++row] = end, number++) {
    PetscInt length = 0;

    sum.last_row[0] = number;
    for (const PetscInt *member = members + starts[number]; member < members + starts[number + 1]; member++) {
      length = AddRow(own, *member, numbering.numbers[OWNED], number, sum, length);
      if (remote->row_starts) length = AddRow(remote, *member, numbering.numbers[GHOST], number, sum, length);
    }
    PetscCall(SortColumns(length, sum.met, bits));
    for (PetscInt i = 0; i < length; i++, end++) {
      sums->columns[end]     = numbering.columns[sum.met[i]];
      sums->values[end]      = sum.values[sum.met[i]];
      sum.values[sum.met[i]] = 0;
    }
  }
  PetscCall(PetscFree(bits));
  PetscCall(PetscFree3(sum.values, sum.last_row, sum.met));
  PetscCall(PetscFree2(starts, members));
  PetscCall(PetscFree3(numbering.columns, numbering.numbers[OWNED], numbering.numbers[GHOST]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
