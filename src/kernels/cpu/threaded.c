#include "kernels/cpu/threaded.h"

#include <string.h>

enum {
  /* Waking the threads takes about as long as this many entries, or this many bytes of a copy. */
  ENTRIES_FOR_THREADS = 16 << 10,
  BYTES_FOR_THREADS   = 256 << 10
};

typedef struct {
  size_t first, end;
} Range;

/* The work that comes before an item of a list. It never falls. */
typedef size_t WorkFn(const void *list, size_t item);

static int            thread_count = 1;
static ParallelForFn *run_in_parallel;

void ExecutorSetThreads(int count, ParallelForFn *parallel_for)
{
  thread_count    = count;
  run_in_parallel = parallel_for;
}

int ExecutorThreads(void)
{
  return thread_count;
}

void ThreadsRun(int part_count, PartFn *run, const void *task)
{
  run_in_parallel(thread_count, part_count, run, task);
}

static size_t FirstWithWork(WorkFn *work, const void *list, size_t count, size_t wanted)
{
  size_t low = 0;

  while (low < count) {
    const size_t middle = low + (count - low) / 2;

    if (work(list, middle) < wanted) low = middle + 1;
    else count = middle;
  }
  return low;
}

static Range EvenShare(size_t total, int part)
{
  return (Range){total * (size_t)part / (size_t)thread_count, total * (size_t)(part + 1) / (size_t)thread_count};
}

/* Only items below `count` are asked for their work, so the last one counts as none. */
static Range Share(WorkFn *work, const void *list, size_t count, int part)
{
  const size_t start = work(list, 0);
  const Range  share = EvenShare(work(list, count - 1) - start, part);

  return (Range){FirstWithWork(work, list, count, start + share.first),
                 part + 1 < thread_count ? FirstWithWork(work, list, count, start + share.end) : count};
}

static bool IsWorthSharing(WorkFn *work, const void *list, size_t count)
{
  return thread_count > 1 && count && work(list, count - 1) - work(list, 0) >= ENTRIES_FOR_THREADS;
}

/* What the threads share of a product. Only the members of its format are set. */
typedef struct {
  const Executor       *executor;
  const CsrMatrix      *matrix;
  RowList               rows;
  const DiagonalSlices *diagonal;
  const SortedSlices   *sorted;
  Product               product;
  PanelProduct          panel;
} Task;

typedef struct {
  CsrMatrix matrix;
  RowList   rows;
} CsrRows;

static size_t CsrWork(const void *list, size_t item)
{
  const CsrRows *csr = list;

  return (size_t)csr->matrix.row_starts[csr->rows.rows ? (size_t)csr->rows.rows[item] : item] + item;
}

/* Returns the rows to skip in y. */
static size_t TakeRows(CsrRows *csr, int part)
{
  const Range range = Share(CsrWork, csr, (size_t)csr->rows.count, part);

  csr->rows.count = (KernelIndex)(range.end - range.first);
  if (csr->rows.rows) csr->rows.rows += range.first;
  else csr->matrix.row_starts += range.first;
  return csr->rows.rows ? 0 : range.first;
}

static void MultiplyCsrPart(const void *context, int part)
{
  const Task  *task    = context;
  CsrRows      own     = {*task->matrix, task->rows};
  Product      shifted = task->product;
  const size_t skip    = TakeRows(&own, part);
  JacobiStep   step;

  shifted.y += skip;
  if (shifted.addend) shifted.addend += skip;
  if (shifted.step) {
    step = *shifted.step;
    step.current += skip;
    step.previous += skip;
    step.inverse_diagonal += skip;
    shifted.step = &step;
  }
  task->executor->multiply_csr(&own.matrix, own.rows, shifted);
}

void ThreadsMultiplyCsr(const Executor *executor, const CsrMatrix *matrix, RowList rows, Product product)
{
  if (executor->threads && IsWorthSharing(CsrWork, &(CsrRows){*matrix, rows}, (size_t)rows.count))
    ThreadsRun(thread_count, MultiplyCsrPart, &(Task){executor, matrix, rows, .product = product});
  else executor->multiply_csr(matrix, rows, product);
}

static void MultiplyPanelPart(const void *context, int part)
{
  const Task  *task    = context;
  CsrRows      own     = {*task->matrix, task->rows};
  PanelProduct shifted = task->panel;

  shifted.y += TakeRows(&own, part);
  task->executor->multiply_panel(&own.matrix, own.rows, shifted);
}

void ThreadsMultiplyPanel(const Executor *executor, const CsrMatrix *matrix, RowList rows, PanelProduct product)
{
  if (executor->threads && IsWorthSharing(CsrWork, &(CsrRows){*matrix, rows}, (size_t)rows.count))
    ThreadsRun(thread_count, MultiplyPanelPart, &(Task){executor, matrix, rows, .panel = product});
  else executor->multiply_panel(matrix, rows, product);
}

