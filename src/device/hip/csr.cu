/* Products and triangular solves with a thread for each row, in the place of cuda/sparse.c without hipSPARSE. */
#include <algorithm>
#include <new>
#include <numeric>
#include <vector>

#include "device/cuda/launch.h"

struct DeviceSparse {
  CsrMatrix matrix;
  SparseUse use;
  /* A triangle's rows, sorted by level. Those of one level need only earlier levels. */
  CudaWorkSpace       rows;
  std::vector<size_t> level_starts;
};

struct RowTask {
  CsrMatrix           matrix;
  const KernelIndex  *rows; /* of one level */
  const KernelScalar *x;
  KernelScalar       *y;
  bool                adds, is_upper;
};

BODY void MultiplyOneRow(const RowTask *task, size_t row)
{
  const CsrMatrix &matrix = task->matrix;
  KernelScalar     sum    = task->adds ? task->y[row] : ScalarOf(0);

  for (KernelIndex entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; entry++)
    sum = sum + matrix.values[entry] * task->x[matrix.columns[entry]];
  task->y[row] = sum;
}

/* The arrays may hold the other triangle too. */
BODY void SolveOneRow(const RowTask *task, size_t thread)
{
  const CsrMatrix  &matrix = task->matrix;
  const KernelIndex row    = task->rows[thread];
  KernelScalar      sum = task->x[row], pivot = ScalarOf(1);

  for (KernelIndex entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; entry++) {
    const KernelIndex column = matrix.columns[entry];

    if (column == row) pivot = matrix.values[entry];
    else if ((column > row) == task->is_upper) sum = sum - matrix.values[entry] * task->y[column];
  }
  task->y[row] = task->is_upper ? sum / pivot : sum;
}

static Failure CopyIndices(void *to, const void *from, size_t count)
{
  TRY(hipMemcpyAsync(to, from, count * sizeof(KernelIndex), hipMemcpyDefault, cuda_streams[STREAM_MAIN]));
  return CudaWait(STREAM_MAIN);
}

static Failure SortByLevel(DeviceSparse *sparse, size_t entry_count)
{
  const size_t             count    = (size_t)sparse->matrix.row_count;
  const bool               is_upper = sparse->use == SPARSE_UPPER;
  std::vector<KernelIndex> starts(count + 1), columns(entry_count), levels(count), rows(count);
  Failure                  failure = CudaWait(STREAM_MAIN);

  if (!failure) failure = CopyIndices(starts.data(), sparse->matrix.row_starts, count + 1);
  if (!failure) failure = CopyIndices(columns.data(), sparse->matrix.columns, entry_count);
  if (failure) return failure;
  for (size_t i = 0; i < count; i++) {
    const size_t row = is_upper ? count - 1 - i : i;

    for (KernelIndex entry = starts[row]; entry < starts[row + 1]; entry++)
      if (is_upper ? (size_t)columns[entry] > row : (size_t)columns[entry] < row)
        levels[row] = std::max<KernelIndex>(levels[row], levels[columns[entry]] + 1);
  }
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.end(), [&](KernelIndex a, KernelIndex b) { return levels[a] < levels[b]; });
  for (size_t i = 0; i <= count; i++)
    if (!i || i == count || levels[rows[i]] != levels[rows[i - 1]]) sparse->level_starts.push_back(i);
  failure = CudaReserve(count * sizeof(KernelIndex), &sparse->rows);
  return failure ? failure : CopyIndices(sparse->rows.memory, rows.data(), count);
}

static Failure Create(const CsrMatrix *matrix, size_t entry_count, SparseUse use, DeviceSparse **sparse)
{
  try {
    *sparse = new DeviceSparse{*matrix, use, {}, {}};
    return use == SPARSE_PRODUCT ? NULL : SortByLevel(*sparse, entry_count);
  } catch (const std::bad_alloc &) {
    return "the host has no memory left";
  }
}

static Failure Apply(DeviceSparse *sparse, const KernelScalar *x, KernelScalar *y, bool adds)
{
  const size_t row_count = (size_t)sparse->matrix.row_count;
  RowTask      task      = {sparse->matrix, NULL, x, y, adds, sparse->use == SPARSE_UPPER};
  Failure      failure   = NULL;

  if (sparse->use == SPARSE_PRODUCT)
    return Launch(Threads<RowTask, MultiplyOneRow>, GroupsFor(row_count, GROUP_THREADS), &task, row_count, STREAM_MAIN);
  for (size_t level = 0; !failure && level + 1 < sparse->level_starts.size(); level++) {
    const size_t first = sparse->level_starts[level], count = sparse->level_starts[level + 1] - first;

    task.rows = static_cast<const KernelIndex *>(sparse->rows.memory) + first;
    failure   = Launch(Threads<RowTask, SolveOneRow>, GroupsFor(count, GROUP_THREADS), &task, count, STREAM_MAIN);
  }
  return failure;
}

static void Destroy(DeviceSparse *sparse)
{
  CudaFree(&sparse->rows);
  delete sparse;
}

Failure CudaOpenSparse(void)
{
  return NULL;
}

void CudaCloseSparse(void)
{
}

void CudaAddSparse(Device *device)
{
  device->sparse_create  = Create;
  device->sparse_apply   = Apply;
  device->sparse_destroy = Destroy;
}
