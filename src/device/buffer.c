/* The device's buffers, and every copy between it and the host. */
#include "base/collective.h"
#include "base/log.h"
#include "device/device.h"

PetscErrorCode DeviceCheckShortage(MPI_Comm comm, bool on_any_rank)
{
  PetscFunctionBegin;
  if (!on_any_rank || !CommHasAllRanks(comm)) PetscFunctionReturn(PETSC_SUCCESS);
  device.ran_short = false;
  SETERRQ(comm, PETSC_ERR_MEM,
          "A rank's device is out of memory. Use more devices, fewer ranks on each, or -nodeaware_allocator unified");
}

static PetscErrorCode Spill(Buffer *buffer, size_t bytes)
{
  PetscFunctionBegin;
  PetscCall(DeviceCheckShortage(PETSC_COMM_SELF, true));
  if (!device.ran_short)
    (void)fprintf(stderr, "nodeaware: the device of rank %d has no room for %zu more bytes.\n", PetscGlobalRank, bytes);
  device.ran_short = true;
  PetscCall(BufferReservePinned(buffer, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BufferReserveFrom(Buffer *buffer, size_t bytes, Allocator allocator)
{
  PetscFunctionBegin;
  if (buffer->memory && bytes <= buffer->bytes) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(BufferFree(buffer));
  bytes = PetscMax(bytes, sizeof(PetscScalar));
  DeviceCall(allocate(allocator, bytes, &buffer->memory));
  if (!buffer->memory && allocator != ALLOCATOR_PINNED) PetscFunctionReturn(Spill(buffer, bytes));
  PetscCheck(buffer->memory, PETSC_COMM_SELF, PETSC_ERR_MEM, "The host cannot pin %zu more bytes", bytes);
  buffer->bytes     = bytes;
  buffer->allocator = allocator;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BufferReserve(Buffer *buffer, size_t bytes)
{
  return BufferReserveFrom(buffer, bytes, device.allocator);
}

PetscErrorCode BufferReservePinned(Buffer *buffer, size_t bytes)
{
  return BufferReserveFrom(buffer, bytes, ALLOCATOR_PINNED);
}

PetscErrorCode BufferUpload(Buffer *buffer, const void *host, size_t bytes)
{
  PetscCall(BufferReserve(buffer, bytes));
  return DeviceUpload(buffer->memory, host, bytes);
}

/* PETSc may destroy its own objects after the device has closed. */
PetscErrorCode BufferFree(Buffer *buffer)
{
  PetscFunctionBegin;
  if (buffer->memory && device.calls) DeviceCall(release(buffer->allocator, buffer->memory));
  *buffer = (Buffer){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Transfer(PetscLogEvent event, void *to, const void *from, size_t bytes, Stream stream, bool waits)
{
  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));
  /* A copy with pageable memory may block, and MPI would stand still meanwhile. */
  if (waits) DeviceCall(wait(stream));
  DeviceCall(copy(to, from, bytes, stream));
  if (waits) DeviceCall(wait(stream));
  if (event == nodeaware_events.upload) PetscCall(PetscLogCpuToGpu((double)bytes));
  if (event == nodeaware_events.download) PetscCall(PetscLogGpuToCpu((double)bytes));
  PetscCall(PetscLogEventEnd(event, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceUpload(void *to, const void *host, size_t bytes)
{
  device.uploaded += (int64_t)bytes;
  return bytes ? Transfer(nodeaware_events.upload, to, host, bytes, STREAM_MAIN, true) : PETSC_SUCCESS;
}

PetscErrorCode DeviceDownload(void *host, const void *from, size_t bytes)
{
  device.downloaded += (int64_t)bytes;
  return bytes ? Transfer(nodeaware_events.download, host, from, bytes, STREAM_MAIN, true) : PETSC_SUCCESS;
}

PetscErrorCode DeviceStage(void *to, const void *from, size_t bytes, Stream stream, bool waits)
{
  device.staged += (int64_t)bytes;
  return bytes ? Transfer(nodeaware_events.stage, to, from, bytes, stream, waits) : PETSC_SUCCESS;
}