static size_t RunWork(const void *list, size_t item)
{
  return (size_t)((const DiagonalRun *)list)[item].lines_before * SLICE_LANES;
}

/* The slices of one run whose work starts in the range. */
static void MultiplyPartOfRun(const Executor *executor, DiagonalSlices slices, size_t index, Range work,
                              Product product)
{
  DiagonalRun  run   = slices.runs[index];
  const size_t start = RunWork(slices.runs, index), step = (size_t)run.diagonal_count * SLICE_LANES;
  const size_t first = work.first > start ? (work.first - start + step - 1) / step : 0;
  const size_t end   = (work.end - start + step - 1) / step;

  if (end < run.slice_count) run.slice_count = (uint32_t)end;
  if (first >= run.slice_count) return;
  run.slice_count -= (uint32_t)first;
  run.first_slice += (uint32_t)first;
  run.first_row += (KernelIndex)first * SLICE_LANES;
  slices.runs      = &run;
  slices.run_count = 1;
  executor->multiply_diagonal(&slices, product);
}

static size_t DiagonalWork(const DiagonalSlices *slices)
{
  const DiagonalRun *last = &slices->runs[slices->run_count - 1];

  return RunWork(last, 0) + (size_t)last->slice_count * last->diagonal_count * SLICE_LANES;
}

/* A band matrix is one long run, so the parts may begin and end inside runs. */
static void MultiplyDiagonalPart(const void *context, int part)
{
  const Task           *task   = context;
  const DiagonalSlices *slices = task->diagonal;
  const Range           work   = EvenShare(DiagonalWork(slices), part);
  const size_t          first  = FirstWithWork(RunWork, slices->runs, slices->run_count, work.first);
  const size_t          end    = FirstWithWork(RunWork, slices->runs, slices->run_count, work.end);
  DiagonalSlices        whole  = *slices;

  if (first) MultiplyPartOfRun(task->executor, *slices, first - 1, work, task->product);
  if (end == first) return;
  whole.runs += first;
  whole.run_count = end - first - 1;
  task->executor->multiply_diagonal(&whole, task->product);
  MultiplyPartOfRun(task->executor, *slices, end - 1, work, task->product);
}

void ThreadsMultiplyDiagonal(const Executor *executor, const DiagonalSlices *slices, Product product)
{
  if (executor->threads && thread_count > 1 && DiagonalWork(slices) >= ENTRIES_FOR_THREADS)
    ThreadsRun(thread_count, MultiplyDiagonalPart, &(Task){executor, .diagonal = slices, .product = product});
  else executor->multiply_diagonal(slices, product);
}

static size_t GroupWork(const void *list, size_t item)
{
  return (size_t)((const uint32_t *)list)[item] * SLICE_LANES;
}

static size_t CountGroups(const SortedSlices *slices)
{
  return (slices->slice_count + SLICES_IN_GROUP - 1) / SLICES_IN_GROUP;
}

static void MultiplySortedPart(const void *context, int part)
{
  const Task  *task        = context;
  SortedSlices own         = *task->sorted;
  const size_t group_count = CountGroups(&own);
  const Range  groups      = Share(GroupWork, own.lines_before, group_count, part);
  const size_t first       = groups.first * SLICES_IN_GROUP;

  if (groups.first == groups.end) return;
  own.slice_count = (groups.end < group_count ? groups.end * SLICES_IN_GROUP : own.slice_count) - first;
  own.slices += first;
  own.first_lines += first;
  task->executor->multiply_sorted(&own, task->product);
}

void ThreadsMultiplySorted(const Executor *executor, const SortedSlices *slices, Product product)
{
  if (slices->lines_before && IsWorthSharing(GroupWork, slices->lines_before, CountGroups(slices)))
    ThreadsRun(thread_count, MultiplySortedPart, &(Task){executor, .sorted = slices, .product = product});
  else executor->multiply_sorted(slices, product);
}

typedef struct {
  char       *to;
  const char *from; /* NULL for zeros */
  size_t      bytes;
} Copy;

static void CopyOrZero(const Copy *copy, Range range)
{
  if (copy->from) memcpy(copy->to + range.first, copy->from + range.first, range.end - range.first);
  else memset(copy->to + range.first, 0, range.end - range.first);
}

static void CopyPart(const void *context, int part)
{
  const Copy *copy = context;

  CopyOrZero(copy, EvenShare(copy->bytes, part));
}

void ThreadsCopy(void *to, const void *from, size_t bytes)
{
  const Copy copy = {to, from, bytes};

  if (thread_count > 1 && bytes >= BYTES_FOR_THREADS) ThreadsRun(thread_count, CopyPart, &copy);
  else if (bytes) CopyOrZero(&copy, (Range){0, bytes});
}
