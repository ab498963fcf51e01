#include "mat/baij.h"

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

const Executor *MatBlockedExecutor(Mat A)
{
  return A->ops->multadd == MatMultAdd_BAIJ || A->ops->multadd == MatMultAdd_SBAIJ ? Kernels() : NULL;
}

void MatBlockedSetProducts(Mat A, bool is_symmetric)
{
  const PetscInt size = PetscAbs(A->rmap->bs);

  if (size > MAX_BLOCK_SIZE || (size == 1 && !is_symmetric) || A->structure_only) return;
  A->ops->mult    = is_symmetric ? MatMult_SBAIJ : MatMult_BAIJ;
  A->ops->multadd = is_symmetric ? MatMultAdd_SBAIJ : MatMultAdd_BAIJ;
  if (!is_symmetric) return;
  A->ops->multtranspose    = MatMult_SBAIJ;
  A->ops->multtransposeadd = MatMultAdd_SBAIJ;
}
