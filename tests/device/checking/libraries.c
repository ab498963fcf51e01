/* Plain stand-ins for CUDA's libraries. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "device/checking/checking.h"

#define ARRAY(address, count)  Touch(address, (size_t)(count) * sizeof(*(address)), false)
#define RESULT(address, count) Touch(address, (size_t)(count) * sizeof(*(address)), true)

static Failure Dots(size_t count, const KernelScalar *x, int other_count, const KernelScalar *const others[],
                    bool conjugates, KernelScalar results[])
{
  if (!count || other_count > MAX_DOTS) return "dots of a wrong size";
  /* So that there is something to wait for. */
  (void)Order(STREAM_MAIN, STREAM_MAIN);
  (void)WaitAndCount(STREAM_MAIN);
  for (int k = 0; k < other_count; k++) {
    CountLaunch();
    const KernelScalar *values = ARRAY(x, count), *y = ARRAY(others[k], count);

    results[k] = 0;
    for (size_t i = 0; i < count; i++) results[k] += values[i] * (conjugates ? (KernelScalar)conj(y[i]) : y[i]);
  }
  return NULL;
}

/* As the vendor's libraries have. */
typedef struct {
  Allocator allocator;
  void     *memory;
} WorkSpace;

static const Device *table;

struct DeviceSparse {
  CsrMatrix           matrix;
  size_t              entry_count;
  SparseUse           use;
  const KernelScalar *x;
  KernelScalar       *y;
  bool                adds;
  WorkSpace           work;
};

static Failure SparseCreate(const CsrMatrix *matrix, size_t entry_count, SparseUse use, DeviceSparse **sparse)
{
  if (!entry_count || !matrix->row_count || !matrix->column_count) return "an empty matrix";
  if (!(*sparse = malloc(sizeof(**sparse)))) return "out of memory";
  **sparse = (DeviceSparse){.matrix = *matrix, .entry_count = entry_count, .use = use};
  return NULL;
}

static void RunSparse(void *argument)
{
  const DeviceSparse *task = argument;

  CountLaunch();
  if (task->adds) (void)ARRAY(task->y, task->matrix.row_count);
  const KernelIndex  count   = task->matrix.row_count;
  const KernelIndex *starts  = ARRAY(task->matrix.row_starts, count + 1),
                    *columns = ARRAY(task->matrix.columns, task->entry_count);
  const KernelScalar *values = ARRAY(task->matrix.values, task->entry_count),
                     *x      = ARRAY(task->x, task->matrix.column_count);
  KernelScalar *y            = RESULT(task->y, count);

  for (KernelIndex i = 0; i < count; i++) {
    const KernelIndex row = task->use == SPARSE_UNIT_LOWER ? i : count - 1 - i;
    KernelScalar      sum = 0, pivot = 1;

    for (KernelIndex entry = starts[row]; entry < starts[row + 1]; entry++) {
      if (task->use == SPARSE_UPPER && columns[entry] == row) pivot = values[entry];
      else sum += values[entry] * (task->use == SPARSE_PRODUCT ? x : y)[columns[entry]];
    }
    y[row] = task->use != SPARSE_PRODUCT ? (x[row] - sum) / pivot : task->adds ? y[row] + sum : sum;
  }
}

static Failure SparseApply(DeviceSparse *sparse, const KernelScalar *x, KernelScalar *y, bool adds)
{
  if ((uintptr_t)y % 16 || x == y) return "a result that is misaligned, or is the input";
  const Failure failure = sparse->work.memory ? NULL : hooks.allocate(1, &sparse->work.allocator, &sparse->work.memory);
  if (failure) return failure;
  return Enqueue(STREAM_MAIN, RunSparse,
                 &(DeviceSparse){sparse->matrix, sparse->entry_count, sparse->use, x, y, adds, {0}}, sizeof(*sparse));
}

static void SparseDestroy(DeviceSparse *sparse)
{
  if (sparse->work.memory) (void)table->release(sparse->work.allocator, sparse->work.memory);
  free(sparse);
}

struct DeviceFourier {
  FourierKind kind;
  size_t      length, line_count;
  void       *from, *to;
};

static Failure FourierCreate(FourierKind kind, size_t length, size_t line_count, DeviceFourier **fourier)
{
  if (!length || !line_count) return "an empty transform";
  if (!(*fourier = malloc(sizeof(**fourier)))) return "out of memory";
  **fourier = (DeviceFourier){.kind = kind, .length = length, .line_count = line_count};
  return NULL;
}

static double complex Input(const DeviceFourier *task, const KERNEL_REAL line[], size_t i)
{
  if (task->kind == FOURIER_FROM_REAL) return line[i];
  if (task->kind == FOURIER_TO_REAL && i > task->length / 2) return conj(Input(task, line, task->length - i));
  return line[2 * i] + I * line[2 * i + 1];
}

static void RunFourier(void *argument)
{
  const DeviceFourier *task = argument;
  const size_t         n = task->length, half = 2 * (n / 2 + 1);
  const size_t         reals[][2] = {{2 * n, 2 * n}, {2 * n, 2 * n}, {n, half}, {half, n}}, *line = reals[task->kind];
  const double turn = (task->kind == FOURIER_FORWARD || task->kind == FOURIER_FROM_REAL ? -2 : 2) * M_PI / (double)n;

  CountLaunch();
  KERNEL_REAL *from = ARRAY((KERNEL_REAL *)task->from, line[0] * task->line_count),
              *to   = RESULT((KERNEL_REAL *)task->to, line[1] * task->line_count);

  for (size_t done = 0; done < task->line_count; done++, from += line[0]) {
    for (size_t k = 0; k < (task->kind == FOURIER_FROM_REAL ? half / 2 : n); k++) {
      double complex sum = 0;

      for (size_t i = 0; i < n; i++) sum += Input(task, from, i) * cexp(I * turn * (double)(i * k % n));
      /* Modes that should be real and are not spoil the result, as in cuFFT. */
      if (task->kind == FOURIER_TO_REAL) sum += from[1] + (n % 2 ? 0 : from[n + 1]);
      *to++ = (KERNEL_REAL)creal(sum);
      if (task->kind != FOURIER_TO_REAL) *to++ = (KERNEL_REAL)cimag(sum);
    }
    from[0] = NAN;
  }
}

static Failure FourierApply(DeviceFourier *fourier, void *from, void *to)
{
  return Enqueue(STREAM_MAIN, RunFourier,
                 &(DeviceFourier){fourier->kind, fourier->length, fourier->line_count, from, to}, sizeof(*fourier));
}

static void FourierDestroy(DeviceFourier *fourier)
{
  free(fourier);
}

void AddLibraries(Device *device)
{
  table                   = device;
  device->dots            = Dots;
  device->sparse_create   = SparseCreate;
  device->sparse_apply    = SparseApply;
  device->sparse_destroy  = SparseDestroy;
  device->fourier_create  = FourierCreate;
  device->fourier_apply   = FourierApply;
  device->fourier_destroy = FourierDestroy;
}
