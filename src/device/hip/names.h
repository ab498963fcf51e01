/* HIP's names for those of CUDA, so that the files of device/cuda compile for AMD's cards. */
#pragma once

#ifdef __HIP__
  #include <hip/hip_runtime.h>
#else
  #include <hip/hip_runtime_api.h>
#endif

#define PLATFORM          "HIP"
#define CALL_PREFIX       "hip"
#define PETSC_MEMORY_TYPE 3 /* PETSC_MEMTYPE_HIP */
#define PETSC_STREAM      "PetscDefaultHipStream"
#define MPI_QUERY                                                                                                      \
  (dlsym(RTLD_DEFAULT, "MPIX_Query_rocm_support") ? "MPIX_Query_rocm_support"                                          \
                                                  : "MPIX_Query_hip_support") /* Open MPI's, or MPICH's */

#define CUDA_C_32F                       HIP_C_32F
#define CUDA_C_64F                       HIP_C_64F
#define CUDA_R_32F                       HIP_R_32F
#define CUDA_R_64F                       HIP_R_64F
#define cudaDeviceGetStreamPriorityRange hipDeviceGetStreamPriorityRange
#define cudaDeviceProp                   hipDeviceProp_t
#define cudaDeviceSynchronize            hipDeviceSynchronize
#define cudaErrorMemoryAllocation        hipErrorOutOfMemory
#define cudaErrorNotReady                hipErrorNotReady
#define cudaError_t                      hipError_t
#define cudaEventCreateWithFlags         hipEventCreateWithFlags
#define cudaEventDestroy                 hipEventDestroy
#define cudaEventDisableTiming           hipEventDisableTiming
#define cudaEventRecord                  hipEventRecord
#define cudaEventWaitDefault             0
#define cudaEvent_t                      hipEvent_t
#define cudaFree                         hipFree
#define cudaFreeAsync                    hipFreeAsync
#define cudaFreeHost                     hipHostFree
#define cudaGetDevice                    hipGetDevice
#define cudaGetDeviceCount               hipGetDeviceCount
#define cudaGetDeviceProperties          hipGetDeviceProperties
#define cudaGetErrorString               hipGetErrorString
#define cudaGetLastError                 hipGetLastError
#define cudaHostAlloc                    hipHostMalloc
#define cudaHostAllocMapped              hipHostMallocMapped
#define cudaHostRegister                 hipHostRegister
#define cudaHostRegisterDefault          hipHostRegisterDefault
#define cudaHostUnregister               hipHostUnregister
#define cudaLaunchKernel                 hipLaunchKernel
#define cudaMalloc                       hipMalloc
#define cudaMallocAsync                  hipMallocAsync
#define cudaMallocManaged                hipMallocManaged
#define cudaMemAttachGlobal              hipMemAttachGlobal
#define cudaMemcpyAsync                  hipMemcpyAsync
#define cudaMemcpyDefault                hipMemcpyDefault
#define cudaSetDevice                    hipSetDevice
#define cudaStreamCreateWithPriority     hipStreamCreateWithPriority
#define cudaStreamDestroy                hipStreamDestroy
#define cudaStreamLegacy                 NULL /* the null stream is ordered in the same way */
#define cudaStreamNonBlocking            hipStreamNonBlocking
#define cudaStreamQuery                  hipStreamQuery
#define cudaStreamWaitEvent              hipStreamWaitEvent
#define cudaStream_t                     hipStream_t

#if defined(NODEAWARE_HIPSPARSE) && !defined(__HIP__)
  #include <hipsparse/hipsparse.h>

  #define CUSPARSE_DIAG_TYPE_NON_UNIT      HIPSPARSE_DIAG_TYPE_NON_UNIT
  #define CUSPARSE_DIAG_TYPE_UNIT          HIPSPARSE_DIAG_TYPE_UNIT
  #define CUSPARSE_FILL_MODE_LOWER         HIPSPARSE_FILL_MODE_LOWER
  #define CUSPARSE_FILL_MODE_UPPER         HIPSPARSE_FILL_MODE_UPPER
  #define CUSPARSE_INDEX_32I               HIPSPARSE_INDEX_32I
  #define CUSPARSE_INDEX_64I               HIPSPARSE_INDEX_64I
  #define CUSPARSE_INDEX_BASE_ZERO         HIPSPARSE_INDEX_BASE_ZERO
  #define CUSPARSE_OPERATION_NON_TRANSPOSE HIPSPARSE_OPERATION_NON_TRANSPOSE
  #define CUSPARSE_SPMAT_DIAG_TYPE         HIPSPARSE_SPMAT_DIAG_TYPE
  #define CUSPARSE_SPMAT_FILL_MODE         HIPSPARSE_SPMAT_FILL_MODE
  #define CUSPARSE_SPMV_CSR_ALG2           HIPSPARSE_SPMV_CSR_ALG2
  #define CUSPARSE_SPSV_ALG_DEFAULT        HIPSPARSE_SPSV_ALG_DEFAULT
  #define cusparseCreate                   hipsparseCreate
  #define cusparseCreateCsr                hipsparseCreateCsr
  #define cusparseCreateDnVec              hipsparseCreateDnVec
  #define cusparseDestroy                  hipsparseDestroy
  #define cusparseDestroyDnVec             hipsparseDestroyDnVec
  #define cusparseDestroySpMat             hipsparseDestroySpMat
  #define cusparseDiagType_t               hipsparseDiagType_t
  #define cusparseDnVecDescr_t             hipsparseDnVecDescr_t
  #define cusparseDnVecSetValues           hipsparseDnVecSetValues
  #define cusparseFillMode_t               hipsparseFillMode_t
  #define cusparseHandle_t                 hipsparseHandle_t
  #define cusparseSetStream                hipsparseSetStream
  #define cusparseSpMV                     hipsparseSpMV
  #define cusparseSpMV_bufferSize          hipsparseSpMV_bufferSize
  #define cusparseSpMV_preprocess          hipsparseSpMV_preprocess
  #define cusparseSpMatDescr_t             hipsparseSpMatDescr_t
  #define cusparseSpMatSetAttribute        hipsparseSpMatSetAttribute
  #define cusparseSpSVDescr_t              hipsparseSpSVDescr_t
  #define cusparseSpSV_analysis            hipsparseSpSV_analysis
  #define cusparseSpSV_bufferSize          hipsparseSpSV_bufferSize
  #define cusparseSpSV_createDescr         hipsparseSpSV_createDescr
  #define cusparseSpSV_destroyDescr        hipsparseSpSV_destroyDescr

  /* Not every release has words for its results. */
  #define cusparseGetErrorString(status) "see hipsparseStatus_t in hipsparse.h"

  #if hipsparseVersionMajor < 3
    /* These releases take the buffer of the analysis again. */
    #define cusparseSpSV_solve(...) hipsparseSpSV_solve(__VA_ARGS__, sparse->buffer.memory)
  #else
    #define cusparseSpSV_solve hipsparseSpSV_solve
  #endif
#endif
