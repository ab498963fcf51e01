/* What the files of the CUDA library share. Only .cu files need nvcc. The HIP library is built from them too. */
#pragma once

#ifdef NODEAWARE_HIP
  #include "device/hip/names.h"
#else
  #include <cuda_runtime_api.h>

  #if CUDART_VERSION < 12040
    #error "nodeaware needs CUDA 12.4 or later; build with CUDA=no to leave it out"
  #endif

  #define PLATFORM          "CUDA"
  #define CALL_PREFIX       "cuda"
  #define PETSC_MEMORY_TYPE 1 /* PETSC_MEMTYPE_CUDA */
  #define PETSC_STREAM      "PetscDefaultCudaStream"
  #define MPI_QUERY         "MPIX_Query_cuda_support" /* in MPICH and Open MPI */
#endif

#ifdef __cplusplus
  #include "kernels/formats.h"
extern "C" {
#endif

#include "device/backend.h"

#if defined(NODEAWARE_COMPLEX) && defined(NODEAWARE_SINGLE)
  #define SCALAR_TYPE CUDA_C_32F
#elif defined(NODEAWARE_COMPLEX)
  #define SCALAR_TYPE CUDA_C_64F
#elif defined(NODEAWARE_SINGLE)
  #define SCALAR_TYPE CUDA_R_32F
#else
  #define SCALAR_TYPE CUDA_R_64F
#endif

/* Returns from the caller unless the call gives 0, which is success in all of CUDA's libraries. */
#define TRY_WITH(describe, call)                                                                                       \
  do {                                                                                                                 \
    const __typeof__(call) status_ = (call);                                                                           \
    if (status_) return CudaDescribe(#call, describe(status_), (int)status_);                                          \
  } while (0)
#define TRY(call) TRY_WITH(cudaGetErrorString, call)

/* runtime.c */
extern cudaStream_t cuda_streams[STREAM_COUNT];
Failure             CudaDescribe(const char call[], const char reason[], int status);
/* In the place of cudaStreamSynchronize(), and before any call that may block. */
Failure CudaWait(Stream stream);

/* Of a library. Starts as zero. */
typedef struct {
  Allocator allocator;
  void     *memory;
} CudaWorkSpace;

Failure CudaReserve(size_t bytes, CudaWorkSpace *work);
void    CudaFree(CudaWorkSpace *work);

/* Each file adds its operations to the table. */
void CudaAddKernels(Device *device);
void CudaAddBlas(Device *device);
void CudaAddSparse(Device *device);
void CudaAddFourier(Device *device);
void CudaAddLink(Device *device);
void CudaAddNvshmem(Device *device);
/* The handles are made at once, while there is room for them. */
Failure CudaOpenBlas(void);
Failure CudaOpenSparse(void);
void    CudaCloseBlas(void);
void    CudaCloseSparse(void);

#ifdef __cplusplus
}
#endif
