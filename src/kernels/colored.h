/* The layout of a smoother's triangles. The rows are renumbered by color, and scaled to a diagonal of 1. */
#pragma once

#include "kernels/triangles.h"

/*
  GROUP_LANES nodes that are not coupled to each other. A node is `height` rows with the same columns, and its row i has
  the place GROUP_LANES i + lane in the slice. Each step has a column for each lane, and a value for each place.
  The entries within the nodes follow, in the order of substitution. Padding is a zero in the slice's first column.
*/
typedef struct {
  uint32_t lengths[2]; /* the steps of the lower and the upper triangle */
  uint8_t  height;
  bool     wide; /* an index takes two places */
} ColoredSlice;

/* Both triangles list the slices in ascending order. An index counts from its slice's first place. */
typedef struct {
  bool                is_upper;
  size_t              slice_count, place_count, index_count, value_count;
  const ColoredSlice *slices;
  const int16_t      *indices;
  const float        *values;
} ColoredTriangle;

/* y = b + weight c - T x, in the order of substitution. So it solves where x is y. b and c may be NULL for zero. */
typedef struct {
  const KernelScalar *b, *c, *x;
  KernelScalar       *y;
  KERNEL_REAL         weight;
} Relaxation;

static inline ptrdiff_t ColoredIndex(const int16_t indices[], size_t place, bool wide)
{
  int32_t index;

  if (!wide) return indices[place];
  memcpy(&index, indices + 2 * place, sizeof(index));
  return index;
}

static inline size_t ColoredValueCount(size_t length, size_t height)
{
  return GROUP_LANES * (length * height + height * (height - 1) / 2);
}
