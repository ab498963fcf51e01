/* The CUDA device: choosing it, its memory and its streams. */
#include <stdio.h>
#include <string.h>

#include "device/cuda/cuda_backend.h"

/* The main stream is the legacy default one, which orders our work with that of PETSc's own CUDA vectors. */
cudaStream_t       cuda_streams[STREAM_COUNT] = {cudaStreamLegacy};
static cudaEvent_t event;

Failure CudaDescribe(const char call[], const char reason[], int status)
{
  static char text[256];

  (void)snprintf(text, sizeof(text), "%.*s() failed with status %d: %s", (int)strcspn(call, "("), call, status, reason);
  /* Otherwise the next kernel launch would report it again. */
  (void)cudaGetLastError();
  return text;
}

static Failure Open(int node_rank, DeviceInfo *info)
{
  struct cudaDeviceProp properties;
  int                   count, lowest, highest;

  TRY(cudaGetDeviceCount(&count));
  if (!count) return "no CUDA device was found";
  TRY(cudaSetDevice(node_rank % count));
  TRY(cudaGetDeviceProperties(&properties, node_rank % count));
  (void)snprintf(info->model, sizeof(info->model), "%.80s, sm_%d%d", properties.name, properties.major,
                 properties.minor);
  memcpy(info->identity, properties.uuid.bytes, sizeof(info->identity));
  /* Packing should not queue behind the product that it overlaps. */
  TRY(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  TRY(cudaStreamCreateWithPriority(&cuda_streams[STREAM_HALO], cudaStreamNonBlocking, highest));
  TRY(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return NULL;
}

static void Close(void)
{
  (void)cudaDeviceSynchronize();
  CudaCloseBlas();
  CudaCloseSparse();
  (void)cudaEventDestroy(event);
  (void)cudaStreamDestroy(cuda_streams[STREAM_HALO]);
}

static Failure Allocate(Allocator allocator, size_t bytes, void **memory)
{
  if (allocator == ALLOCATOR_PLAIN) TRY(cudaMalloc(memory, bytes));
  if (allocator == ALLOCATOR_STREAM) TRY(cudaMallocAsync(memory, bytes, cuda_streams[STREAM_MAIN]));
  if (allocator == ALLOCATOR_UNIFIED) TRY(cudaMallocManaged(memory, bytes, cudaMemAttachGlobal));
  if (allocator == ALLOCATOR_PINNED) TRY(cudaHostAlloc(memory, bytes, cudaHostAllocMapped));
  return NULL;
}

static Failure Release(Allocator allocator, void *memory)
{
  if (allocator == ALLOCATOR_STREAM) {
    TRY(cudaFreeAsync(memory, cuda_streams[STREAM_MAIN]));
    return NULL;
  }
  /* The other calls may wait by themselves, but do not promise to. */
  TRY(cudaStreamSynchronize(cuda_streams[STREAM_MAIN]));
  if (allocator == ALLOCATOR_PINNED) TRY(cudaFreeHost(memory));
  else TRY(cudaFree(memory));
  return NULL;
}

static bool Pin(void *memory, size_t bytes)
{
  if (!cudaHostRegister(memory, bytes, cudaHostRegisterDefault)) return true;
  (void)cudaGetLastError();
  return false;
}

static void Unpin(void *memory)
{
  (void)cudaHostUnregister(memory);
}

static Failure Copy(void *to, const void *from, size_t bytes, Stream stream)
{
  TRY(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cuda_streams[stream]));
  return NULL;
}

/* A wait takes the event as it is at the call, so one event serves all. */
static Failure Order(Stream earlier, Stream later)
{
  TRY(cudaEventRecord(event, cuda_streams[earlier]));
  TRY(cudaStreamWaitEvent(cuda_streams[later], event, cudaEventWaitDefault));
  return NULL;
}

static Failure Wait(Stream stream)
{
  TRY(cudaStreamSynchronize(cuda_streams[stream]));
  return NULL;
}

const Device *NodeAwareDeviceTable(void)
{
  static Device device = {.fingerprint       = DEVICE_FINGERPRINT,
                          .petsc_memory_type = 1,                         /* PETSC_MEMTYPE_CUDA */
                          .mpi_query         = "MPIX_Query_cuda_support", /* in MPICH and Open MPI */
                          .open              = Open,
                          .close             = Close,
                          .allocate          = Allocate,
                          .release           = Release,
                          .pin               = Pin,
                          .unpin             = Unpin,
                          .copy              = Copy,
                          .order             = Order,
                          .wait              = Wait};

  CudaAddKernels(&device);
  CudaAddBlas(&device);
  CudaAddSparse(&device);
  CudaAddFourier(&device);
  CudaAddLink(&device);
  return &device;
}
