/* Sums and dot products of arrays on the device. */
#include "base/log.h"
#include "device/device.h"
#include "kernels/executor.h"

enum {
  MAX_PARTS    = 1024,             /* of a dot product: enough groups to fill the largest card */
  PART_ENTRIES = 8 * GROUP_THREADS /* at least, so that a short one is a single launch */
};

/* An event of its own, since only a PETSc with a device has columns for it. */
PetscErrorCode DeviceLogFlops(double flops)
{
  PetscCall(PetscLogEventBegin(nodeaware_events.device_kernel, 0, 0, 0, 0));
  PetscCall(PetscDefined(HAVE_DEVICE) ? PetscLogGpuFlops(flops) : PetscLogFlops(flops));
  return PetscLogEventEnd(nodeaware_events.device_kernel, 0, 0, 0, 0);
}

PetscErrorCode DeviceSum(const LinearSum *sum)
{
  if (!sum->count) return PETSC_SUCCESS;
  DeviceLaunch(sum, sum->count, sum);
  return DeviceLogFlops(LinearSumFlops(sum));
}

PetscErrorCode DeviceAssign(size_t count, PetscScalar to[], const PetscScalar from[], bool adds)
{
  PetscFunctionBegin;
  if (adds && from) PetscCall(DeviceSum(&(LinearSum){count, to, 0, 2, {1, 1}, {to, from}}));
  else if (!adds && !from) PetscCall(DeviceSum(&(LinearSum){.count = count, .to = to}));
  else if (!adds && count && from != to) DeviceCall(copy(to, from, count * sizeof(PetscScalar), STREAM_MAIN));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The results land in the host's memory, so one wait is all that follows. */
static PetscErrorCode DotsInOnePass(DotParts *task, PetscScalar results[])
{
  const size_t count = (size_t)task->other_count;

  PetscFunctionBegin;
  PetscCall(BufferReserve(&device.dot_parts, sizeof(PetscScalar) * MAX_DOTS * MAX_PARTS));
  PetscCall(BufferReservePinned(&device.dot_totals, sizeof(PetscScalar) * MAX_DOTS));
  task->part_count = PetscMin(GroupsFor(task->count, PART_ENTRIES), MAX_PARTS);
  task->parts      = (task->part_count > 1 ? device.dot_parts : device.dot_totals).memory;
  DeviceLaunch(sum_parts, task->part_count * GroupsFor(count, DOTS_IN_GROUP), task);
  if (task->part_count > 1)
    DeviceLaunch(sum_totals, count, &(DotTotals){task->part_count, task->parts, device.dot_totals.memory});
  DeviceCall(wait(STREAM_MAIN));
  memcpy(results, device.dot_totals.memory, count * sizeof(PetscScalar));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceDots(size_t length, const PetscScalar x[], int count, const PetscScalar *const others[],
                          bool conjugates, PetscScalar results[])
{
  DotParts task = {.count = length, .x = x, .other_count = count, .conjugates = conjugates};

  PetscFunctionBegin;
  PetscCall(PetscArraycpy(task.others, others, count));
  if (!length) PetscCall(PetscArrayzero(results, count));
  else if (device.uses[KERNELS_FUSED]) PetscCall(DotsInOnePass(&task, results));
  else DeviceCall(dots(length, x, count, others, conjugates, results));
  PetscCall(DeviceLogFlops(2.0 * count * (double)length));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceTotal(size_t length, const PetscScalar x[], PetscScalar *total)
{
  Buffer ones = {0};

  PetscFunctionBegin;
  if (!device.uses[KERNELS_FUSED]) {
    PetscCall(BufferReserve(&ones, length * sizeof(PetscScalar)));
    PetscCall(DeviceSum(&(LinearSum){.count = length, .to = ones.memory, .constant = 1}));
  }
  PetscCall(DeviceDots(length, x, 1, (const PetscScalar *[]){ones.memory}, false, total));
  PetscCall(BufferFree(&ones));
  PetscFunctionReturn(PETSC_SUCCESS);
}
