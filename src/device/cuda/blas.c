/* Dot products by cuBLAS. The results gather on the device, so that several cost one wait. */
#include <cublas_v2.h>

#include "device/cuda/cuda_backend.h"

#define TRY_BLAS(call) TRY_WITH(cublasGetStatusString, call)

static cublasHandle_t handle;
static void          *sums;

Failure CudaOpenBlas(void)
{
  TRY(cudaMalloc(&sums, MAX_DOTS * sizeof(KernelScalar)));
  TRY_BLAS(cublasCreate(&handle));
  TRY_BLAS(cublasSetStream(handle, cuda_streams[STREAM_MAIN]));
  TRY_BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  return NULL;
}

void CudaCloseBlas(void)
{
  if (handle) (void)cublasDestroy(handle);
  (void)cudaFree(sums);
  handle = NULL;
  sums   = NULL;
}

static Failure Dots(size_t count, const KernelScalar *x, int other_count, const KernelScalar *const others[],
                    bool conjugates, KernelScalar results[])
{
  for (int i = 0; i < other_count; i++) {
    KernelScalar *sum = (KernelScalar *)sums + i;

    /* cuBLAS conjugates its first vector. */
    if (conjugates)
      TRY_BLAS(cublasDotcEx_64(handle, (int64_t)count, others[i], SCALAR_TYPE, 1, x, SCALAR_TYPE, 1, sum, SCALAR_TYPE,
                               SCALAR_TYPE));
    else
      TRY_BLAS(cublasDotEx_64(handle, (int64_t)count, others[i], SCALAR_TYPE, 1, x, SCALAR_TYPE, 1, sum, SCALAR_TYPE,
                              SCALAR_TYPE));
  }
  const Failure failure = CudaWait(STREAM_MAIN);
  if (failure) return failure;
  TRY(cudaMemcpyAsync(results, sums, (size_t)other_count * sizeof(KernelScalar), cudaMemcpyDeviceToHost,
                      cuda_streams[STREAM_MAIN]));
  return CudaWait(STREAM_MAIN);
}

void CudaAddBlas(Device *device)
{
  device->dots = Dots;
}
