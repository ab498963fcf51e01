/* Slices of consecutive rows whose entries lie on a few shared diagonals: no index for each entry, and no gather. */
#include "kernels/cpu/threaded.h"
#include "sparse/formats/slices.h"

enum {
  MAX_DIAGONALS = LONG_ROW,
  /* Filling reads eight rows at once, which the processor does not see as one stream. */
  PREFETCH_LINES = 96,
  /* A sorted slice reads a 2-byte index for each column, and gathering x costs about as much time again. */
  INDEX_COST_BYTES = 4
};

typedef struct {
  size_t   count;
  Diagonal diagonals[MAX_DIAGONALS];
} Pattern;

/* Whether the slice at this row is the slice before it, moved along the main diagonal. */
static bool ContinuesRun(const CsrMatrix *csr, KernelIndex row)
{
  const KernelIndex *starts  = csr->row_starts + row;
  const KernelIndex  entries = starts[SLICE_LANES] - starts[0];
  KernelIndex        differs = 0;

  for (int lane = 0; lane < SLICE_LANES; lane++) differs |= (starts[lane] - starts[lane - SLICE_LANES]) ^ entries;
  if (differs) return false;
  for (KernelIndex entry = starts[0]; entry < starts[SLICE_LANES]; entry++)
    differs |= (csr->columns[entry] - csr->columns[entry - entries]) ^ SLICE_LANES;
  return !differs;
}

/* The most diagonals for which the slice at this row is worth having. */
static size_t DiagonalLimit(const CsrMatrix *csr, KernelIndex row, const uint8_t states[], bool always)
{
  const size_t entries = (size_t)(csr->row_starts[row + SLICE_LANES] - csr->row_starts[row]);
  const size_t fixed   = sizeof(DiagonalRun) + sizeof(uint32_t);
  const size_t fitting = (AijBytes(SLICE_LANES, entries) - fixed) / (sizeof(ValueLine) + sizeof(Diagonal));
  size_t       sorted  = entries * sizeof(KernelScalar) + sizeof(SortedSlice);

  if (!entries) return 0;
  for (KernelIndex i = row; !always && i < row + SLICE_LANES; i++)
    if (states[i] != ROW_FOLLOWER) sorted += (size_t)RowLength(csr, i) * INDEX_COST_BYTES;
  return PetscMin(always ? fitting : PetscMin(fitting, sorted / sizeof(ValueLine)), MAX_DIAGONALS);
}

/* Adds a row's diagonals to a pattern. Fails past the limit, and on columns that do not ascend. */
static bool MergeRow(const CsrMatrix *csr, KernelIndex row, int lane, size_t limit, const Pattern *from, Pattern *to)
{
  const size_t length = (size_t)RowLength(csr, row);
  size_t       taken = 0, count = 0;
  int64_t      previous = (int64_t)INT32_MIN - 1;

  for (size_t entry = 0; entry < length; entry++) {
    const int64_t offset = (int64_t)csr->columns[csr->row_starts[row] + entry] - row;

    if (offset <= previous || offset > INT32_MAX) return false;
    previous = offset;
    while (taken < from->count && from->diagonals[taken].offset < offset)
      to->diagonals[count++] = from->diagonals[taken++];
    const bool     shared = taken < from->count && from->diagonals[taken].offset == offset;
    const uint32_t lanes  = shared ? from->diagonals[taken++].lanes : 0;
    if (count + 1 + from->count - taken > limit) return false;
    to->diagonals[count++] = (Diagonal){(int32_t)offset, lanes | 1U << lane};
  }
  while (taken < from->count) to->diagonals[count++] = from->diagonals[taken++];
  to->count = count;
  return true;
}

/* Leaves the pattern in work[0], since the lanes are even in number. */
static bool FindPattern(const CsrMatrix *csr, KernelIndex row, size_t limit, Pattern work[2])
{
  work[0].count = 0;
  for (int lane = 0; lane < SLICE_LANES; lane++)
    if (!MergeRow(csr, row + lane, lane, limit, &work[lane % 2], &work[1 - lane % 2])) return false;
  return work[0].count > 0;
}

