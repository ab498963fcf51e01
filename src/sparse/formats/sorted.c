/* Slices of rows of similar length. Consecutive rows with the same columns, as in dense blocks, share a lane. */
#include "kernels/cpu/threaded.h"
#include "sparse/formats/slices.h"

enum {
  /* Rows are sorted within a window: large enough to find equal lengths, small enough that y stays in L1 cache. */
  WINDOW_ROWS = 1024,
  /* With more padding than this, the rows run faster one by one. */
  MIN_FILL_PERCENT = 60
};

typedef struct {
  uint16_t row, length; /* the row counts from the window's first */
} Lane;

typedef struct {
  const CsrMatrix *csr;
  PackedMatrix    *packed;
  KernelIndex      first_row;
  int64_t          spare_bytes; /* what the slices so far have saved against AIJ, which later ones may spend */
  size_t           lane_counts[MAX_HEIGHT + 1];
  Lane             lanes[MAX_HEIGHT + 1][WINDOW_ROWS]; /* by height */
  Lane             sorted[WINDOW_ROWS];
} Window;

static void AddLane(Window *window, int height, KernelIndex row, KernelIndex length)
{
  window->lanes[height][window->lane_counts[height]++] = (Lane){(uint16_t)row, (uint16_t)length};
}

static PetscErrorCode LeaveInCsr(Window *window, KernelIndex row)
{
  KernelIndex *slot;

  PetscFunctionBegin;
  PetscCall(ArrayExtend(&window->packed->csr_rows, 1, &slot));
  *slot = row;
  window->packed->entries[SPARSE_CSR] += RowLength(window->csr, row);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Takes up to a window of rows from *next on, and moves *next past them. */
static PetscErrorCode CollectLanes(Window *window, int max_height, const uint8_t states[], KernelIndex *next)
{
  const KernelIndex end = *next + PetscMin(window->csr->row_count - *next, UINT16_MAX);
  KernelIndex       row = *next, taken = 0;

  PetscFunctionBegin;
  window->first_row = row;
  PetscCall(PetscArrayzero(window->lane_counts, MAX_HEIGHT + 1));
  while (row < end && taken <= WINDOW_ROWS - MAX_HEIGHT) {
    const KernelIndex length = RowLength(window->csr, row);
    int               height = 1;

    if (states[row] == ROW_PLACED) {
      row++;
      continue;
    }
    if (!length) window->packed->skips_empty_rows = true;
    else if (length > LONG_ROW || !max_height) PetscCall(LeaveInCsr(window, row));
    else {
      /* A tall group splits in halves where it can: 8 rows give 4 and 4, not 6 and 2. */
      while (height < 2 * max_height && height < end - row && states[row + height] == ROW_FOLLOWER) height++;
      if (height > max_height) height = (height + 1) / 2;
      AddLane(window, height, row - window->first_row, length);
      taken += height;
    }
    row += height;
  }
  *next = row;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A stable counting sort, longest first, so that lanes of equal length stay neighbours in x and y. */
static void SortByLength(const Lane lanes[], size_t count, Lane sorted[])
{
  uint16_t places[LONG_ROW + 2] = {0};

  for (size_t i = 0; i < count; i++) places[LONG_ROW - lanes[i].length + 1]++;
  for (size_t rank = 1; rank <= LONG_ROW; rank++) places[rank] += places[rank - 1];
  for (size_t i = 0; i < count; i++) sorted[places[LONG_ROW - lanes[i].length]++] = lanes[i];
}

static const KernelIndex *LaneColumns(const Window *window, Lane lane)
{
  return window->csr->columns + window->csr->row_starts[window->first_row + lane.row];
}

static void WriteIndices(const Window *window, const Lane lanes[], const SortedSlice *slice, void *indices)
{
  for (size_t lane = 0; lane < SLICE_LANES; lane++) {
    const KernelIndex *columns = LaneColumns(window, lanes[lane]);

    for (size_t step = 0; step < lanes[0].length; step++) {
      const KernelIndex index = step < lanes[lane].length ? columns[step] - slice->first_column : 0;

      if (slice->wide) ((uint32_t *)indices)[step * SLICE_LANES + lane] = (uint32_t)index;
      else ((uint16_t *)indices)[step * SLICE_LANES + lane] = (uint16_t)index;
    }
  }
}

/* Makes a slice of the next SLICE_LANES lanes, unless it would be mostly padding or outgrow AIJ. */
static PetscErrorCode TrySlice(Window *window, const Lane lanes[], int height, bool *made)
{
  PackedMatrix *packed = window->packed;
  const size_t  places = (size_t)lanes[0].length * SLICE_LANES;
  SortedSlice   slice  = {.first_row = window->first_row, .height = (uint8_t)height}, *stored;
  KernelIndex   lowest = window->csr->column_count, highest = 0;
  size_t        used = 0;
  void         *indices;

  PetscFunctionBegin;
  *made = false;
  for (size_t lane = 0; lane < SLICE_LANES; lane++) {
    slice.rows[lane]    = lanes[lane].row;
    slice.lengths[lane] = lanes[lane].length;
    used += lanes[lane].length;
  }
  if (100 * used < MIN_FILL_PERCENT * places) PetscFunctionReturn(PETSC_SUCCESS);
  for (size_t lane = 0; lane < SLICE_LANES; lane++) {
    const KernelIndex *columns = LaneColumns(window, lanes[lane]);

    for (size_t step = 0; step < lanes[lane].length; step++) {
      lowest  = PetscMin(lowest, columns[step]);
      highest = PetscMax(highest, columns[step]);
    }
  }
  slice.first_column = lowest;
  slice.first_index  = (uint32_t)(packed->indices.count / SLICE_LANES);
  slice.wide         = highest - lowest > UINT16_MAX;

  const size_t index_count = slice.wide ? 2 * places : places;
  const size_t bytes =
      sizeof(slice) + sizeof(uint32_t) + index_count * sizeof(uint16_t) + places * height * sizeof(KernelScalar);
  const int64_t saved = (int64_t)AijBytes((size_t)SLICE_LANES * height, used * height) - (int64_t)bytes;
  if (window->spare_bytes + saved <= 0 || (uint64_t)(highest - lowest) > UINT32_MAX) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(ArrayExtend(&packed->slices, 1, &stored));
  PetscCall(ArrayExtend(&packed->indices, index_count, &indices));
  *stored = slice;
  WriteIndices(window, lanes, &slice, indices);
  window->spare_bytes += saved;
  packed->line_limit += (size_t)lanes[0].length * height;
  packed->entries[height > 1 ? SPARSE_BLOCK : SPARSE_SORTED] += (int64_t)(used * height);
  *made = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A lane that joins no slice is tried again as single rows, and a single row stays in CSR. */
static PetscErrorCode SliceLanes(Window *window, int height)
{
  const size_t count = window->lane_counts[height];
  size_t       next  = 0;

  PetscFunctionBegin;
  if (count) SortByLength(window->lanes[height], count, window->sorted);
  while (next < count) {
    const Lane lane = window->sorted[next];
    bool       made = false;

    if (next + SLICE_LANES <= count) PetscCall(TrySlice(window, window->sorted + next, height, &made));
    next += made ? SLICE_LANES : 1;
    if (made) continue;
    if (height == 1) PetscCall(LeaveInCsr(window, window->first_row + lane.row));
    else
      for (int level = 0; level < height; level++) AddLane(window, 1, lane.row + level, lane.length);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Places all remaining rows, in slices or in CSR. */
PetscErrorCode SortedSlicesAnalyse(const CsrMatrix *csr, SparseFormat format, uint8_t states[], PackedMatrix *packed)
{
  const int max_height = format == SPARSE_AUTO || format == SPARSE_BLOCK ? MAX_HEIGHT : format == SPARSE_SORTED ? 1 : 0;
  Window   *window;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(1, &window));
  window->csr         = csr;
  window->packed      = packed;
  window->spare_bytes = 0;
  for (KernelIndex row = 0; row < csr->row_count;) {
    PetscCall(CollectLanes(window, max_height, states, &row));
    for (int height = max_height; height > 0; height--) PetscCall(SliceLanes(window, height));
  }
  PetscCall(PetscFree(window));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void FillSlice(const CsrMatrix *csr, const SortedSlice *slice, ValueLine *lines)
{
  const size_t height = slice->height, width = slice->lengths[0];

  for (size_t lane = 0; lane < SLICE_LANES; lane++) {
    const KernelScalar *values = csr->values + csr->row_starts[slice->first_row + slice->rows[lane]];

    for (size_t level = 0; level < height; level++) {
      size_t step = 0;

      for (; step < slice->lengths[lane]; step++) lines[step * height + level].lane[lane] = *values++;
      for (; step < width; step++) lines[step * height + level].lane[lane] = PADDING;
    }
  }
}

PetscErrorCode SortedSlicesFill(const CsrMatrix *csr, Repeats *repeats, PackedMatrix *packed)
{
  const SortedSlice *slices      = packed->slices.items;
  uint32_t          *first_lines = packed->first_lines.items;

  PetscFunctionBegin;
  for (size_t i = 0; i < packed->slices.count; i++) {
    const size_t count = (size_t)slices[i].lengths[0] * slices[i].height;
    ValueLine   *lines;

    PetscCall(ArrayExtend(&packed->lines, count, &lines));
    FillSlice(csr, &slices[i], lines);
    first_lines[packed->diagonal_slice_count + i] = KeepOnce(repeats, &packed->lines, count);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SortedSlicesMultiply(const PackedMatrix *packed, Product product)
{
  if (!packed->slices.count) return;
  const uint32_t    *first_lines = (const uint32_t *)packed->first_lines.items + packed->diagonal_slice_count;
  const SortedSlices slices      = {packed->slices.count, packed->slices.items, packed->indices.items,
                                    first_lines,          packed->lines.items,  packed->lines_before.items};
  ThreadsMultiplySorted(packed->executor, &slices, product);
}
