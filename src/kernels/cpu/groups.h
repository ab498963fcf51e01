/* Substitution with groups of rows. Their indices, values and pivots are each read as one stream. */
#pragma once

#include "kernels/cpu/columns.h"

typedef struct {
  const uint16_t *indices;
  const double   *values, *pivots;
  Substitution    task;
  ptrdiff_t       window_ahead;
  Quad            total; /* of the solution, to tell whether it is finite */
} Streams;

enum {
  /* Indices take a quarter of the values' bytes, or less. */
  INDICES_AHEAD = PREFETCH_BYTES / 4 / sizeof(uint16_t)
};

SPECIALISED Quad GatherLanes(const double *x, const uint16_t *indices, size_t place, bool wide)
{
  return QuadGather(x, GroupIndex(indices, place, wide), GroupIndex(indices, place + 1, wide),
                    GroupIndex(indices, place + 2, wide), GroupIndex(indices, place + 3, wide));
}

SPECIALISED void SolveLanesOfGroup(Streams *at, RowGroup group, bool wide)
{
  const double *b      = at->task.b + group.base;
  double       *x      = at->task.x + group.base;
  const size_t  places = (size_t)group.length * GROUP_LANES;
  Quad          sum    = QuadZero();

  /* The rows of a window come in no order that the processor could foresee. */
  __builtin_prefetch(b + GroupIndex(at->indices, 0, wide) + at->window_ahead, 0, 2);
  __builtin_prefetch(x + GroupIndex(at->indices, 2, wide) + at->window_ahead, 1, 2);
  __builtin_prefetch(at->indices + INDICES_AHEAD);
  for (size_t place = 0; place < places; place += GROUP_LANES) {
    PrefetchAhead(at->values + place);
    sum = QuadMultiplyAdd(QuadLoad(at->values + place), GatherLanes(x, at->indices, GROUP_LANES + place, wide), sum);
  }
  const Quad scale  = at->task.scale != 0 ? QuadOf(at->task.scale) : QuadLoad(at->pivots);
  const Quad result = QuadSubtract(QuadMultiply(scale, GatherLanes(b, at->indices, 0, wide)), sum);
#pragma GCC unroll 4
  for (size_t lane = GROUP_LANES; lane-- > 0;) x[GroupIndex(at->indices, lane, wide)] = QuadLane(result, lane);
  at->total = QuadAdd(at->total, result);
  at->indices += (GROUP_LANES + places) << wide;
  at->values += places;
  if (at->task.scale == 0) at->pivots += GROUP_LANES;
}

SPECIALISED void SolveNode(Streams *at, RowGroup group, bool wide, size_t height)
{
  const size_t  row = GroupIndex(at->indices, 0, wide), length = group.length;
  const double *b       = at->task.b + group.base + row;
  double       *x       = at->task.x + group.base;
  Column        sums[2] = {ColumnZero(), ColumnZero()};
  size_t        step    = length % 2;

  __builtin_prefetch(at->indices + INDICES_AHEAD);
  if (at->task.scale == 0) PrefetchAhead(at->pivots);
  const Column right = at->task.scale != 0 ? ColumnMultiplyAdd(b, at->task.scale, ColumnZero(), height)
                                           : BlockTimes(at->pivots, b, height);
  if (step) sums[1] = ColumnMultiplyAdd(at->values, x[GroupIndex(at->indices, 1, wide)], sums[1], height);
  for (; step < length; step += 2) {
    PrefetchAhead(at->values + step * height);
    if (height > QUAD_LANES) PrefetchAhead(at->values + (step + 1) * height);
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++)
      sums[i] = ColumnMultiplyAdd(at->values + (step + i) * height, x[GroupIndex(at->indices, 1 + step + i, wide)],
                                  sums[i], height);
  }
  const Column result = ColumnSubtract(right, ColumnAdd(sums[0], sums[1]));
  ColumnStore(x + row, result, height);
  at->total = QuadAdd(at->total, result.low);
  if (height > QUAD_LANES) at->total = QuadAdd(at->total, result.high);
  at->indices += (1 + length) << wide;
  at->values += length * height;
  if (at->task.scale == 0) at->pivots += height * height;
}

SPECIALISED void SolveGroup(Streams *at, RowGroup group, bool wide)
{
  if (!group.height) SolveLanesOfGroup(at, group, wide);
  else WITH_CONSTANT_HEIGHT(group.height, SolveNode, at, group, wide)
}

static bool SubstituteGroups(const GroupedTriangle *triangle, Substitution task)
{
  const RowGroup *group = triangle->groups, *end = group + triangle->group_count;
  Streams         at = {
              triangle->indices, triangle->values, triangle->pivots, task, triangle->is_upper ? -GROUP_WINDOW : GROUP_WINDOW,
              QuadZero()};

  for (; group < end; group++) {
    if (group->wide) SolveGroup(&at, *group, true);
    else SolveGroup(&at, *group, false);
  }
  return __builtin_isfinite(QuadTotal(at.total));
}

SPECIALISED void SpreadLanes(Streams *at, RowGroup group, bool wide)
{
  double      *x      = at->task.x + group.base;
  const size_t places = (size_t)group.length * GROUP_LANES;

  at->indices -= (GROUP_LANES + places) << wide;
  at->values -= places;
  __builtin_prefetch(x + GroupIndex(at->indices, 0, wide) + at->window_ahead, 1, 2);
  const Quad known = GatherLanes(x, at->indices, 0, wide);
  for (size_t place = 0; place < places; place += GROUP_LANES) {
    __builtin_prefetch((const char *)(at->values + place) - PREFETCH_BYTES);
#pragma GCC unroll 4
    for (size_t lane = 0; lane < GROUP_LANES; lane++) {
      double *target = x + GroupIndex(at->indices, GROUP_LANES + place + lane, wide);

      *target = __builtin_fma(-at->values[place + lane], QuadLane(known, lane), *target);
    }
  }
}

SPECIALISED void SpreadNode(Streams *at, RowGroup group, bool wide, size_t height)
{
  double *x = at->task.x + group.base, negated[MAX_BLOCK_SIZE];

  at->indices -= (1 + (size_t)group.length) << wide;
#pragma GCC unroll 8
  for (size_t i = 0; i < height; i++) negated[i] = -x[GroupIndex(at->indices, 0, wide) + i];
  for (size_t step = group.length; step > 0; step--) {
    double *target = x + GroupIndex(at->indices, step, wide);

    at->values -= height;
    __builtin_prefetch((const char *)at->values - PREFETCH_BYTES);
    *target = ColumnDot(*target, at->values, negated, height);
  }
}

SPECIALISED void SpreadGroup(Streams *at, RowGroup group, bool wide)
{
  __builtin_prefetch(at->indices - INDICES_AHEAD);
  if (!group.height) SpreadLanes(at, group, wide);
  else WITH_CONSTANT_HEIGHT(group.height, SpreadNode, at, group, wide)
}

static void SubstituteGroupsTransposed(const GroupedTriangle *triangle, double x[])
{
  const RowGroup *groups = triangle->groups;
  Streams         at     = {.indices      = triangle->indices + triangle->index_count,
                            .values       = triangle->values + triangle->value_count,
                            .task.x       = x,
                            .window_ahead = triangle->is_upper ? GROUP_WINDOW : -GROUP_WINDOW};

  for (size_t i = triangle->group_count; i-- > 0;) {
    if (groups[i].wide) SpreadGroup(&at, groups[i], true);
    else SpreadGroup(&at, groups[i], false);
  }
}
