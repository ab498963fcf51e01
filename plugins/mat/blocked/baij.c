/* The products of BAIJ and SBAIJ, and where our operations enter their tables. */
#include "executor.h"
#include "mat/blocked/blocked.h"

/* PETSc's own functions, for BAIJ and for SBAIJ. */
static struct {
  PetscErrorCode (*preallocate)(Mat, PetscInt, PetscInt, const PetscInt[]);
  SorFn *sor;
} stock[2];
static PetscErrorCode (*end_symmetric_assembly)(Mat, MatAssemblyType);
static PetscErrorCode (*retrieve_values)(Mat), (*restore_array)(Mat, PetscScalar **);

static const Executor *Kernels(void)
{
  return ExecutorCpu(INSTRUCTIONS_AVX2);
}

/* Restoring the values would raise the state. */
PetscErrorCode MatBlockedGetCsr(Mat A, bool is_symmetric, CsrMatrix *csr)
{
  PetscScalar *values;
  PetscBool    done;

  *csr = (CsrMatrix){0};
  PetscUseTypeMethod(A, getrowij, 0, PETSC_FALSE, PETSC_TRUE, &csr->row_count, &csr->row_starts, &csr->columns, &done);
  PetscCall((is_symmetric ? MatSeqSBAIJGetArray : MatSeqBAIJGetArray)(A, &values));
  csr->values = values;
  return PETSC_SUCCESS;
}

