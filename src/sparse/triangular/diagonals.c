/* A triangle in diagonal slices. Its pivots, if it has any, stand on the main diagonal. */
#include "sparse/formats/slices.h"
#include "sparse/triangular/layouts.h"

bool RowContinuesDiagonals(const TriangleRows *rows, PetscInt row)
{
  const PetscInt length = TriangleRowLength(rows, row);

  if (length != TriangleRowLength(rows, row - 1)) return false;
  for (PetscInt i = 0; i < length; i++)
    if (rows->columns[rows->begins[row] + i] != rows->columns[rows->begins[row - 1] + i] + 1) return false;
  return true;
}

static inline void AppendColumns(const TriangleRows *rows, PetscInt row, bool has_pivots, Rows *to)
{
  PetscInt place = RowsEntryCount(to);

  if (has_pivots && rows->is_upper) to->columns[place++] = row;
  for (PetscInt entry = rows->begins[row]; entry < rows->ends[row]; entry++)
    to->columns[place++] = rows->columns[entry];
  if (has_pivots && !rows->is_upper) to->columns[place++] = row;
  to->starts[++to->count] = place;
}

/* Of the rows that are not placed. */
static PetscErrorCode CopyPattern(const TriangleRows *rows, bool has_pivots, const uint8_t states[], Rows *pattern)
{
  size_t   entries = 0;
  PetscInt count   = 0;

  for (PetscInt row = 0; row < rows->count; row++) {
    if (states[row] == ROW_PLACED) continue;
    entries += (size_t)TriangleRowLength(rows, row) + has_pivots;
    count++;
  }
  PetscCall(RowsCreate(count, entries, pattern));
  pattern->count = 0;
  for (PetscInt row = 0; row < rows->count; row++)
    if (states[row] != ROW_PLACED) AppendColumns(rows, row, has_pivots, pattern);
  return PETSC_SUCCESS;
}

PetscErrorCode DiagonalsAnalyse(const TriangleRows *rows, PackedTriangle *triangle, double *share)
{
  PackedMatrix *packed = &triangle->packed;
  uint8_t      *states;
  Rows          pattern;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(rows->count, &states));
  memset(states, ROW_FREE, (size_t)rows->count);
  PetscCall(CopyPattern(rows, triangle->has_pivots, states, &pattern));
  const CsrMatrix csr = RowsAsCsr(&pattern, rows->count);
  PetscCall(DiagonalSlicesAnalyse(&csr, SPARSE_DIAGONAL, states, packed));
  *share = CsrEntryCount(&csr) ? (double)packed->entries[SPARSE_DIAGONAL] / (double)CsrEntryCount(&csr) : 1;
  PetscCall(RowsDestroy(&pattern));
  PetscCall(ArraySetCapacity(&packed->first_lines, packed->diagonal_slice_count));
  PetscCall(CopyPattern(rows, triangle->has_pivots, states, &triangle->rest));
  PetscCall(PetscFree(states));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void FillRow(const TriangleRows *rows, PetscInt row, bool has_pivots, PetscScalar values[])
{
  const RowScale scale = ScaleOfRow(rows, row);

  if (has_pivots && rows->is_upper) *values++ = scale.pivot;
  for (PetscInt entry = rows->begins[row]; entry < rows->ends[row]; entry++)
    *values++ = scale.factor * rows->values[entry];
  if (has_pivots && !rows->is_upper) *values = scale.pivot;
}

static void FillSlice(const TriangleRows *given, PetscInt first_row, bool has_pivots, size_t count,
                      const Diagonal diagonals[], ValueLine lines[])
{
  const TriangleRows rows  = *given;
  const size_t       first = has_pivots && rows.is_upper, end = first + count - has_pivots;

  for (int lane = 0; lane < SLICE_LANES; lane++) {
    const RowScale     scale  = ScaleOfRow(&rows, first_row + lane);
    const PetscScalar *values = rows.values + rows.begins[first_row + lane];

    if (has_pivots) lines[rows.is_upper ? 0 : end].lane[lane] = scale.pivot;
    for (size_t step = first; step < end; step++)
      lines[step].lane[lane] = diagonals[step].lanes >> lane & 1 ? scale.factor * *values++ : PADDING;
  }
}

PetscErrorCode DiagonalsFill(const TriangleRows *rows, PackedTriangle *triangle, bool *fits)
{
  PackedMatrix *packed = &triangle->packed;
  DiagonalRun  *runs   = packed->runs.items;
  const Rows   *rest   = &triangle->rest;
  PetscInt      row = 0, rest_row = 0;
  Repeats      *repeats;

  PetscFunctionBegin;
  PetscCall(PackedBeginLines(packed, &repeats));
  for (size_t i = 0; i <= packed->runs.count; i++) {
    DiagonalRun *run = i < packed->runs.count ? &runs[i] : NULL;

    for (; row < (run ? run->first_row : rows->count); row++)
      FillRow(rows, row, triangle->has_pivots, rest->values + rest->starts[rest_row++]);
    for (size_t slice = 0; run && slice < run->slice_count; slice++, row += SLICE_LANES) {
      ValueLine *lines;

      PetscCall(ArrayExtend(&packed->lines, run->diagonal_count, &lines));
      FillSlice(rows, row, triangle->has_pivots, run->diagonal_count,
                (const Diagonal *)packed->diagonals.items + run->first_diagonal, lines);
      DiagonalSliceKeep(run, slice, repeats, packed);
    }
  }
  PetscCall(PackedEndLines(packed, &repeats));
  *fits = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}
