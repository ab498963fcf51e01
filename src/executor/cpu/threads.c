/* Shares each kernel of a host executor among OpenMP threads. A row is one thread's, so the bits stay the same. */
#include <string.h>

#include "executor/executor.h"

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

static int thread_count = 1;

void ExecutorSetThreads(int count)
{
  thread_count = count;
}

int ExecutorThreads(void)
{
  return thread_count;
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

/* Part p goes to thread p each time, which is the one that first touched its memory. */
#define PART_PER_THREAD _Pragma("omp parallel for schedule(static, 1) num_threads(thread_count)")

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

void ThreadsMultiplyCsr(const Executor *executor, const CsrMatrix *matrix, RowList rows, Product product)
{
  if (!executor->threads || !IsWorthSharing(CsrWork, &(CsrRows){*matrix, rows}, (size_t)rows.count)) {
    executor->multiply_csr(matrix, rows, product);
    return;
  }
  PART_PER_THREAD
  for (int part = 0; part < thread_count; part++) {
    CsrRows      own  = {*matrix, rows};
    const size_t skip = TakeRows(&own, part);

    executor->multiply_csr(
        &own.matrix, own.rows,
        (Product){product.x, product.addend ? product.addend + skip : NULL, product.y + skip, product.subtracts});
  }
}

void ThreadsMultiplyPanel(const Executor *executor, const CsrMatrix *matrix, RowList rows, PanelProduct product)
{
  if (!executor->threads || !IsWorthSharing(CsrWork, &(CsrRows){*matrix, rows}, (size_t)rows.count)) {
    executor->multiply_panel(matrix, rows, product);
    return;
  }
  PART_PER_THREAD
  for (int part = 0; part < thread_count; part++) {
    CsrRows      own     = {*matrix, rows};
    PanelProduct shifted = product;

    shifted.y += TakeRows(&own, part);
    executor->multiply_panel(&own.matrix, own.rows, shifted);
  }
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

/* A band matrix is one long run, so the parts may begin and end inside runs. */
void ThreadsMultiplyDiagonal(const Executor *executor, const DiagonalSlices *slices, Product product)
{
  const DiagonalRun *last  = &slices->runs[slices->run_count - 1];
  const size_t       total = RunWork(last, 0) + (size_t)last->slice_count * last->diagonal_count * SLICE_LANES;

  if (!executor->threads || thread_count == 1 || total < ENTRIES_FOR_THREADS) {
    executor->multiply_diagonal(slices, product);
    return;
  }
  PART_PER_THREAD
  for (int part = 0; part < thread_count; part++) {
    const Range    work  = EvenShare(total, part);
    const size_t   first = FirstWithWork(RunWork, slices->runs, slices->run_count, work.first);
    const size_t   end   = FirstWithWork(RunWork, slices->runs, slices->run_count, work.end);
    DiagonalSlices whole = *slices;

    if (first) MultiplyPartOfRun(executor, *slices, first - 1, work, product);
    if (end == first) continue;
    whole.runs += first;
    whole.run_count = end - first - 1;
    executor->multiply_diagonal(&whole, product);
    MultiplyPartOfRun(executor, *slices, end - 1, work, product);
  }
}

static size_t GroupWork(const void *list, size_t item)
{
  return (size_t)((const uint32_t *)list)[item] * SLICE_LANES;
}

void ThreadsMultiplySorted(const Executor *executor, const SortedSlices *slices, Product product)
{
  const size_t group_count = (slices->slice_count + SLICES_IN_GROUP - 1) / SLICES_IN_GROUP;

  if (!slices->lines_before || !IsWorthSharing(GroupWork, slices->lines_before, group_count)) {
    executor->multiply_sorted(slices, product);
    return;
  }
  PART_PER_THREAD
  for (int part = 0; part < thread_count; part++) {
    const Range  groups = Share(GroupWork, slices->lines_before, group_count, part);
    const size_t first  = groups.first * SLICES_IN_GROUP;
    SortedSlices own    = *slices;

    if (groups.first == groups.end) continue;
    own.slice_count = (groups.end < group_count ? groups.end * SLICES_IN_GROUP : slices->slice_count) - first;
    own.slices += first;
    own.first_lines += first;
    executor->multiply_sorted(&own, product);
  }
}

static void CopyOrZero(char to[], const char from[], Range range)
{
  if (from) memcpy(to + range.first, from + range.first, range.end - range.first);
  else memset(to + range.first, 0, range.end - range.first);
}

void ThreadsCopy(void *to, const void *from, size_t bytes)
{
  if (thread_count == 1 || bytes < BYTES_FOR_THREADS) {
    if (bytes) CopyOrZero(to, from, (Range){0, bytes});
    return;
  }
  PART_PER_THREAD
  for (int part = 0; part < thread_count; part++) {
    CopyOrZero(to, from, EvenShare(bytes, part));
  }
}

void ThreadsZero(void *memory, size_t bytes)
{
  ThreadsCopy(memory, NULL, bytes);
}
