/* An operation on vectors goes by segments. A dot adds them up in one order, so the threads do not change it. */
#include "kernels/cpu/threaded.h"

enum {
  MAX_SEGMENTS = 32,
  /* Long enough for the processor's prefetching, and for waking a thread. */
  MIN_SEGMENT_LENGTH = 8192
};

typedef void SegmentFn(const Executor *executor, const void *task, size_t segment, size_t first, size_t count);

static size_t CountSegments(size_t length)
{
  const size_t count = length / MIN_SEGMENT_LENGTH;

  return count < 1 ? 1 : count > MAX_SEGMENTS ? MAX_SEGMENTS : count;
}

typedef struct {
  const Executor *executor;
  SegmentFn      *run;
  const void     *task;
  size_t          length, count, step;
} Segments;

static void RunSegment(const void *context, int segment)
{
  const Segments *all   = context;
  const size_t    index = (size_t)segment, first = index * all->step;

  all->run(all->executor, all->task, index, first, index + 1 < all->count ? all->step : all->length - first);
}

static void Sweep(const Executor *executor, SegmentFn *run, const void *task, size_t length)
{
  const size_t   count = CountSegments(length);
  const Segments all   = {executor, run, task, length, count, length / count / SLICE_LANES * SLICE_LANES};

  if (count > 1 && ExecutorThreads() > 1) ThreadsRun((int)count, RunSegment, &all);
  else
    for (int segment = 0; segment < (int)count; segment++) RunSegment(&all, segment);
}

static void SumSegment(const Executor *executor, const void *task, size_t segment, size_t first, size_t count)
{
  LinearSum sum         = *(const LinearSum *)task;
  bool      nontemporal = IsWorthStreaming(sum.count);

  sum.count = count;
  sum.to += first;
  for (int term = 0; term < sum.term_count; term++) {
    sum.terms[term] += first;
    nontemporal &= sum.terms[term] != sum.to;
  }
  executor->sum(&sum, nontemporal);
}

void SweepSum(const Executor *executor, const LinearSum *sum)
{
  Sweep(executor, SumSegment, sum, sum->count);
}

static void PointwiseSegment(const Executor *executor, const void *task, size_t segment, size_t first, size_t count)
{
  const Pointwise *whole = task;
  const bool nontemporal = IsWorthStreaming(whole->count) && whole->to != whole->left && whole->to != whole->right;

  executor->multiply_pointwise(&(Pointwise){count, whole->to + first, whole->left + first, whole->right + first, false},
                               nontemporal);
}

void SweepPointwise(const Executor *executor, const Pointwise *task)
{
  Sweep(executor, PointwiseSegment, task, task->count);
}

typedef struct {
  const KernelScalar *x, *const *others;
  int           other_count;
  KernelScalar *partial_sums; /* segment by segment */
} DotsTask;

static void DotsSegment(const Executor *executor, const void *task, size_t segment, size_t first, size_t count)
{
  const DotsTask     *dots = task;
  const KernelScalar *others[MAX_DOTS];

  for (int i = 0; i < dots->other_count; i++) others[i] = dots->others[i] + first;
  executor->dots(count, dots->x + first, dots->other_count, others, dots->partial_sums + segment * dots->other_count);
}

void SweepDots(const Executor *executor, size_t count, const KernelScalar *x, int other_count,
               const KernelScalar *const others[], KernelScalar results[])
{
  KernelScalar partial_sums[MAX_SEGMENTS * MAX_DOTS];

  Sweep(executor, DotsSegment, &(DotsTask){x, others, other_count, partial_sums}, count);
  for (int i = 0; i < other_count; i++) {
    results[i] = 0;
    for (size_t segment = 0; segment < CountSegments(count); segment++)
      results[i] += partial_sums[segment * other_count + i];
  }
}

bool SweepIsFinite(const Executor *executor, size_t count, const KernelScalar *x)
{
  KernelScalar squares;

  SweepDots(executor, count, x, 1, &x, &squares);
  return __builtin_isfinite((KERNEL_REAL)squares);
}
