/* The one device of this process: loading it, its memory, and what -log_view counts of it. */
#pragma once

#include "base/compat.h"

#include "device/backend.h"

/* How data travels between the ranks' devices. */
typedef enum {
  TRANSPORT_STAGED, /* through pinned memory and the host's exchange engine */
  TRANSPORT_GPUMPI,
  TRANSPORT_NCCL,
  TRANSPORT_NVSHMEM
} Transport;

/* The kernels that -nodeaware_device_kernels turns on. */
typedef enum {
  KERNELS_PACKED, /* products with packed copies */
  KERNELS_FUSED,  /* residuals, smoothing steps, long sums and dot products in one pass each */
  KERNELS_LINES,  /* line solves, and sine and cosine transforms */
  KERNELS_TILED,  /* copies of boxes */
  KERNEL_SET_COUNT
} OptionalKernels;

/* Starts as zero. */
typedef struct {
  void     *memory;
  size_t    bytes;
  Allocator allocator;
} Buffer;

typedef struct {
  const Device *calls; /* NULL until it is open */
  char          name[32];
  DeviceInfo    info;
  Allocator     allocator;
  Transport     transport;
  bool          uses[KERNEL_SET_COUNT];
  PetscInt      host_level_entries; /* of a multigrid level that is faster on the host, on its fullest rank */
  int           number;
  bool          ran_short;              /* see DeviceCheckShortage() */
  PetscErrorCode (*watch_links)(void);  /* while a stream is waited for; may be NULL */
  int64_t uploaded, downloaded, staged; /* bytes: of vectors and matrices, and of messages in both directions */
  Buffer  dot_parts, dot_totals;
} OpenDevice;

extern OpenDevice        device;
extern OpenDevice        closed_device; /* its name and counts, for the report */
extern const char *const transport_names[];

static inline PetscErrorCode DeviceCheck(Failure failure)
{
  PetscCheck(!failure, PETSC_COMM_SELF, PETSC_ERR_GPU, "The %s executor: %s", device.name, failure);
  return PETSC_SUCCESS;
}

#define DeviceCall(call) PetscCall(DeviceCheck(device.calls->call))

/* One of our kernels, on the main stream. The count may be zero, and the task is all the remaining arguments. */
#define DeviceLaunch(kernel, count, ...)                                                                               \
  do {                                                                                                                 \
    if ((count) > 0) DeviceCall(kernel(__VA_ARGS__, count, STREAM_MAIN));                                              \
  } while (0)

/* Collective. Opens libnodeaware_NAME.so, or gives the same error on all ranks. It closes in PetscFinalize(). */
PetscErrorCode DeviceOpen(MPI_Comm comm, const char name[]);

/* Gives an error if the program has made another device current since. */
PetscErrorCode DeviceCheckCurrent(void);
/*
  Memory is allocated where the ranks do not meet. So a rank whose device is full goes on in the host's pinned memory,
  and sets `ran_short`. Where they do meet, they pass that on, and all call this for the error.
  It does nothing unless the communicator has all ranks, since the others would go on waiting for these.
*/
PetscErrorCode DeviceCheckShortage(MPI_Comm comm, bool on_any_rank);

static inline bool DeviceSharesMemory(void)
{
  return device.allocator >= ALLOCATOR_UNIFIED;
}

/* These keep a buffer that is large enough. A new one holds nothing yet, and is never NULL. */
PetscErrorCode BufferReserve(Buffer *buffer, size_t bytes);
PetscErrorCode BufferReservePinned(Buffer *buffer, size_t bytes);
PetscErrorCode BufferUpload(Buffer *buffer, const void *host, size_t bytes);
PetscErrorCode BufferReserveFrom(Buffer *buffer, size_t bytes, Allocator allocator);
PetscErrorCode BufferFree(Buffer *buffer);

/* These come after the main stream's work, and wait. */
PetscErrorCode DeviceUpload(void *to, const void *host, size_t bytes);
PetscErrorCode DeviceDownload(void *host, const void *from, size_t bytes);
/* A message's way to or from the host. It is counted apart from the two above. */
PetscErrorCode DeviceStage(void *to, const void *from, size_t bytes, Stream stream, bool waits);

/* arithmetic.c. These take a count of zero, and queue on the main stream.
   The second sets to = from, or to += from; NULL is zero. */
PetscErrorCode DeviceSum(const LinearSum *sum);
PetscErrorCode DeviceAssign(size_t count, PetscScalar to[], const PetscScalar from[], bool adds);
/* These wait. The first takes up to MAX_DOTS others, and the second adds up the entries. */
PetscErrorCode DeviceDots(size_t length, const PetscScalar x[], int count, const PetscScalar *const others[],
                          bool conjugates, PetscScalar results[]);
PetscErrorCode DeviceTotal(size_t length, const PetscScalar x[], PetscScalar *total);
PetscErrorCode DeviceLogFlops(double flops);
