/* Many dot products in one pass. The order of their additions depends on the length alone. */
#pragma once

#include "device/kernels/body.h"
#include "kernels/vectors.h"

#define DOT_KERNELS(PLAIN, GROUP)                                                                                      \
  GROUP(sum_parts, DotParts, SumPart, DotSums, DOT_PHASES)                                                             \
  GROUP(sum_totals, DotTotals, SumTotal, DotSums, DOT_PHASES)

enum {
  DOTS_IN_GROUP  = 8,
  DOT_PHASES     = 3,
  SUMS_IN_ROW    = GROUP_THREADS / DOTS_IN_GROUP, /* after the second phase */
  LONE_DOT_LOADS = 4                              /* that a thread has in flight where no other dot product helps */
};

typedef struct {
  KernelScalar sums[DOTS_IN_GROUP][GROUP_THREADS];
} DotSums;

/* Each part of x has a group for each DOTS_IN_GROUP others. Those run side by side, and so share it in cache. */
typedef struct {
  size_t              count, part_count;
  const KernelScalar *x;
  int                 other_count;
  bool                conjugates;
  KernelScalar       *parts;            /* those of one dot product lie together */
  const KernelScalar *others[MAX_DOTS]; /* NULL stands for ones */
} DotParts;

/* There is a group for each dot product. */
typedef struct {
  size_t              part_count;
  const KernelScalar *parts;
  KernelScalar       *totals;
} DotTotals;

/* The phases after the first. Thread k of the last writes the kth result. */
BODY void SumOverGroup(DotSums *shared, unsigned thread, int phase, unsigned count, KernelScalar *results,
                       size_t stride)
{
  KernelScalar sum = {0};

  if (phase == 1 && thread / SUMS_IN_ROW < count) {
    KernelScalar *sums = shared->sums[thread / SUMS_IN_ROW] + thread % SUMS_IN_ROW;

    for (int i = 0; i < GROUP_THREADS; i += SUMS_IN_ROW) sum = sum + sums[i];
    *sums = sum;
  } else if (phase == 2 && thread < count) {
    for (int i = 0; i < SUMS_IN_ROW; i++) sum = sum + shared->sums[thread][i];
    STORE(results, thread * stride, sum);
  }
}

BODY KernelScalar LoadOther(const DotParts *task, unsigned other, size_t i)
{
  const KernelScalar value = task->others[other] ? LOAD(task->others[other], i) : ScalarOf(1);

  return task->conjugates ? Conjugate(value) : value;
}

BODY KernelScalar SumLoneDot(const DotParts *task, unsigned other, size_t start, size_t stride)
{
  KernelScalar sum = {0};

  for (size_t first = start; first < task->count; first += LONE_DOT_LOADS * stride) {
    KernelScalar x[LONE_DOT_LOADS], y[LONE_DOT_LOADS];

    UNROLLED
    for (size_t k = 0; k < LONE_DOT_LOADS; k++) {
      const size_t i = first + k * stride;

      x[k] = i < task->count ? LOAD(task->x, i) : ScalarOf(0);
      y[k] = i < task->count ? LoadOther(task, other, i) : ScalarOf(0);
    }
    UNROLLED
    for (int k = 0; k < LONE_DOT_LOADS; k++) sum = sum + x[k] * y[k];
  }
  return sum;
}

BODY void SumPart(const DotParts *task, DotSums *shared, size_t group, unsigned thread, int phase)
{
  const unsigned batches = ((unsigned)task->other_count + DOTS_IN_GROUP - 1) / DOTS_IN_GROUP;
  const unsigned part = (unsigned)group / batches, first = (unsigned)group % batches * DOTS_IN_GROUP;
  const unsigned left  = (unsigned)task->other_count - first,
                 count = left < DOTS_IN_GROUP ? left : (unsigned)DOTS_IN_GROUP;
  const size_t start = (size_t)part * GROUP_THREADS + thread, stride = task->part_count * GROUP_THREADS;
  KernelScalar sums[DOTS_IN_GROUP];

  if (phase)
    SumOverGroup(shared, thread, phase, count, task->parts + first * task->part_count + part, task->part_count);
  else if (count == 1) shared->sums[0][thread] = SumLoneDot(task, first, start, stride);
  if (phase || count == 1) return;
  UNROLLED
  for (int k = 0; k < DOTS_IN_GROUP; k++) sums[k] = ScalarOf(0);
  for (size_t i = start; i < task->count; i += stride) {
    const KernelScalar x = LOAD(task->x, i);

    UNROLLED
    for (unsigned k = 0; k < DOTS_IN_GROUP; k++) {
      sums[k] = sums[k] + x * (k < count ? LoadOther(task, first + k, i) : ScalarOf(0));
    }
  }
  UNROLLED
  for (int k = 0; k < DOTS_IN_GROUP; k++) shared->sums[k][thread] = sums[k];
}

BODY void SumTotal(const DotTotals *task, DotSums *shared, size_t group, unsigned thread, int phase)
{
  KernelScalar sum = {0};

  if (phase) {
    SumOverGroup(shared, thread, phase, 1, task->totals + group, 1);
    return;
  }
  for (size_t i = thread; i < task->part_count; i += GROUP_THREADS)
    sum = sum + LOAD(task->parts, group * task->part_count + i);
  shared->sums[0][thread] = sum;
}
