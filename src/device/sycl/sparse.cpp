/*
  Products and triangular solves in CSR. One thread adds up a row in its stored order, so the bits never vary.
  A solve goes by level sets: the rows of a level need only those of earlier levels.
*/
#include <algorithm>
#include <memory>
#include <numeric>

#include "device/sycl/sycl_backend.h"

enum {
  /* One group takes a run of levels with at most this many rows each, since a barrier costs less than a launch. */
  NARROW_LEVEL = 4 * GROUP_THREADS
};

struct DeviceSparse {
  CsrMatrix                matrix;
  SparseUse                use;
  std::vector<KernelIndex> level_starts; /* in the list of rows */
  Allocator                allocator;
  void                    *schedule; /* on the device: the rows by level, and then level_starts */
};

static Failure Multiply(CsrMatrix matrix, const KernelScalar *x, KernelScalar *y, bool adds)
{
  return SyclLaunchThreads((size_t)matrix.row_count, STREAM_MAIN, [=](size_t row) {
    KernelScalar sum = adds ? y[row] : ScalarOf(0);

    for (KernelIndex entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; entry++)
      sum = sum + matrix.values[entry] * x[matrix.columns[entry]];
    y[row] = sum;
  });
}

struct Substitution {
  CsrMatrix           matrix;
  bool                has_diagonal;
  const KernelIndex  *rows, *level_starts;
  const KernelScalar *x;
  KernelScalar       *y;
};

static void SubstituteRow(const Substitution &task, size_t place)
{
  const CsrMatrix  &matrix = task.matrix;
  const KernelIndex row    = task.rows[place];
  KernelScalar      sum = task.x[row], diagonal = ScalarOf(0);

  for (KernelIndex entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; entry++) {
    if (matrix.columns[entry] == row) diagonal = matrix.values[entry];
    else sum = sum - matrix.values[entry] * task.y[matrix.columns[entry]];
  }
  task.y[row] = task.has_diagonal ? sum / diagonal : sum;
}

static Failure SolveWideLevel(Substitution task, size_t start, size_t end)
{
  return SyclLaunchThreads(end - start, STREAM_MAIN, [=](size_t i) { SubstituteRow(task, start + i); });
}

static Failure SolveNarrowLevels(Substitution task, size_t first, size_t end)
{
  return SyclSubmit(STREAM_MAIN, [&](sycl::handler &handler) {
    handler.parallel_for(sycl::nd_range<1>(GROUP_THREADS, GROUP_THREADS), [=](sycl::nd_item<1> item) {
      for (size_t level = first; level < end; level++) {
        const size_t start = (size_t)task.level_starts[level], stop = (size_t)task.level_starts[level + 1];

        for (size_t place = start + item.get_local_id(0); place < stop; place += GROUP_THREADS)
          SubstituteRow(task, place);
        sycl::group_barrier(item.get_group());
      }
    });
  });
}

static Failure Solve(const DeviceSparse &sparse, const KernelScalar *x, KernelScalar *y)
{
  const KernelIndex *rows = (const KernelIndex *)sparse.schedule, *starts = sparse.level_starts.data();
  const Substitution task = {sparse.matrix, sparse.use == SPARSE_UPPER, rows, rows + sparse.matrix.row_count, x, y};
  const size_t       level_count = sparse.level_starts.size() - 1;
  Failure            failure     = nullptr;

  for (size_t first = 0; !failure && first < level_count;) {
    size_t end = first;

    while (end < level_count && starts[end + 1] - starts[end] <= NARROW_LEVEL) end++;
    failure = end > first ? SolveNarrowLevels(task, first, end)
                          : SolveWideLevel(task, (size_t)starts[first], (size_t)starts[first + 1]);
    first   = std::max(end, first + 1);
  }
  return failure;
}

static Failure CopyAndWait(void *to, const void *from, size_t index_count)
{
  const Failure failure = SyclCopy(to, from, index_count * sizeof(KernelIndex), STREAM_MAIN);

  return failure ? failure : SyclWait(STREAM_MAIN);
}

static Failure FindLevels(const DeviceSparse &sparse, size_t entry_count, std::vector<KernelIndex> &levels)
{
  const KernelIndex        row_count = sparse.matrix.row_count;
  std::vector<KernelIndex> starts((size_t)row_count + 1), columns(entry_count);

  if (const Failure failure = CopyAndWait(starts.data(), sparse.matrix.row_starts, starts.size())) return failure;
  if (const Failure failure = CopyAndWait(columns.data(), sparse.matrix.columns, entry_count)) return failure;
  levels.assign((size_t)row_count, 0);
  for (KernelIndex i = 0; i < row_count; i++) {
    const KernelIndex row = sparse.use == SPARSE_UPPER ? row_count - 1 - i : i;

    for (KernelIndex entry = starts[row]; entry < starts[row + 1]; entry++)
      if (columns[entry] != row) levels[row] = std::max(levels[row], levels[columns[entry]] + 1);
  }
  return nullptr;
}

static Failure Schedule(DeviceSparse &sparse, size_t entry_count)
{
  std::vector<KernelIndex> levels, &starts = sparse.level_starts;

  if (const Failure failure = FindLevels(sparse, entry_count, levels)) return failure;
  starts.assign((size_t)*std::max_element(levels.begin(), levels.end()) + 2, 0);
  for (const KernelIndex level : levels) starts[level + 1]++;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::vector<KernelIndex> schedule(levels.size()), next = starts;
  for (size_t row = 0; row < levels.size(); row++) schedule[next[levels[row]]++] = (KernelIndex)row;
  schedule.insert(schedule.end(), starts.begin(), starts.end());
  const Failure failure =
      sycl_hooks.allocate(schedule.size() * sizeof(KernelIndex), &sparse.allocator, &sparse.schedule);
  return failure ? failure : CopyAndWait(sparse.schedule, schedule.data(), schedule.size());
}

static void Destroy(DeviceSparse *sparse)
{
  if (sparse->schedule) (void)SyclRelease(sparse->allocator, sparse->schedule);
  delete sparse;
}

static Failure Create(const CsrMatrix *matrix, size_t entry_count, SparseUse use, DeviceSparse **created)
{
  return SyclTry([&]() -> Failure {
    std::unique_ptr<DeviceSparse, void (*)(DeviceSparse *)> sparse(
        new DeviceSparse{*matrix, use, {}, ALLOCATOR_PLAIN, nullptr}, Destroy);
    const Failure failure = use == SPARSE_PRODUCT ? nullptr : Schedule(*sparse, entry_count);

    *created = failure ? nullptr : sparse.release();
    return failure;
  });
}

static Failure Apply(DeviceSparse *sparse, const KernelScalar *x, KernelScalar *y, bool adds)
{
  return sparse->use == SPARSE_PRODUCT ? Multiply(sparse->matrix, x, y, adds) : Solve(*sparse, x, y);
}

void SyclAddSparse(Device *device)
{
  device->sparse_create  = Create;
  device->sparse_apply   = Apply;
  device->sparse_destroy = Destroy;
}
