/* Usage: kernels LIBRARY [time] */
#include <complex.h>
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/kernels/harness.h"

enum {
  MAX_ARRAYS = 256
};

const Device *device;
Allocator     allocator;
static Twin   arrays[MAX_ARRAYS];
static int    array_count, passed, failed, skipped;

void Require(Failure failure, const char what[])
{
  if (!failure) return;
  (void)fprintf(stderr, "%s: %s\n", what, failure);
  exit(1);
}

void Expect(bool condition, const char what[])
{
  ++*(condition ? &passed : &failed);
  if (!condition) printf("failed: %s, with allocator %d\n", what, (int)allocator);
}

void Skip(const char what[])
{
  skipped++;
  printf("skipped: %s, with allocator %d\n", what, (int)allocator);
}

Twin NewTwin(size_t bytes)
{
  Twin twin = {calloc(1, bytes), NULL, bytes};

  Require(twin.host && array_count < MAX_ARRAYS ? NULL : "no room", "an array");
  TRY(allocate(allocator, bytes, &twin.device));
  Require(twin.device ? NULL : "the device is full", "an array");
  return arrays[array_count++] = twin;
}

void Upload(Twin twin)
{
  TRY(copy(twin.device, twin.host, twin.bytes, STREAM_MAIN));
  TRY(wait(STREAM_MAIN));
}

Twin RandomScalars(size_t count)
{
  static unsigned short seed[3] = {1, 2, 3};
  const Twin            twin    = NewTwin(count * sizeof(KernelScalar));

  for (size_t i = 0; i < twin.bytes / sizeof(KERNEL_REAL); i++)
    ((KERNEL_REAL *)twin.host)[i] = (KERNEL_REAL)(2 * erand48(seed) - 1);
  Upload(twin);
  return twin;
}

void FreeArrays(void)
{
  while (array_count) {
    TRY(release(allocator, arrays[--array_count].device));
    free(arrays[array_count].host);
  }
}

void ExpectSame(Twin twin, double roundings, const char what[])
{
  const double       epsilon  = sizeof(KERNEL_REAL) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
  const size_t       count    = twin.bytes / sizeof(KERNEL_REAL);
  const KERNEL_REAL *expected = twin.host, *got = NewTwin(twin.bytes).host;
  double             largest = 0;
  size_t             wrong   = 0;

  TRY(copy((void *)got, twin.device, twin.bytes, STREAM_MAIN));
  TRY(wait(STREAM_MAIN));
  for (size_t i = 0; i < count; i++) largest = fmax(largest, fabs((double)expected[i]));
  for (size_t i = 0; i < count; i++)
    wrong +=
        isnan(expected[i]) ? !isnan(got[i]) : !(fabs((double)got[i] - expected[i]) <= roundings * epsilon * largest);
  Expect(!wrong, what);
}

Cube CreateCube(KernelIndex size, SparseUse use)
{
  const KernelIndex count = size * size * size, offsets[] = {-size * size, -size, -1, 0, 1, size, size * size};
  Cube              cube   = {.starts  = NewTwin(((size_t)count + 1) * sizeof(KernelIndex)),
                              .columns = NewTwin(7 * (size_t)count * sizeof(KernelIndex)),
                              .values  = RandomScalars(7 * (size_t)count)};
  KernelIndex      *starts = cube.starts.host, *columns = cube.columns.host;

  for (KernelIndex row = 0; row < count; row++) {
    for (int i = use == SPARSE_UPPER ? 3 : 0; i < (use == SPARSE_UNIT_LOWER ? 3 : 7); i++) {
      const KernelIndex stride = offsets[i] < 0 ? -offsets[i] : offsets[i];
      KernelScalar     *value  = (KernelScalar *)cube.values.host + cube.entry_count;

      if (stride && row / stride % size == (i < 3 ? 0 : size - 1)) continue;
      if (use != SPARSE_PRODUCT) *value = stride ? *value / 4 : *value + 3;
      columns[cube.entry_count++] = row + offsets[i];
    }
    starts[row + 1] = (KernelIndex)cube.entry_count;
  }
  Upload(cube.starts);
  Upload(cube.columns);
  Upload(cube.values);
  cube.host   = (CsrMatrix){count, count, starts, columns, cube.values.host};
  cube.device = (CsrMatrix){count, count, cube.starts.device, cube.columns.device, cube.values.device};
  return cube;
}

static Failure Idle(void)
{
  return NULL;
}

static Failure AllocatePlainly(size_t bytes, Allocator *taken, void **memory)
{
  const Failure failure = device->allocate(*taken = ALLOCATOR_PLAIN, bytes ? bytes : 1, memory);

  return failure || *memory ? failure : "the device is full";
}

int main(int argc, char **argv)
{
  DeviceInfo info;
  int        count, chosen;

  Require(argc < 2 ? "kernels LIBRARY [time]" : NULL, "usage");
  void *library = dlopen(argv[1], RTLD_NOW);
  Require(library ? NULL : dlerror(), "loading");
  device = ((DeviceTableFn *)dlsym(library, "NodeAwareDeviceTable"))();
  Require(device->fingerprint == DEVICE_FINGERPRINT ? NULL : "it comes from another build", argv[1]);
  TRY(survey(&count, &chosen));
  Expect(count > 0 && chosen == -1, "a survey before any choice");
  TRY(open(0, (DeviceHooks){Idle, AllocatePlainly, NULL}, &info));
  Expect(device->current() == 0, "the current device");
  printf("%s\n", info.model);
  for (allocator = 0; allocator < ALLOCATOR_COUNT; allocator++) CheckOperations();
  allocator = ALLOCATOR_PLAIN;
  Require(argc > 2 && !device->fourier_create ? "it needs Fourier transforms" : NULL, "timing");
  if (argc > 2) TimeOperations();
  device->close();
  printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
  return failed != 0;
}
