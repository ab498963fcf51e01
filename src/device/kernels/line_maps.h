/* The steps before and after a Fourier transform that make a sine or a cosine transform of it. */
#pragma once

#include "device/kernels/body.h"

#define LINE_MAP_KERNELS(PLAIN, GROUP) PLAIN(map_lines, LineMap, MapEntries)

enum {
  MAP_ENTRIES = 4 /* of one thread, which share its divisions */
};

/* An entry of a line, from at most two of another. One whose weight is zero is not read. */
typedef struct {
  uint32_t    sources[2];
  KERNEL_REAL weights[2];
} MapRow;

/* In reals. A line is one of a point's reals, at a place along each of two other axes. */
typedef struct {
  size_t along, across[3];
} LineStrides;

/* Neighbouring threads take a bundle of lines, so that both sides are read and written in runs. */
typedef struct {
  uint32_t           line_count, extents[2], bundle;
  uint32_t           length, threads_of_line;
  const MapRow      *rows;
  const KERNEL_REAL *from;
  KERNEL_REAL       *to;
  LineStrides        from_strides, to_strides;
  KERNEL_REAL        scale;
} LineMap;

BODY size_t LineStart(const LineStrides *strides, uint32_t first, uint32_t second, uint32_t third)
{
  return first * strides->across[0] + second * strides->across[1] + third * strides->across[2];
}

/* The threads are fewer than 2^32. */
BODY void MapEntries(const LineMap *map, size_t thread)
{
  const uint32_t rest = (uint32_t)thread / map->bundle, first_entry = rest % map->threads_of_line;
  const uint32_t line  = rest / map->threads_of_line * map->bundle + (uint32_t)thread % map->bundle;
  const uint32_t point = line / map->extents[0], part = line % map->extents[0];
  const uint32_t second = point % map->extents[1], third = point / map->extents[1];
  KERNEL_REAL    results[MAP_ENTRIES];

  if (line >= map->line_count) return;
  const KERNEL_REAL *from = map->from + LineStart(&map->from_strides, part, second, third);
  KERNEL_REAL       *to   = map->to + LineStart(&map->to_strides, part, second, third);
  UNROLLED
  for (uint32_t i = 0; i < MAP_ENTRIES; i++) {
    const uint32_t entry = first_entry + i * map->threads_of_line;
    const MapRow   row   = LOAD(map->rows, entry < map->length ? entry : first_entry);

    results[i] = 0;
    UNROLLED
    for (int k = 0; k < 2; k++)
      results[i] += row.weights[k] * (row.weights[k] != 0 ? LOAD(from, row.sources[k] * map->from_strides.along) : 0);
  }
  UNROLLED
  for (uint32_t i = 0; i < MAP_ENTRIES; i++) {
    const uint32_t entry = first_entry + i * map->threads_of_line;

    if (entry < map->length) STORE(to, entry * map->to_strides.along, map->scale * results[i]);
  }
}
