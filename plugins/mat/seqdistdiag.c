/* The sequential type, which also serves as each block of the parallel one. It keeps the packed copy current. */
#include "mat/distdiagimpl.h"

_Static_assert((int)MAT_DISTDIAG_FORMAT_SORTED == (int)SPARSE_SORTED,
               "The public formats are the engine's, in its order");

static PetscErrorCode MatAssemblyEnd_SeqDistDiag(Mat A, MatAssemblyType type);

static PetscErrorCode UpdateBlock(Mat A, Mat_DistDiag *context)
{
  CsrMatrix csr;
  MatInfo   info;

  PetscFunctionBegin;
  if (context->block && !context->pattern_rebuilt && MatVersionIsCurrent(context->version, A))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatSeqAIJGetCsr(A, &csr));
  const bool      sees_assembly = A->ops->assemblyend == MatAssemblyEnd_SeqDistDiag;
  const PetscBool same_pattern =
      (PetscBool)(context->block && sees_assembly && !context->pattern_rebuilt &&
                  context->version.id == ((PetscObject)A)->id && context->version.nonzero_state == A->nonzerostate &&
                  context->csr.columns == csr.columns && context->csr.column_count == csr.column_count);
  const SparseChange change = same_pattern ? CHANGED_VALUES : CHANGED_PATTERN;
  if (context->derived) PetscCall(context->reset_derived(context->derived, change));
  if (!context->block)
    PetscCall(SparseBlockCreate(context->settings.executor, (SparseFormat)context->settings.format, &context->block));
  /* AIJ counts no allocation for arrays that the program lent it, as in MatCreateSeqAIJWithArrays(). */
  PetscCall(seqaij_parent.ops.getinfo(A, MAT_LOCAL, &info));
  PetscCall(SparseBlockUpdate(context->block, &csr, change, info.nz_allocated == 0 && !context->announces_writes));
  context->csr             = csr;
  context->version         = MatVersionOf(A);
  context->pattern_rebuilt = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatSeqDistDiagGetBlock(Mat A, SparseBlock **block)
{
  Mat_DistDiag *context = MatDistDiagContext(A);

  PetscFunctionBegin;
  if (context) PetscCallLocked(&context->lock, UpdateBlock(A, context));
  *block = context ? context->block : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatSeqAIJCreateCsrBlock(Mat A, SparseBlock **block)
{
  CsrMatrix csr;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJGetCsr(A, &csr));
  PetscCall(SparseBlockCreate(ExecutorCpu(INSTRUCTIONS_AVX2), SPARSE_CSR, block));
  PetscCall(SparseBlockUpdate(*block, &csr, CHANGED_PATTERN, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatGetSplit_SeqDistDiag(Mat A, MatSplit *split)
{
  *split = (MatSplit){0};
  return MatSeqDistDiagGetBlock(A, &split->diagonal);
}

static PetscErrorCode MatMultAdd_SeqDistDiag(Mat A, Vec x, Vec addend, Vec y)
{
  if (!MatDistDiagContext(A)) return seqaij_parent.ops.multadd(A, x, addend, y);
  return MatDistDiagMultiply(A, MatGetSplit_SeqDistDiag, PRODUCT_PLAIN, x, addend, y);
}

static PetscErrorCode MatMult_SeqDistDiag(Mat A, Vec x, Vec y)
{
  if (!MatDistDiagContext(A)) return seqaij_parent.ops.mult(A, x, y);
  return MatDistDiagMultiply(A, MatGetSplit_SeqDistDiag, PRODUCT_PLAIN, x, NULL, y);
}

MatGetSplitFn *MatGetOwnSplit_SeqDistDiag(Mat A)
{
  return MatDistDiagContext(A) && A->ops->mult == MatMult_SeqDistDiag ? MatGetSplit_SeqDistDiag : NULL;
}

static PetscErrorCode MatMultTransposeAdd_SeqDistDiag(Mat A, Vec x, Vec addend, Vec y)
{
  if (!MatDistDiagContext(A)) return seqaij_parent.ops.multtransposeadd(A, x, addend, y);
  return MatDistDiagMultiply(A, MatGetSplit_SeqDistDiag, PRODUCT_TRANSPOSED, x, addend, y);
}

static PetscErrorCode MatMultTranspose_SeqDistDiag(Mat A, Vec x, Vec y)
{
  if (!MatDistDiagContext(A)) return seqaij_parent.ops.multtranspose(A, x, y);
  return MatDistDiagMultiply(A, MatGetSplit_SeqDistDiag, PRODUCT_TRANSPOSED, x, NULL, y);
}

static PetscErrorCode MatAssemblyEnd_SeqDistDiag(Mat A, MatAssemblyType type)
{
  Mat_DistDiag *context = MatDistDiagContext(A);

  PetscFunctionBegin;
  /* Loading or preallocating again writes a new pattern without always raising the nonzero state. */
  if (context && !A->was_assembled) context->pattern_rebuilt = PETSC_TRUE;
  if (context) PetscCall(PetscArrayzero(context->usages, PRODUCT_KINDS));
  PetscCall(seqaij_parent.ops.assemblyend(A, type));
  PetscCall(MatDistDiagRecoverView(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Not every version of PETSc raises the state here. */
PetscErrorCode MatRetrieveValues_SeqDistDiag(Mat A)
{
  PetscFunctionBegin;
  PetscCall(seqaij_parent.retrieve_values(A));
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void MatSetOps_SeqDistDiag(struct _MatOps *ops)
{
  ops->mult             = MatMult_SeqDistDiag;
  ops->multadd          = MatMultAdd_SeqDistDiag;
  ops->multtranspose    = MatMultTranspose_SeqDistDiag;
  ops->multtransposeadd = MatMultTransposeAdd_SeqDistDiag;
  ops->residual         = MatResidual_DistDiag;
  ops->assemblyend      = MatAssemblyEnd_SeqDistDiag;
}
