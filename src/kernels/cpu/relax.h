/* Products and substitutions with a colored triangle. Its values are single, and all arithmetic is double. */
#pragma once

#include "kernels/cpu/cpu.h"

typedef struct {
  size_t         place;
  const int16_t *indices;
  const float   *values;
} ColoredStreams;

SPECIALISED Quad GatherColumns(const double *x, const int16_t *indices, size_t place, bool wide)
{
  return QuadGather(x, ColoredIndex(indices, place, wide), ColoredIndex(indices, place + 1, wide),
                    ColoredIndex(indices, place + 2, wide), ColoredIndex(indices, place + 3, wide));
}

SPECIALISED void RelaxSlice(ColoredStreams *next, Relaxation task, size_t length, bool is_upper, bool wide,
                            size_t height)
{
  const ptrdiff_t      direction = is_upper ? -1 : 1, ahead = direction * PREFETCH_BYTES / 2;
  const ColoredStreams before = *next;
  Quad                 sums[MAX_BLOCK_SIZE];

  next->place += (size_t)direction * GROUP_LANES * height;
  next->indices += direction * (ptrdiff_t)(GROUP_LANES * length << wide);
  next->values += direction * (ptrdiff_t)ColoredValueCount(length, height);
  const ColoredStreams at     = is_upper ? *next : before;
  const float         *values = at.values;
  const double        *x      = task.x + at.place;

  __builtin_prefetch((const char *)at.indices + ahead / 2);
#pragma GCC unroll 8
  for (size_t i = 0; i < height; i++) {
    const size_t place = at.place + GROUP_LANES * i;

    sums[i] = task.b ? QuadLoad(task.b + place) : QuadZero();
    if (task.c) sums[i] = QuadMultiplyAdd(QuadOf(task.weight), QuadLoad(task.c + place), sums[i]);
  }
  for (size_t step = 0; step < length; step++) {
    const Quad known = GatherColumns(x, at.indices, GROUP_LANES * step, wide);

    __builtin_prefetch((const char *)values + ahead);
#pragma GCC unroll 8
    for (size_t i = 0; i < height; i++, values += GROUP_LANES)
      sums[i] = QuadMultiplySubtract(QuadLoadSingles(values), known, sums[i]);
  }
#pragma GCC unroll 8
  for (size_t turn = 0; turn < height; turn++) {
    const size_t i = is_upper ? height - 1 - turn : turn;

#pragma GCC unroll 8
    for (size_t earlier = 0; earlier < turn; earlier++, values += GROUP_LANES)
      sums[i] = QuadMultiplySubtract(QuadLoadSingles(values),
                                     QuadLoad(x + GROUP_LANES * (is_upper ? height - 1 - earlier : earlier)), sums[i]);
    QuadStore(task.y + at.place + GROUP_LANES * i, sums[i]);
  }
}

SPECIALISED void RelaxSlices(const ColoredTriangle *triangle, Relaxation task, bool is_upper)
{
  const size_t        count  = triangle->slice_count;
  const ColoredSlice *slices = triangle->slices;
  ColoredStreams      next   = {0, triangle->indices, triangle->values};

  if (is_upper)
    next = (ColoredStreams){triangle->place_count, triangle->indices + triangle->index_count,
                            triangle->values + triangle->value_count};
  for (size_t done = 0; done < count; done++) {
    const ColoredSlice slice  = slices[is_upper ? count - 1 - done : done];
    const size_t       length = slice.lengths[is_upper];

    if (slice.height == 1 && !slice.wide) RelaxSlice(&next, task, length, is_upper, false, 1);
    else if (slice.wide) WITH_CONSTANT_HEIGHT(slice.height, RelaxSlice, &next, task, length, is_upper, true)
    else WITH_CONSTANT_HEIGHT(slice.height, RelaxSlice, &next, task, length, is_upper, false)
  }
}

static void Relax(const ColoredTriangle *triangle, Relaxation task)
{
  if (triangle->is_upper) RelaxSlices(triangle, task, true);
  else RelaxSlices(triangle, task, false);
}
