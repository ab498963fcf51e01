/* The symmetric heap, where the build found NVSHMEM. Its host library is enough, so no device code is linked. */
#include <assert.h>
#include <string.h>

#include "device/cuda/cuda_backend.h"

#ifdef NODEAWARE_NVSHMEM
  #include <cuda_bf16.h>
  #include <cuda_fp16.h>

/* NVSHMEM declares calls, unused here, with two types that CUDA defines only for C++. */
typedef __half_raw        half;
typedef __nv_bfloat16_raw __nv_bfloat16; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

  #include <nvshmem_host.h>

  #define TRY_NVSHMEM(call) TRY_WITH(Explain, call)

_Static_assert(sizeof(nvshmemx_uniqueid_t) == LINK_ID_BYTES, "An id travels as this many bytes");

/* NVSHMEM has no call that puts a status into words. */
static const char *Explain(int status)
{
  return "NVSHMEM_DEBUG=INFO tells more";
}

/* Its ranks and its order of allocations would be another's. */
static Failure CheckUnused(void)
{
  return nvshmemx_init_status() == NVSHMEM_STATUS_NOT_INITIALIZED ? NULL : "it has been started before in this process";
}

static Failure MakeId(char id[LINK_ID_BYTES])
{
  nvshmemx_uniqueid_t made    = NVSHMEMX_UNIQUEID_INITIALIZER;
  const Failure       failure = CheckUnused();

  if (failure) return failure;
  TRY_NVSHMEM(nvshmemx_get_uniqueid(&made));
  memcpy(id, &made, sizeof(made));
  return NULL;
}

/* By an id, since NVSHMEM's bootstrap over MPI is built for one kind of MPI. */
static Failure Open(const char id[LINK_ID_BYTES], int rank, int size)
{
  static nvshmemx_uniqueid_t given; /* the attributes keep its address */
  nvshmemx_init_attr_t       attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;

  memcpy(&given, id, sizeof(given));
  TRY_NVSHMEM(nvshmemx_set_attr_uniqueid_args(rank, size, &given, &attributes));
  TRY_NVSHMEM(nvshmemx_hostlib_init_attr(NVSHMEMX_INIT_WITH_UNIQUEID, &attributes));
  return NULL;
}

static void Close(void)
{
  nvshmemx_hostlib_finalize();
}

/* No rank may signal before the zeros have been written on all. */
static void *Allocate(size_t bytes)
{
  void *block = nvshmem_calloc(bytes, 1);

  if (!block) return NULL;
  (void)cudaDeviceSynchronize();
  nvshmem_barrier_all();
  return block;
}

static Failure Put(void *to, const void *from, size_t bytes, SymmetricSignal signal, Stream stream)
{
  nvshmemx_putmem_signal_on_stream(to, from, bytes, signal.word, signal.value, NVSHMEM_SIGNAL_SET, signal.rank,
                                   cuda_streams[stream]);
  TRY(cudaGetLastError());
  return NULL;
}

static Failure Signal(SymmetricSignal signal, Stream stream)
{
  nvshmemx_signal_op_on_stream(signal.word, signal.value, NVSHMEM_SIGNAL_SET, signal.rank, cuda_streams[stream]);
  TRY(cudaGetLastError());
  return NULL;
}

static Failure Await(uint64_t *word, uint64_t least, Stream stream)
{
  nvshmemx_signal_wait_until_on_stream(word, NVSHMEM_CMP_GE, least, cuda_streams[stream]);
  TRY(cudaGetLastError());
  return NULL;
}

void CudaAddNvshmem(Device *device)
{
  device->symmetric_make_id  = MakeId;
  device->symmetric_open     = Open;
  device->symmetric_close    = Close;
  device->symmetric_allocate = Allocate;
  device->symmetric_release  = nvshmem_free;
  device->symmetric_put      = Put;
  device->symmetric_signal   = Signal;
  device->symmetric_await    = Await;
}
#else
void CudaAddNvshmem(Device *device)
{
}
#endif
