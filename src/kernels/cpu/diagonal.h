/* The product with diagonal slices. */
#pragma once

#include "kernels/cpu/finish.h"

enum {
  /* So many independent sums hide a multiply-add's latency. Values that come from memory are better read in order. */
  SLICES_TOGETHER = 4
};

typedef enum {
  FROM_LINES,
  FROM_FIRST_LINES,
  FROM_BANDS
} ValueSource;

SPECIALISED void MultiplySlices(const DiagonalSlices *slices, const DiagonalRun *run, size_t slice, size_t slice_count,
                                ValueSource source, bool has_gaps, Product product)
{
  const Diagonal  *diagonals              = slices->diagonals + run->first_diagonal;
  const size_t     row                    = run->first_row + slice * SLICE_LANES;
  const ValueLine *lines[SLICES_TOGETHER] = {0};
  Line             sums[SLICES_TOGETHER];

#pragma GCC unroll 4
  for (size_t i = 0; i < slice_count; i++) {
    const size_t first = row + i * SLICE_LANES;

    if (source != FROM_BANDS)
      lines[i] = slices->lines + slices->first_lines[run->first_slice + (source == FROM_LINES ? slice + i : 0)];
    sums[i] = !product.subtracts && product.addend ? LineLoad(product.addend + first) : LineOf(0);
    /* The last diagonal is the first to reach each part of x. */
    __builtin_prefetch(product.x + first + diagonals[run->diagonal_count - 1].offset + VECTOR_AHEAD);
    if (!slices->nontemporal) __builtin_prefetch(product.y + first + VECTOR_AHEAD, 1);
  }
  for (size_t step = 0; step < run->diagonal_count; step++) {
    const Diagonal      diagonal = diagonals[step];
    const KernelScalar *x        = product.x + row + diagonal.offset;
    const KernelScalar *band =
        source == FROM_BANDS ? slices->bands + (slices->places[run->first_diagonal + step] + (ptrdiff_t)row) : NULL;

#pragma GCC unroll 4
    for (size_t i = 0; i < slice_count; i++) {
      const KernelScalar *from = source == FROM_BANDS ? band + i * SLICE_LANES : lines[i][step].lane;
      const Line inputs = has_gaps ? LineLoadLanes(x + i * SLICE_LANES, diagonal.lanes) : LineLoad(x + i * SLICE_LANES);
      const Line values = has_gaps && source == FROM_BANDS ? LinePad(LineLoad(from), diagonal.lanes) : LineLoad(from);

      if (source == FROM_LINES) PrefetchAhead(from);
      if (source == FROM_BANDS) __builtin_prefetch(from + BAND_AHEAD);
      sums[i] = LineMultiplyAdd(values, inputs, sums[i]);
    }
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < slice_count; i++) {
    const size_t first = row + i * SLICE_LANES;

    if (product.subtracts)
      sums[i] = LineOfHalves(SubtractSums(product, first, NULL, LineHalf(sums[i], false)),
                             SubtractSums(product, first + QUAD_LANES, NULL, LineHalf(sums[i], true)));
    LinePut(product.y + first, sums[i], slices->nontemporal);
  }
}

SPECIALISED void MultiplyRun(const DiagonalSlices *slices, const DiagonalRun *run, ValueSource source, bool has_gaps,
                             Product product)
{
  size_t slice = 0;

  if (source != FROM_FIRST_LINES) {
    for (; slice < run->slice_count; slice++) MultiplySlices(slices, run, slice, 1, source, has_gaps, product);
    return;
  }
  for (; slice + SLICES_TOGETHER <= run->slice_count; slice += SLICES_TOGETHER)
    MultiplySlices(slices, run, slice, SLICES_TOGETHER, source, has_gaps, product);
  if (run->slice_count & 2) MultiplySlices(slices, run, slice, 2, source, has_gaps, product);
  if (run->slice_count & 1) MultiplySlices(slices, run, run->slice_count - 1, 1, source, has_gaps, product);
}

SPECIALISED void MultiplyRunFrom(const DiagonalSlices *slices, const DiagonalRun *run, ValueSource source,
                                 Product product)
{
  if (run->has_gaps) MultiplyRun(slices, run, source, true, product);
  else MultiplyRun(slices, run, source, false, product);
}

SPECIALISED void MultiplyRuns(const DiagonalSlices *slices, Product product)
{
  /* Vector stores may alias anything; local copies need no reloading after them. */
  DiagonalSlices local = *slices;

  local.nontemporal &= product.addend != product.y && !product.step && CanStream(product.y);
  for (size_t i = 0; i < local.run_count; i++) {
    const DiagonalRun run = local.runs[i];

    if (local.bands) MultiplyRunFrom(&local, &run, FROM_BANDS, product);
    else if (run.is_uniform) MultiplyRunFrom(&local, &run, FROM_FIRST_LINES, product);
    else MultiplyRunFrom(&local, &run, FROM_LINES, product);
  }
  if (local.nontemporal) FinishStreaming();
}

static void MultiplyDiagonal(const DiagonalSlices *slices, Product product)
{
  MultiplyRuns(slices, product);
}
