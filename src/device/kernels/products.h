/*
  Products with the slices of kernels/formats.h. A thread takes one lane, so a warp takes a few whole slices, and each
  of its loads of values fills whole lines.
*/
#pragma once

#include "device/kernels/body.h"
#include "kernels/vectors.h"

#define PRODUCT_KERNELS(PLAIN, GROUP)                                                                                  \
  PLAIN(finish_rows, RowSums, FinishListedRow)                                                                         \
  PLAIN(multiply_diagonal, DiagonalProduct, MultiplyDiagonalLanes)                                                     \
  PLAIN(multiply_sorted, SortedProduct, MultiplySortedLane)

enum {
  /* Loads are issued this many steps at a time, before the first is needed. More would cost too many registers. */
  STEPS_IN_FLIGHT = 4
};

/* As a Product, with its step by value. An iterate whose factor is zero is not read. */
typedef struct {
  const KernelScalar *x, *addend;
  KernelScalar       *y;
  bool                subtracts, takes_step;
  JacobiStep          step;
} DeviceProduct;

BODY void FinishProductRow(const DeviceProduct *product, size_t row, KernelScalar sum)
{
  const JacobiStep  *step   = &product->step;
  const KernelScalar addend = product->addend ? LOAD(product->addend, row) : ScalarOf(0);
  KernelScalar       result = product->subtracts ? addend - sum : addend + sum;

  if (product->takes_step) {
    const KernelScalar current  = step->of_current != 0 ? LOAD(step->current, row) : ScalarOf(0);
    const KernelScalar previous = step->of_previous != 0 ? LOAD(step->previous, row) : ScalarOf(0);

    result = step->of_current * current + step->of_previous * previous +
             step->weight * (LOAD(step->inverse_diagonal, row) * result);
  }
  STORE(product->y, row, result);
}

/* Rows whose sums are there already, with a thread for each. */
typedef struct {
  DeviceProduct       product;
  const KernelIndex  *rows; /* NULL for 0, 1, 2 */
  const KernelScalar *sums; /* NULL for zeros */
} RowSums;

BODY void FinishListedRow(const RowSums *task, size_t i)
{
  FinishProductRow(&task->product, task->rows ? (size_t)LOAD(task->rows, i) : i,
                   task->sums ? LOAD(task->sums, i) : ScalarOf(0));
}

/* A thread cannot walk the runs, so each slice says what its run would. It is read in one load. */
typedef struct __attribute__((aligned(16))) {
  uint32_t place; /* its first row over SLICE_LANES */
  uint32_t first_diagonal, diagonal_count, first_line;
} DiagonalSlice;

/* There are GROUP_THREADS threads for each `turns` times as many rows. */
typedef struct {
  DeviceProduct        product;
  size_t               slice_count;
  unsigned             turns;
  const DiagonalSlice *slices;
  const Diagonal      *diagonals;
  const KernelScalar  *values; /* the lines, or the bands */
  const ptrdiff_t     *places; /* NULL without bands */
} DiagonalProduct;

BODY void MultiplyDiagonalRow(const DiagonalProduct *task, DiagonalSlice slice, unsigned lane)
{
  const ptrdiff_t row = (ptrdiff_t)slice.place * SLICE_LANES + lane;
  KernelScalar    sum = {0};

  ROLLED
  for (uint32_t first = 0; first < slice.diagonal_count; first += STEPS_IN_FLIGHT) {
    KernelScalar values[STEPS_IN_FLIGHT], x[STEPS_IN_FLIGHT];

    UNROLLED
    for (uint32_t i = 0; i < STEPS_IN_FLIGHT; i++) {
      const uint32_t  step     = first + i < slice.diagonal_count ? first + i : first;
      const Diagonal  diagonal = LOAD(task->diagonals, slice.first_diagonal + step);
      const bool      is_there = step == first + i && diagonal.lanes >> lane & 1;
      const ptrdiff_t place    = task->places ? LOAD(task->places, slice.first_diagonal + step) + row
                                              : (ptrdiff_t)(slice.first_line + step) * SLICE_LANES + lane;

      values[i] = is_there ? LOAD(task->values, place) : ScalarOf(0);
      x[i]      = is_there ? LOAD(task->product.x, row + diagonal.offset) : ScalarOf(0);
    }
    UNROLLED
    for (int i = 0; i < STEPS_IN_FLIGHT; i++) sum = sum + values[i] * x[i];
  }
  FinishProductRow(&task->product, (size_t)row, sum);
}

