/* The one device of this process: loading it, its memory, and what -log_view counts of it. */
#pragma once

#include "base/compat.h"

#include "device/backend.h"

/* How data travels between the ranks' devices. */
typedef enum {
  TRANSPORT_STAGED, /* through pinned memory and the host's exchange engine */
  TRANSPORT_GPUMPI,
  TRANSPORT_NCCL
} Transport;

typedef struct {
  const Device *calls; /* NULL until it is open */
  char          name[32];
  DeviceInfo    info;
  Allocator     allocator;
  Transport     transport;
  int64_t       uploaded, downloaded, staged; /* bytes: of vectors and matrices, and of messages in both directions */
} OpenDevice;

extern OpenDevice        device;
extern const char *const transport_names[];

#define DeviceCall(call)                                                                                               \
  do {                                                                                                                 \
    const Failure failure_ = device.calls->call;                                                                       \
    PetscCheck(!failure_, PETSC_COMM_SELF, PETSC_ERR_GPU, "The %s executor: %s", device.name, failure_);               \
  } while (0)

/* Collective. Opens libnodeaware_NAME.so, or gives the same error on all ranks. It closes in PetscFinalize(). */
PetscErrorCode DeviceOpen(MPI_Comm comm, const char name[]);

static inline bool DeviceSharesMemory(void)
{
  return device.allocator >= ALLOCATOR_UNIFIED;
}

/* Starts as zero. */
typedef struct {
  void     *memory;
  size_t    bytes;
  Allocator allocator;
} Buffer;

/* These keep a buffer that is large enough. A new one holds nothing yet, and is never NULL. */
PetscErrorCode BufferReserve(Buffer *buffer, size_t bytes);
PetscErrorCode BufferReservePinned(Buffer *buffer, size_t bytes);
PetscErrorCode BufferUpload(Buffer *buffer, const void *host, size_t bytes);
PetscErrorCode BufferFree(Buffer *buffer);

/* These come after the main stream's work, and wait. */
PetscErrorCode DeviceUpload(void *to, const void *host, size_t bytes);
PetscErrorCode DeviceDownload(void *host, const void *from, size_t bytes);
/* A message's way to or from the host. It is counted apart from the two above. */
PetscErrorCode DeviceStage(void *to, const void *from, size_t bytes, Stream stream, bool waits);

/* These take a count of zero, and queue on the main stream. The second sets to = from, or to += from; NULL is zero. */
PetscErrorCode DeviceSum(const LinearSum *sum);
PetscErrorCode DeviceAssign(size_t count, PetscScalar to[], const PetscScalar from[], bool adds);
PetscErrorCode DeviceLogFlops(double flops);
