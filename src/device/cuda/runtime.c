/* The CUDA or HIP device: choosing it, its memory and its streams. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "device/cuda/cuda_backend.h"

/* The main stream is the legacy default one, which orders our work with a program's own on any blocking stream. */
cudaStream_t       cuda_streams[STREAM_COUNT] = {cudaStreamLegacy};
static cudaEvent_t event;
static DeviceHooks hooks;

Failure CudaDescribe(const char call[], const char reason[], int status)
{
  static char text[256];

  (void)snprintf(text, sizeof(text), "%.*s() failed with status %d: %s", (int)strcspn(call, "("), call, status, reason);
  /* Otherwise the next kernel launch would report it again. */
  (void)cudaGetLastError();
  return text;
}

#ifdef NODEAWARE_HIP
/* HIP cannot tell a choice of device 0 from none. */
static bool HasChosenFirst(int count)
{
  return false;
}

static Failure Identify(int number, const struct cudaDeviceProp *properties, DeviceInfo *info)
{
  hipUUID uuid;

  TRY(hipDeviceGetUuid(&uuid, number));
  (void)snprintf(info->model, sizeof(info->model), "%.60s, %.32s", properties->name, properties->gcnArchName);
  memcpy(info->identity, uuid.bytes, sizeof(info->identity));
  return NULL;
}
#else
/* The runtime cannot tell a choice of device 0 from none, but the driver can. An MPI that reads devices may have
   started on all of them, which is no choice either. */
static bool HasChosenFirst(int count)
{
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);

  if (!driver) return false;
  int (*const get_state)(int, unsigned *, int *) =
      (int (*)(int, unsigned *, int *))dlsym(driver, "cuDevicePrimaryCtxGetState");
  bool only_first = get_state;
  for (int number = 0, is_active; only_first && number < count; number++)
    only_first = !get_state(number, &(unsigned){0}, &is_active) && !is_active == (number > 0);
  (void)dlclose(driver);
  return only_first;
}

static Failure Identify(int number, const struct cudaDeviceProp *properties, DeviceInfo *info)
{
  (void)snprintf(info->model, sizeof(info->model), "%.80s, sm_%d%d", properties->name, properties->major,
                 properties->minor);
  memcpy(info->identity, properties->uuid.bytes, sizeof(info->identity));
  return NULL;
}
#endif

static int Current(void)
{
  int number;

  return cudaGetDevice(&number) ? -1 : number;
}

static Failure Survey(int *count, int *chosen)
{
  TRY(cudaGetDeviceCount(count));
  if (!*count) return "no " PLATFORM " device was found";
  const bool has_chosen_first = HasChosenFirst(*count);
  *chosen                     = Current() > 0 || has_chosen_first ? Current() : -1;
  return NULL;
}

static Failure Open(int number, DeviceHooks given, DeviceInfo *info)
{
  struct cudaDeviceProp properties;
  int                   lowest, highest;

  hooks = given;
  TRY(cudaSetDevice(number));
  TRY(cudaGetDeviceProperties(&properties, number));
  info->shares_unified = properties.concurrentManagedAccess;
  Failure failure      = Identify(number, &properties, info);
  if (failure) return failure;
  /* Packing should not queue behind the product that it overlaps. */
  TRY(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  TRY(cudaStreamCreateWithPriority(&cuda_streams[STREAM_HALO], cudaStreamNonBlocking, highest));
  TRY(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  failure = CudaOpenBlas();
  return failure ? failure : CudaOpenSparse();
}

static void Close(void)
{
  (void)cudaDeviceSynchronize();
  CudaCloseBlas();
  CudaCloseSparse();
  (void)cudaEventDestroy(event);
  (void)cudaStreamDestroy(cuda_streams[STREAM_HALO]);
}

Failure CudaWait(Stream stream)
{
  cudaError_t status;

  while ((status = cudaStreamQuery(cuda_streams[stream])) == cudaErrorNotReady) {
    const Failure failure = hooks.while_waiting();

    if (failure) return failure;
  }
  return status ? CudaDescribe(CALL_PREFIX "StreamQuery", cudaGetErrorString(status), (int)status) : NULL;
}

static Failure Allocate(Allocator allocator, size_t bytes, void **memory)
{
  const cudaError_t status = allocator == ALLOCATOR_PLAIN    ? cudaMalloc(memory, bytes)
                             : allocator == ALLOCATOR_STREAM ? cudaMallocAsync(memory, bytes, cuda_streams[STREAM_MAIN])
                             : allocator == ALLOCATOR_UNIFIED ? cudaMallocManaged(memory, bytes, cudaMemAttachGlobal)
                                                              : cudaHostAlloc(memory, bytes, cudaHostAllocMapped);

  if (!status) return NULL;
  *memory               = NULL;
  const Failure failure = CudaDescribe(CALL_PREFIX "Malloc", cudaGetErrorString(status), (int)status);
  return status == cudaErrorMemoryAllocation ? NULL : failure;
}

static Failure Release(Allocator allocator, void *memory)
{
  if (allocator == ALLOCATOR_STREAM) {
    TRY(cudaFreeAsync(memory, cuda_streams[STREAM_MAIN]));
    return NULL;
  }
  /* The other calls may wait for all streams by themselves, but do not promise to. */
  Failure failure = CudaWait(STREAM_MAIN);
  if (!failure) failure = CudaWait(STREAM_HALO);
  if (failure) return failure;
  if (allocator == ALLOCATOR_PINNED) TRY(cudaFreeHost(memory));
  else TRY(cudaFree(memory));
  return NULL;
}

Failure CudaReserve(size_t bytes, CudaWorkSpace *work)
{
  return hooks.allocate(bytes, &work->allocator, &work->memory);
}

void CudaFree(CudaWorkSpace *work)
{
  if (work->memory) (void)Release(work->allocator, work->memory);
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
  if (hooks.petsc_stream) cuda_streams[STREAM_PETSC] = *(const cudaStream_t *)hooks.petsc_stream;
  TRY(cudaEventRecord(event, cuda_streams[earlier]));
  TRY(cudaStreamWaitEvent(cuda_streams[later], event, cudaEventWaitDefault));
  return NULL;
}

const Device *NodeAwareDeviceTable(void)
{
  static Device device = {.fingerprint       = DEVICE_FINGERPRINT,
                          .petsc_memory_type = PETSC_MEMORY_TYPE,
                          .petsc_stream      = PETSC_STREAM,
                          .survey            = Survey,
                          .current           = Current,
                          .open              = Open,
                          .close             = Close,
                          .allocate          = Allocate,
                          .release           = Release,
                          .pin               = Pin,
                          .unpin             = Unpin,
                          .copy              = Copy,
                          .order             = Order,
                          .wait              = CudaWait};

  device.mpi_query = MPI_QUERY;
  CudaAddKernels(&device);
  CudaAddBlas(&device);
  CudaAddSparse(&device);
#ifndef NODEAWARE_HIP
  CudaAddFourier(&device);
  CudaAddLink(&device);
  CudaAddNvshmem(&device);
#endif
  return &device;
}