/* A group's turns are neighbours in the grid, so that they find much of x in its own cache. */
BODY void MultiplyDiagonalLanes(const DiagonalProduct *task, size_t thread)
{
  const size_t stride = GROUP_THREADS / SLICE_LANES;
  size_t       i      = thread / GROUP_THREADS * task->turns * stride + thread % GROUP_THREADS / SLICE_LANES;

  if (i >= task->slice_count) return;
  DiagonalSlice next = LOAD(task->slices, i);
  ROLLED
  for (unsigned turns_left = task->turns; turns_left;) {
    const DiagonalSlice slice = next;

    i += stride;
    turns_left = i < task->slice_count ? turns_left - 1 : 0;
    if (turns_left) next = LOAD(task->slices, i);
    MultiplyDiagonalRow(task, slice, thread % SLICE_LANES);
  }
}

/* There is a thread for each lane of the slices, and then one for each row that is in no slice. */
typedef struct {
  DeviceProduct       product;
  size_t              slice_count;
  const SortedSlice  *slices;
  const uint16_t     *indices;
  const uint32_t     *first_lines;
  const KernelScalar *values;
  const KernelIndex  *rest_rows;
  CsrMatrix           rest; /* those rows alone */
} SortedProduct;

BODY void MultiplyRestRow(const SortedProduct *task, size_t i)
{
  const KernelIndex end = LOAD(task->rest.row_starts, i + 1);
  KernelScalar      sum = {0};

  for (KernelIndex entry = LOAD(task->rest.row_starts, i); entry < end; entry++)
    sum = sum + LOAD(task->rest.values, entry) * LOAD(task->product.x, LOAD(task->rest.columns, entry));
  FinishProductRow(&task->product, (size_t)LOAD(task->rest_rows, i), sum);
}

/* The height is a constant in each call, so that the sums stay in registers. */
BODY void MultiplyLane(const SortedProduct *task, size_t i, unsigned lane, const int height)
{
  const SortedSlice  *slice   = task->slices + i;
  const KernelScalar *x       = task->product.x + LOAD(&slice->first_column, 0);
  const KernelScalar *values  = task->values + (size_t)LOAD(task->first_lines, i) * SLICE_LANES + lane;
  const uint16_t     *indices = task->indices + (size_t)LOAD(&slice->first_index, 0) * SLICE_LANES;
  const bool          wide    = LOAD(&slice->wide, 0);
  const int           length = LOAD(slice->lengths, lane), at_once = (STEPS_IN_FLIGHT + height - 1) / height;
  KernelScalar        sums[MAX_HEIGHT];

  UNROLLED
  for (int level = 0; level < height; level++) sums[level] = ScalarOf(0);
  ROLLED
  for (int first = 0; first < length; first += at_once) {
    UNROLLED
    for (int step = first; step < first + at_once; step++) {
      const int          place    = step * SLICE_LANES + (int)lane;
      const bool         is_there = step < length;
      const uint32_t     index  = !is_there ? 0 : wide ? LOAD((const uint32_t *)indices, place) : LOAD(indices, place);
      const KernelScalar factor = is_there ? LOAD(x, index) : ScalarOf(0);

      UNROLLED
      for (int level = 0; level < height; level++) {
        const int line = step * height + level;

        sums[level] = sums[level] + (is_there ? LOAD(values, (size_t)line * SLICE_LANES) : ScalarOf(0)) * factor;
      }
    }
  }
  const size_t row = (size_t)LOAD(&slice->first_row, 0) + LOAD(slice->rows, lane);
  UNROLLED
  for (int level = 0; level < height; level++) FinishProductRow(&task->product, row + (size_t)level, sums[level]);
}

BODY void MultiplySortedLane(const SortedProduct *task, size_t thread)
{
  const size_t i = thread / SLICE_LANES;

  if (i >= task->slice_count) {
    MultiplyRestRow(task, thread - task->slice_count * SLICE_LANES);
    return;
  }
  const int height = LOAD(&task->slices[i].height, 0);
  UNROLLED
  for (int constant = 1; constant <= MAX_HEIGHT; constant++) {
    if (height == constant) MultiplyLane(task, i, thread % SLICE_LANES, constant);
  }
}
