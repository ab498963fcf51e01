/* The product with sorted slices. */
#pragma once

#include "kernels/cpu/finish.h"

/* The values of x for one half of the lanes. */
SPECIALISED Quad GatherHalf(const KernelScalar *x, const void *indices, size_t place, bool wide)
{
  if (wide) {
    const uint32_t *index = (const uint32_t *)indices + place;
    return QuadGather(x, index[0], index[1], index[2], index[3]);
  }
  const uint16_t *index = (const uint16_t *)indices + place;
  return QuadGather(x, index[0], index[1], index[2], index[3]);
}

SPECIALISED void AddStep(Quad sums[][2], const ValueLine *lines, int height, Quad low, Quad high)
{
#pragma GCC unroll 6
  for (int level = 0; level < height; level++) {
    PrefetchAhead(lines + level);
    sums[level][0] = QuadMultiplyAdd(QuadLoadAligned(lines[level].lane), low, sums[level][0]);
    sums[level][1] = QuadMultiplyAdd(QuadLoadAligned(lines[level].lane + QUAD_LANES), high, sums[level][1]);
  }
}

SPECIALISED void MultiplySortedSlice(const SortedSlice *slice, const void *indices, const ValueLine *lines, int height,
                                     bool wide, Product product)
{
  const KernelScalar *x        = product.x + slice->first_column;
  const size_t        shortest = slice->lengths[SLICE_LANES - 1], longest = slice->lengths[0];
  Quad                sums[MAX_HEIGHT][2];
  size_t              step = 0;

#pragma GCC unroll 6
  for (int level = 0; level < height; level++) {
    sums[level][0] = sums[level][1] = QuadZero();
    if (!product.addend || product.subtracts) continue;
    sums[level][0] = GatherHalf(product.addend + slice->first_row + level, slice->rows, 0, false);
    sums[level][1] = GatherHalf(product.addend + slice->first_row + level, slice->rows, QUAD_LANES, false);
  }
  for (; step < shortest; step++) {
    const size_t place = step * SLICE_LANES;

    AddStep(sums, lines + step * height, height, GatherHalf(x, indices, place, wide),
            GatherHalf(x, indices, place + QUAD_LANES, wide));
  }
  for (; step < longest; step++) {
    const size_t place = step * SLICE_LANES;

    AddStep(sums, lines + step * height, height,
            QuadKeepLonger(GatherHalf(x, indices, place, wide), slice->lengths, step),
            QuadKeepLonger(GatherHalf(x, indices, place + QUAD_LANES, wide), slice->lengths + QUAD_LANES, step));
  }
#pragma GCC unroll 6
  for (int level = 0; level < height; level++) {
    if (product.subtracts) {
      sums[level][0] = SubtractSums(product, slice->first_row + level, slice->rows, sums[level][0]);
      sums[level][1] = SubtractSums(product, slice->first_row + level, slice->rows + QUAD_LANES, sums[level][1]);
    }
    QuadScatter(product.y + slice->first_row + level, slice->rows, sums[level][0]);
    QuadScatter(product.y + slice->first_row + level, slice->rows + QUAD_LANES, sums[level][1]);
  }
}

SPECIALISED void MultiplyByHeight(const SortedSlice *slice, const void *indices, const ValueLine *lines, bool wide,
                                  Product product)
{
  if (slice->height == 1) MultiplySortedSlice(slice, indices, lines, 1, wide, product);
  else if (slice->height == 2) MultiplySortedSlice(slice, indices, lines, 2, wide, product);
  else if (slice->height == 3) MultiplySortedSlice(slice, indices, lines, 3, wide, product);
  else if (slice->height == 4) MultiplySortedSlice(slice, indices, lines, 4, wide, product);
  else if (slice->height == 5) MultiplySortedSlice(slice, indices, lines, 5, wide, product);
  else MultiplySortedSlice(slice, indices, lines, MAX_HEIGHT, wide, product);
}

static void MultiplySorted(const SortedSlices *slices, Product product)
{
  const SortedSlices local = *slices;

  for (size_t i = 0; i < local.slice_count; i++) {
    const SortedSlice *slice   = &local.slices[i];
    const uint16_t    *indices = local.indices + (size_t)slice->first_index * SLICE_LANES;
    const ValueLine   *lines   = local.lines + local.first_lines[i];

    if (slice->wide) MultiplyByHeight(slice, indices, lines, true, product);
    else MultiplyByHeight(slice, indices, lines, false, product);
  }
}
