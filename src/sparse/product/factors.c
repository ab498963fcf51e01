/* What a product learns from the patterns of its factors. */
#include "sparse/product/product.h"

/* Puts the next row into the last group, if it repeats the row before and there is room. */
static void AppendRow(LeftFactor *factor, bool repeats)
{
  if (repeats && factor->lanes[factor->group_count - 1] < MAX_LANES) factor->lanes[factor->group_count - 1]++;
  else factor->lanes[factor->group_count++] = 1;
}

/* Rows that agree by chance save less than the branches cost. With two unknowns a point, half of the rows repeat. */
static bool FewRepeat(PetscInt repeated, PetscInt count)
{
  return repeated <= count / 5 * 2;
}

static void DissolveRareGroups(LeftFactor *factor)
{
  if (!factor->row_count || !FewRepeat(factor->row_count - factor->group_count, factor->row_count)) return;
  factor->group_count = factor->row_count;
  memset(factor->lanes, 1, (size_t)factor->row_count);
}

PetscErrorCode LeftFactorCreate(const BlockPair *rows, LeftFactor *factor)
{
  PetscFunctionBegin;
  *factor = (LeftFactor){.rows = *rows, .row_count = rows->blocks[OWNED].row_count};
  PetscCall(PetscMalloc1(factor->row_count, &factor->lanes));
  for (PetscInt row = 0; row < factor->row_count; row++)
    AppendRow(factor, row && CsrRowRepeats(&rows->blocks[OWNED], row) && CsrRowRepeats(&rows->blocks[GHOST], row));
  DissolveRareGroups(factor);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For each column, its entries, and those of them that directly follow one in the column before. */
static void CountColumns(const CsrMatrix *block, PetscInt counts[], PetscInt followers[])
{
  for (PetscInt row = 0; row < block->row_count; row++) {
    PetscInt previous = -2;

    for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
      const PetscInt column = block->columns[entry];

      counts[column]++;
      followers[column] += column == previous + 1;
      previous = column;
    }
  }
}

static bool MiddleRowRepeats(const RightFactor *middle, PetscInt row)
{
  return CsrRowRepeats(&middle->own, row) && CsrRowRepeats(&middle->border, row);
}

/* The unknowns a point, if the middle factor's rows at a point have the same columns, and the block takes each unknown
   to the same one of other points. Otherwise 0. */
static int FindInterlacing(const CsrMatrix *block, const RightFactor *middle)
{
  int size = 1;

  while (middle && size < block->row_count && size <= MAX_LANES && MiddleRowRepeats(middle, size)) size++;
  if (size == 1 || size > MAX_LANES || block->row_count % size || block->column_count % size) return 0;
  for (PetscInt first = 0; first < block->row_count; first += size) {
    const PetscInt *columns = block->columns + block->row_starts[first], length = CsrRowLength(block, first);

    for (PetscInt i = 0; i < length; i++)
      if (columns[i] % size) return 0;
    for (int lane = 1; lane < size; lane++) {
      if (CsrRowLength(block, first + lane) != length || (length && !MiddleRowRepeats(middle, first + lane))) return 0;
      for (PetscInt i = 0; i < length; i++)
        if (columns[lane * length + i] != columns[i] + lane) return 0;
    }
  }
  return size;
}

PetscErrorCode LeftFactorCreateTransposed(const CsrMatrix *block, const RightFactor *middle, LeftFactor *factor)
{
  const PetscInt width       = block->column_count;
  const int      interlacing = FindInterlacing(block, middle);
  PetscInt      *counts, *followers, total = 0;

  PetscFunctionBegin;
  *factor = (LeftFactor){.rows.blocks[OWNED] = *block, .row_count = width, .is_interlaced = interlacing};
  PetscCall(PetscMalloc1(width, &factor->lanes));
  PetscCall(PetscCalloc2(width, &counts, width, &followers));
  CountColumns(block, counts, followers);
  for (PetscInt column = 0; column < width; column++)
    AppendRow(factor, interlacing
                          ? column % interlacing
                          : column && counts[column] == counts[column - 1] && counts[column] == followers[column]);
  DissolveRareGroups(factor);

  /* The next free place of a group's first column, and -1 for its others. */
  PetscInt *next = followers;
  PetscCall(PetscMalloc1(factor->group_count + 1, &factor->starts));
  for (PetscInt group = 0, column = 0; group < factor->group_count; column += factor->lanes[group++]) {
    factor->starts[group] = total;
    for (int lane = 0; lane < factor->lanes[group]; lane++) next[column + lane] = lane ? -1 : total;
    total += counts[column];
  }
  factor->starts[factor->group_count] = total;
  PetscCall(PetscMalloc2((size_t)total + 1, &factor->columns, (size_t)total + 1, &factor->places));
  for (PetscInt row = 0; row < block->row_count; row++) {
    for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
      PetscInt *place = &next[block->columns[entry]];

      if (*place < 0) continue;
      factor->columns[*place]    = row;
      factor->places[(*place)++] = entry;
    }
  }
  PetscCall(PetscFree2(counts, followers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LeftFactorDestroy(LeftFactor *factor)
{
  PetscCall(PetscFree(factor->lanes));
  PetscCall(PetscFree(factor->starts));
  return PetscFree2(factor->columns, factor->places);
}

static PetscErrorCode FindDepths(RightFactor *factor)
{
  const PetscInt count = RightFactorRowCount(factor), own_count = factor->own.row_count;
  PetscInt       repeated = 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &factor->depths));
  for (PetscInt next = count; next > 0; next--) {
    const bool repeats = next < count && next != own_count && (next > own_count || CsrRowRepeats(&factor->own, next)) &&
                         CsrRowRepeats(&factor->border, next);

    factor->depths[next - 1] = repeats ? (uint8_t)PetscMin(factor->depths[next] + 1, MAX_DEPTH) : 1;
    repeated += repeats && (next > own_count || CsrRowLength(&factor->own, next));
  }
  if (FewRepeat(repeated, count)) PetscCall(PetscFree(factor->depths));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RightFactorAnalyse(RightFactor *factor)
{
  const CsrMatrix *own = &factor->own;

  PetscFunctionBegin;
  PetscCall(FindDepths(factor));
  if (factor->depths || CsrEntryCount(own) / SHORT_ROW >= own->row_count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(RightFactorRowCount(factor), &factor->short_lengths));
  /* A chunk must not pass the end of the arrays. */
  for (PetscInt row = 0; row < RightFactorRowCount(factor); row++)
    factor->short_lengths[row] = row < own->row_count && !CsrRowLength(&factor->border, row) &&
                                         own->row_starts[row + 1] <= CsrEntryCount(own) - CHUNK
                                     ? (uint8_t)PetscMin(CsrRowLength(own, row), NOT_SHORT)
                                     : NOT_SHORT;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RightFactorDestroy(RightFactor *factor)
{
  PetscCall(PetscFree(factor->depths));
  return PetscFree(factor->short_lengths);
}
