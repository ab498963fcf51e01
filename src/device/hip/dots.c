/* Dot products by our own kernels, in the place of cuda/blas.c. */
#include <string.h>

#include "device/cuda/cuda_backend.h"

enum {
  MAX_PARTS    = 1024, /* several groups for each compute unit of the largest card */
  PART_ENTRIES = GROUP_THREADS * LONE_DOT_LOADS
};

static const Device *kernels;
static void         *parts, *totals; /* the host reads the totals in place */

Failure CudaOpenBlas(void)
{
  TRY(hipMalloc(&parts, sizeof(KernelScalar) * MAX_DOTS * MAX_PARTS));
  TRY(hipHostMalloc(&totals, sizeof(KernelScalar) * MAX_DOTS, hipHostMallocMapped | hipHostMallocCoherent));
  return NULL;
}

void CudaCloseBlas(void)
{
  (void)hipFree(parts);
  (void)hipHostFree(totals);
  parts = totals = NULL;
}

static Failure Dots(size_t count, const KernelScalar *x, int other_count, const KernelScalar *const others[],
                    bool conjugates, KernelScalar results[])
{
  const size_t dot_count = (size_t)other_count, wanted = GroupsFor(count, PART_ENTRIES);
  DotParts     task = {count, wanted < MAX_PARTS ? wanted : MAX_PARTS, x, other_count, conjugates, parts, {NULL}};

  memcpy(task.others, others, dot_count * sizeof(*others));
  Failure failure = kernels->sum_parts(&task, task.part_count * GroupsFor(dot_count, DOTS_IN_GROUP), STREAM_MAIN);
  if (!failure) failure = kernels->sum_totals(&(DotTotals){task.part_count, parts, totals}, dot_count, STREAM_MAIN);
  if (!failure) failure = CudaWait(STREAM_MAIN);
  if (!failure) memcpy(results, totals, dot_count * sizeof(*results));
  return failure;
}

void CudaAddBlas(Device *device)
{
  kernels      = device;
  device->dots = Dots;
}
