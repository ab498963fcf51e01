/* Times each operation on a 256^3 grid, in turn with a copy of one vector from device to device. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "device/kernels/harness.h"

enum {
  SIZE    = 256,
  COUNT   = SIZE * SIZE * SIZE,
  ROUNDS  = 7,
  REPEATS = 10
};

typedef enum {
  COPY,
  AXPY,
  POINTWISE,
  DOT,
  GATHER,
  BOX,
  TURN,
  PRODUCT,
  LOWER,
  UPPER,
  FOURIER,
  OPERATIONS
} Operation;

typedef struct {
  KernelScalar  *x, *y, *z;
  KernelIndex   *indices;
  DeviceSparse  *sparse[3];
  DeviceFourier *fourier;
} Operands;

static void Run(Operation operation, const Operands *on)
{
  const size_t plane = (size_t)SIZE * SIZE;
  KernelScalar dot;

  if (operation == COPY) TRY(copy(on->y, on->x, COUNT * sizeof(KernelScalar), STREAM_MAIN));
  if (operation == AXPY) LAUNCH(sum, COUNT, &(LinearSum){COUNT, on->y, 0, 2, {1, 0.5}, {on->y, on->x}});
  if (operation == POINTWISE) LAUNCH(pointwise, COUNT, &(Pointwise){COUNT, on->z, on->x, on->y, false});
  if (operation == DOT) TRY(dots(COUNT, on->x, 1, (const KernelScalar *[]){on->y}, true, &dot));
  if (operation == GATHER) LAUNCH(route, COUNT, &(Routing){COUNT, 1, NULL, NULL, on->indices, on->x, on->y, false});
  if (operation == BOX)
    LAUNCH(copy_box, COUNT,
           &(BoxCopy){COUNT, 3, {SIZE, SIZE, SIZE}, {1, plane, SIZE}, {1, SIZE, plane}, on->x, on->y, 1, false});
  if (operation == TURN)
    LAUNCH(copy_box, COUNT,
           &(BoxCopy){COUNT, 3, {SIZE, SIZE, SIZE}, {plane, 1, SIZE}, {1, SIZE, plane}, on->x, on->y, 1, false});
  if (operation >= PRODUCT && operation <= UPPER)
    TRY(sparse_apply(on->sparse[operation - PRODUCT], on->x, on->y, false));
  if (operation == FOURIER) TRY(fourier_apply(on->fourier, on->x, on->y));
}

static double Seconds(void)
{
  struct timespec now;

  TRY(wait(STREAM_MAIN));
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int Compare(const void *left, const void *right)
{
  return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

void TimeOperations(void)
{
  const char *names[OPERATIONS] = {"copy",
                                   "y += a x",
                                   "pointwise product",
                                   "dot",
                                   "gather",
                                   "box, same fastest axis",
                                   "box, another fastest axis",
                                   "7-point product",
                                   "lower solve",
                                   "upper solve",
                                   "complex transforms"};
  const Twin  indices           = NewTwin(COUNT * sizeof(KernelIndex));
  Operands    on                = {.x       = RandomScalars(COUNT).device,
                                   .y       = RandomScalars(COUNT).device,
                                   .z       = RandomScalars(COUNT).device,
                                   .indices = indices.device};
  double      seconds[OPERATIONS][ROUNDS];

  for (KernelIndex i = 0; i < COUNT; i++) ((KernelIndex *)indices.host)[i] = i ^ SIZE;
  Upload(indices);
  for (SparseUse use = SPARSE_PRODUCT; use <= SPARSE_UPPER; use++) {
    const Cube cube = CreateCube(SIZE, use);

    TRY(sparse_create(&cube.device, cube.entry_count, use, &on.sparse[use]));
  }
  TRY(fourier_create(FOURIER_FORWARD, SIZE, COUNT * sizeof(KernelScalar) / (2 * sizeof(KERNEL_REAL) * SIZE),
                     &on.fourier));
  for (int round = 0; round < ROUNDS; round++) {
    for (Operation operation = COPY; operation < OPERATIONS; operation++) {
      const double started = Seconds();

      for (int i = 0; i < REPEATS; i++) Run(operation, &on);
      seconds[operation][round] = (Seconds() - started) / REPEATS;
    }
  }
  printf("%d^3 scalars, medians of %d %12s %8s\n", SIZE, ROUNDS, "us", "copies");
  for (Operation operation = COPY; operation < OPERATIONS; operation++) {
    qsort(seconds[operation], ROUNDS, sizeof(double), Compare);
    printf("%-30s %9.1f %8.2f\n", names[operation], 1e6 * seconds[operation][ROUNDS / 2],
           seconds[operation][ROUNDS / 2] / seconds[COPY][ROUNDS / 2]);
  }
  for (int i = 0; i < 3; i++) device->sparse_destroy(on.sparse[i]);
  device->fourier_destroy(on.fourier);
  FreeArrays();
}
