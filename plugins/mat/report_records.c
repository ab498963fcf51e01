/* A matrix's records for -nodeaware_report. */
#include "mat/distdiagimpl.h"

PetscErrorCode MatUsageKey(Mat A, const char operation[], UsageKey *key)
{
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  *key =
      (UsageKey){.ranks = A->rmap->size, .rows = A->rmap->N, .columns = A->cmap->N, .entries = (int64_t)info.nz_used};
  PetscCall(PetscStrncpy(key->operation, operation, sizeof(key->operation)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindUsage(Mat A, Mat_DistDiag *context, ProductKind kind, PetscInt vectors, Usage **usage)
{
  const char *const operations[] = {"A x", "A' x", "A X"};
  UsageKey          key;

  PetscFunctionBegin;
  PetscCall(MatUsageKey(A, operations[kind], &key));
  if (MatDistDiagBase(A) == &mpiaij_parent) {
    PetscCall(HaloUpdate(&context->halo, A, &context->settings.halo));
    PetscCall(HaloDescribe(&context->halo, kind == PRODUCT_TRANSPOSED ? SF_REDUCE : SF_BROADCAST,
                           (size_t)vectors * sizeof(PetscScalar), &key.traffic));
  }
  PetscCall(UsageFind(&key, usage));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagGetUsage(Mat A, ProductKind kind, PetscInt vectors, Usage **usage)
{
  PetscFunctionBegin;
  *usage = NULL;
  if (!usage_is_recorded) PetscFunctionReturn(PETSC_SUCCESS);
  Mat_DistDiag *context = MatDistDiagContext(A);
  if (!context || context->is_block) PetscFunctionReturn(PETSC_SUCCESS);
  /* Only what all ranks see alike may decide this. */
  KnownUsage *known = &context->usages[kind];
  if (!known->usage || known->id != ((PetscObject)A)->id || known->vectors != vectors) {
    *known = (KnownUsage){.id = ((PetscObject)A)->id, .vectors = vectors};
    PetscCall(FindUsage(A, context, kind, vectors, &known->usage));
  }
  *usage = context->halo.usage = known->usage;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagRecordCall(Mat A, ProductKind kind, Usage *usage, double started)
{
  Mat          diagonal = A;
  SparseBlock *block;

  PetscFunctionBegin;
  if (!usage) PetscFunctionReturn(PETSC_SUCCESS);
  UsageAddTime(usage, started, true);
  if (MatDistDiagBase(A) == &mpiaij_parent) PetscCall(MatMPIAIJGetBlocks(A, &diagonal, NULL, NULL));
  PetscCall(MatSeqDistDiagGetBlock(diagonal, &block));
  if (!block) PetscFunctionReturn(PETSC_SUCCESS);
  const SparseFormat format    = SparseBlockMainFormat(block, &usage->format_entries);
  const bool         uses_copy = kind == PRODUCT_PLAIN || (kind == PRODUCT_DENSE && format == SPARSE_DIAGONAL);
  PetscCall(PetscStrncpy(usage->format, MatDistDiagFormats[uses_copy ? format : SPARSE_CSR], sizeof(usage->format)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