PetscErrorCode MatBlockedMultiply(Mat A, bool is_symmetric, Product product)
{
  const int size = (int)PetscAbs(A->rmap->bs);
  CsrMatrix csr;

  PetscFunctionBegin;
  PetscCall(MatBlockedGetCsr(A, is_symmetric, &csr));
  const BlockRows rows = {csr.row_count, size, csr.row_starts, csr.row_starts + 1, csr.columns, csr.values};
  if (is_symmetric) {
    const PetscScalar *start = product.subtracts ? NULL : product.addend;

    if (start != product.y) Kernels()->copy(product.y, start, (size_t)A->rmap->n * sizeof(PetscScalar));
    Kernels()->blocks->add_symmetric(&rows, product.x, product.y);
    if (product.subtracts)
      Kernels()->sum(&(LinearSum){(size_t)A->rmap->n, product.y, 0, 2, {-1, 1}, {product.y, product.addend}}, false);
  } else Kernels()->blocks->multiply(&rows, product);
  PetscCall(PetscLogFlops(2.0 * size * size *
                          (is_symmetric ? PetscMax(2.0 * (double)CsrEntryCount(&csr) - (double)rows.count, 0)
                                        : (double)CsrEntryCount(&csr))));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyVectors(Mat A, bool is_symmetric, Vec x, Vec addend, Vec y)
{
  Product product = {0};

  PetscCall(ProductGetArrays(&host_space, x, addend, y, &product));
  PetscCall(MatBlockedMultiply(A, is_symmetric, product));
  return ProductRestoreArrays(&host_space, x, addend, y, &product);
}

static PetscErrorCode MatMult_BAIJ(Mat A, Vec x, Vec y)
{
  return MultiplyVectors(A, false, x, NULL, y);
}

static PetscErrorCode MatMultAdd_BAIJ(Mat A, Vec x, Vec addend, Vec y)
{
  return MultiplyVectors(A, false, x, addend, y);
}

static PetscErrorCode MatMult_SBAIJ(Mat A, Vec x, Vec y)
{
  return MultiplyVectors(A, true, x, NULL, y);
}

static PetscErrorCode MatMultAdd_SBAIJ(Mat A, Vec x, Vec addend, Vec y)
{
  return MultiplyVectors(A, true, x, addend, y);
}

/* PETSc refuses any other omega. */
static PetscErrorCode MatSOR_BAIJ(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer,
                                  PetscInt inner, Vec x)
{
  if (!MatBlockedExecutor(A) || omega != 1 || outer * inner <= 0 || !SorIsPlain(A, omega, type, shift))
    return stock[0].sor(A, b, omega, type, shift, outer, inner, x);
  return MatBlockedSOR(A, stock[0].sor, b, type, outer * inner, x);
}

/* PETSc refuses larger blocks. */
static PetscErrorCode MatSOR_SBAIJ(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer,
                                   PetscInt inner, Vec x)
{
  if (!MatBlockedExecutor(A) || PetscAbs(A->rmap->bs) > 1 || !(type & SOR_FORWARD && type & SOR_BACKWARD) ||
      outer * inner <= 0 || !SorIsPlain(A, omega, type, shift))
    return stock[1].sor(A, b, omega, type, shift, outer, inner, x);
  return MatSymmetricSOR(A, stock[1].sor, b, omega, type, outer * inner, x);
}

const Executor *MatBlockedExecutor(Mat A)
{
  return A->ops->multadd == MatMultAdd_BAIJ || A->ops->multadd == MatMultAdd_SBAIJ ? Kernels() : NULL;
}

/* PETSc chooses these operations here, over any that the program has set. */
static PetscErrorCode MatSeqBAIJSetPreallocation_NodeAware(Mat A, PetscInt size, PetscInt length,
                                                           const PetscInt lengths[])
{
  SorFn *const earlier = A->ops->sor;

  PetscCall(stock[0].preallocate(A, size, length, lengths));
  if (A->ops->sor != earlier) {
    stock[0].sor = A->ops->sor;
    A->ops->sor  = MatSOR_BAIJ;
  }
  if (PetscAbs(A->rmap->bs) < 2 || PetscAbs(A->rmap->bs) > MAX_BLOCK_SIZE || A->structure_only) return PETSC_SUCCESS;
  A->ops->mult    = MatMult_BAIJ;
  A->ops->multadd = MatMultAdd_BAIJ;
  return PETSC_SUCCESS;
}

static PetscErrorCode MatSeqSBAIJSetPreallocation_NodeAware(Mat A, PetscInt size, PetscInt length,
                                                            const PetscInt lengths[])
{
  PetscCall(stock[1].preallocate(A, size, length, lengths));
  if (PetscAbs(A->rmap->bs) > MAX_BLOCK_SIZE || A->structure_only) return PETSC_SUCCESS;
  A->ops->mult = A->ops->multtranspose = MatMult_SBAIJ;
  A->ops->multadd = A->ops->multtransposeadd = MatMultAdd_SBAIJ;
  return PETSC_SUCCESS;
}

/* For a small matrix PETSc chooses two of them again. */
static PetscErrorCode MatAssemblyEnd_SBAIJ(Mat A, MatAssemblyType type)
{
  const bool multiplies = A->ops->mult == MatMult_SBAIJ, relaxes = A->ops->sor == MatSOR_SBAIJ;

  PetscCall(end_symmetric_assembly(A, type));
  if (multiplies) A->ops->mult = MatMult_SBAIJ;
  if (relaxes) A->ops->sor = MatSOR_SBAIJ;
  return PETSC_SUCCESS;
}

/* Not every version of PETSc raises the state in these two, and SOR's packed copy needs that. */
static PetscErrorCode MatRetrieveValues_SBAIJ(Mat A)
{
  PetscCall(retrieve_values(A));
  return PetscObjectStateIncrease((PetscObject)A);
}

static PetscErrorCode MatSeqSBAIJRestoreArray_NodeAware(Mat A, PetscScalar **array)
{
  PetscCall(restore_array(A, array));
  return PetscObjectStateIncrease((PetscObject)A);
}

static PetscErrorCode UseKernels(Mat A, bool is_symmetric)
{
  const char *name = is_symmetric ? "MatSeqSBAIJSetPreallocation_C" : "MatSeqBAIJSetPreallocation_C";
  bool        tuned;

  PetscFunctionBegin;
  PetscCall(ExecutorTunesVectors(((PetscObject)A)->options, NULL, &tuned));
  if (!tuned || !Kernels()->is_tuned) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectQueryFunction((PetscObject)A, name, &stock[is_symmetric].preallocate));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, name,
                                       is_symmetric ? MatSeqSBAIJSetPreallocation_NodeAware
                                                    : MatSeqBAIJSetPreallocation_NodeAware));
  if (!is_symmetric) PetscFunctionReturn(PETSC_SUCCESS);
  stock[1].sor = A->ops->sor;
  A->ops->sor  = MatSOR_SBAIJ;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatRetrieveValues_C", &retrieve_values));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatRetrieveValues_C", MatRetrieveValues_SBAIJ));
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatSeqSBAIJRestoreArray_C", &restore_array));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatSeqSBAIJRestoreArray_C", MatSeqSBAIJRestoreArray_NodeAware));
  end_symmetric_assembly = A->ops->assemblyend;
  A->ops->assemblyend    = MatAssemblyEnd_SBAIJ;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatSeqBAIJUseKernels(Mat A)
{
  return UseKernels(A, false);
}

PetscErrorCode MatSeqSBAIJUseKernels(Mat A)
{
  return UseKernels(A, true);
}