static PetscErrorCode StartRun(KernelIndex row, const Pattern *pattern, Repeats *repeats, PackedMatrix *packed,
                               DiagonalRun **run)
{
  Diagonal *diagonals;
  bool      has_gaps = false;

  PetscFunctionBegin;
  PetscCall(ArrayExtend(&packed->diagonals, pattern->count, &diagonals));
  for (size_t i = 0; i < pattern->count; i++) {
    diagonals[i] = pattern->diagonals[i];
    has_gaps |= diagonals[i].lanes != ALL_LANES;
  }
  PetscCall(ArrayExtend(&packed->runs, 1, run));
  **run = (DiagonalRun){.first_row      = row,
                        .first_slice    = (uint32_t)packed->diagonal_slice_count,
                        .first_diagonal = KeepOnce(repeats, &packed->diagonals, pattern->count),
                        .lines_before   = (uint32_t)packed->line_limit,
                        .diagonal_count = (uint16_t)pattern->count,
                        .has_gaps       = has_gaps};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Asked for by name, it takes every slice that is smaller than in AIJ; otherwise those that also beat sorted slices. */
PetscErrorCode DiagonalSlicesAnalyse(const CsrMatrix *csr, SparseFormat format, uint8_t states[], PackedMatrix *packed)
{
  DiagonalRun *run = NULL;
  Repeats     *repeats;
  Pattern     *work;

  PetscFunctionBegin;
  if (format != SPARSE_AUTO && format != SPARSE_DIAGONAL) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc2(1, &repeats, 2, &work));
  for (KernelIndex row = 0; row <= csr->row_count - SLICE_LANES; row += SLICE_LANES) {
    if (!run || !ContinuesRun(csr, row)) {
      run = NULL;
      if (!FindPattern(csr, row, DiagonalLimit(csr, row, states, format == SPARSE_DIAGONAL), work)) continue;
      PetscCall(StartRun(row, work, repeats, packed, &run));
    }
    run->slice_count++;
    packed->diagonal_slice_count++;
    packed->line_limit += run->diagonal_count;
    packed->entries[SPARSE_DIAGONAL] += csr->row_starts[row + SLICE_LANES] - csr->row_starts[row];
    memset(states + row, ROW_PLACED, SLICE_LANES);
  }
  PetscCall(PetscFree2(repeats, work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void FillSlice(const KernelScalar *values, const DiagonalRun *run, const Diagonal *diagonals, ValueLine *lines)
{
  const size_t count = run->diagonal_count;

  if (!run->has_gaps) {
    for (size_t step = 0; step < count; step++) {
      __builtin_prefetch(values + (step + PREFETCH_LINES) * SLICE_LANES);
      __builtin_prefetch(lines + step + PREFETCH_LINES, 1);
#pragma GCC unroll 8
      for (size_t lane = 0; lane < SLICE_LANES; lane++) lines[step].lane[lane] = values[lane * count + step];
    }
    return;
  }
  for (int lane = 0; lane < SLICE_LANES; lane++)
    for (size_t step = 0; step < count; step++)
      lines[step].lane[lane] = diagonals[step].lanes >> lane & 1 ? *values++ : PADDING;
}

PetscErrorCode DiagonalSlicesFill(const CsrMatrix *csr, Repeats *repeats, PackedMatrix *packed)
{
  DiagonalRun    *runs      = packed->runs.items;
  const Diagonal *diagonals = packed->diagonals.items;

  PetscFunctionBegin;
  if (packed->bands.count) PetscFunctionReturn(PETSC_SUCCESS);
  for (size_t i = 0; i < packed->runs.count; i++) {
    DiagonalRun *run = &runs[i];

    for (size_t slice = 0; slice < run->slice_count; slice++) {
      const KernelIndex start = csr->row_starts[run->first_row + slice * SLICE_LANES];
      ValueLine        *lines;

      PetscCall(ArrayExtend(&packed->lines, run->diagonal_count, &lines));
      FillSlice(csr->values + start, run, diagonals + run->first_diagonal, lines);
      DiagonalSliceKeep(run, slice, repeats, packed);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void DiagonalSlicesMultiply(const PackedMatrix *packed, Product product)
{
  const DiagonalSlices slices = PackedDiagonalSlices(packed);

  if (slices.run_count) ThreadsMultiplyDiagonal(packed->executor, &slices, product);
}
