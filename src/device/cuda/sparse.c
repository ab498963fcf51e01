/* Products and triangular solves by cuSPARSE or hipSPARSE. Each matrix has its own descriptors and buffer. */
#ifndef NODEAWARE_HIP
  #include <cusparse.h>
#endif
#include <stdlib.h>

#include "device/cuda/cuda_backend.h"

#define TRY_SPARSE(call) TRY_WITH(cusparseGetErrorString, call)
#define INDEX_TYPE       (sizeof(KernelIndex) == sizeof(int64_t) ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I)
#define PLAIN            CUSPARSE_OPERATION_NON_TRANSPOSE
/* The only one that repeats bit for bit. */
#define PRODUCT_ALGORITHM CUSPARSE_SPMV_CSR_ALG2
#define SOLVE_ALGORITHM   CUSPARSE_SPSV_ALG_DEFAULT

struct DeviceSparse {
  SparseUse            use;
  int64_t              row_count, column_count;
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t x, y; /* made at the first use, with the analysis */
  cusparseSpSVDescr_t  solve;
  CudaWorkSpace        buffer;
};

static cusparseHandle_t handle;
/* Aligned as CUDA's own complex types are. */
static const _Alignas(16) KernelScalar zero = 0, one = 1;

Failure CudaOpenSparse(void)
{
  TRY_SPARSE(cusparseCreate(&handle));
  TRY_SPARSE(cusparseSetStream(handle, cuda_streams[STREAM_MAIN]));
  return NULL;
}

void CudaCloseSparse(void)
{
  if (handle) (void)cusparseDestroy(handle);
  handle = NULL;
}

static Failure Create(const CsrMatrix *matrix, size_t entry_count, SparseUse use, DeviceSparse **result)
{
  cusparseFillMode_t fill     = use == SPARSE_UPPER ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
  cusparseDiagType_t diagonal = use == SPARSE_UPPER ? CUSPARSE_DIAG_TYPE_NON_UNIT : CUSPARSE_DIAG_TYPE_UNIT;
  DeviceSparse      *sparse = *result = calloc(1, sizeof(*sparse));

  if (!sparse) return "the host has no memory left";
  *sparse = (DeviceSparse){.use = use, .row_count = matrix->row_count, .column_count = matrix->column_count};
  TRY_SPARSE(cusparseCreateCsr(&sparse->matrix, matrix->row_count, matrix->column_count, (int64_t)entry_count,
                               (void *)matrix->row_starts, (void *)matrix->columns, (void *)matrix->values, INDEX_TYPE,
                               INDEX_TYPE, CUSPARSE_INDEX_BASE_ZERO, SCALAR_TYPE));
  if (use == SPARSE_PRODUCT) return NULL;
  TRY_SPARSE(cusparseSpMatSetAttribute(sparse->matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof(fill)));
  TRY_SPARSE(cusparseSpMatSetAttribute(sparse->matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof(diagonal)));
  TRY_SPARSE(cusparseSpSV_createDescr(&sparse->solve));
  return NULL;
}

static Failure Analyse(DeviceSparse *sparse, const KernelScalar *x, KernelScalar *y)
{
  Failure failure = CudaWait(STREAM_MAIN);
  size_t  bytes;

  if (failure) return failure;
  TRY_SPARSE(cusparseCreateDnVec(&sparse->x, sparse->column_count, (void *)x, SCALAR_TYPE));
  TRY_SPARSE(cusparseCreateDnVec(&sparse->y, sparse->row_count, y, SCALAR_TYPE));
  if (sparse->use == SPARSE_PRODUCT) {
    TRY_SPARSE(cusparseSpMV_bufferSize(handle, PLAIN, &one, sparse->matrix, sparse->x, &one, sparse->y, SCALAR_TYPE,
                                       PRODUCT_ALGORITHM, &bytes));
    if ((failure = CudaReserve(bytes + 1, &sparse->buffer))) return failure;
    TRY_SPARSE(cusparseSpMV_preprocess(handle, PLAIN, &one, sparse->matrix, sparse->x, &one, sparse->y, SCALAR_TYPE,
                                       PRODUCT_ALGORITHM, sparse->buffer.memory));
  } else {
    TRY_SPARSE(cusparseSpSV_bufferSize(handle, PLAIN, &one, sparse->matrix, sparse->x, sparse->y, SCALAR_TYPE,
                                       SOLVE_ALGORITHM, sparse->solve, &bytes));
    if ((failure = CudaReserve(bytes + 1, &sparse->buffer))) return failure;
    TRY_SPARSE(cusparseSpSV_analysis(handle, PLAIN, &one, sparse->matrix, sparse->x, sparse->y, SCALAR_TYPE,
                                     SOLVE_ALGORITHM, sparse->solve, sparse->buffer.memory));
  }
  return NULL;
}

static Failure Apply(DeviceSparse *sparse, const KernelScalar *x, KernelScalar *y, bool adds)
{
  const Failure failure = sparse->buffer.memory ? NULL : Analyse(sparse, x, y);

  if (failure) return failure;
  TRY_SPARSE(cusparseDnVecSetValues(sparse->x, (void *)x));
  TRY_SPARSE(cusparseDnVecSetValues(sparse->y, y));
  if (sparse->use == SPARSE_PRODUCT)
    TRY_SPARSE(cusparseSpMV(handle, PLAIN, &one, sparse->matrix, sparse->x, adds ? &one : &zero, sparse->y, SCALAR_TYPE,
                            PRODUCT_ALGORITHM, sparse->buffer.memory));
  else
    TRY_SPARSE(cusparseSpSV_solve(handle, PLAIN, &one, sparse->matrix, sparse->x, sparse->y, SCALAR_TYPE,
                                  SOLVE_ALGORITHM, sparse->solve));
  return NULL;
}

static void Destroy(DeviceSparse *sparse)
{
  CudaFree(&sparse->buffer);
  if (sparse->solve) (void)cusparseSpSV_destroyDescr(sparse->solve);
  if (sparse->x) (void)cusparseDestroyDnVec(sparse->x);
  if (sparse->y) (void)cusparseDestroyDnVec(sparse->y);
  if (sparse->matrix) (void)cusparseDestroySpMat(sparse->matrix);
  free(sparse);
}

void CudaAddSparse(Device *device)
{
  device->sparse_create  = Create;
  device->sparse_apply   = Apply;
  device->sparse_destroy = Destroy;
}
