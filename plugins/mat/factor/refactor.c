#include "mat/factor/refactor.h"

#include "sparse/triangular/refactor.h"

enum {
  LONGEST_MEAN_ROW = 32 /* PETSc's inode routines are faster on longer ones */
};

static PetscErrorCode RefillLU(Mat F, const CsrMatrix *matrix, PivotRule rule, bool compares, bool *fits, bool *done)
{
  CsrMatrix    factors;
  MatInfo      info;
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJGetCsr(F, &factors));
  PetscCall(MatGetInfo(F, MAT_LOCAL, &info));
  if (compares) *fits = LUHasPatternOf(matrix, &factors, (PetscInt)info.nz_used);
  if (!*fits) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatSeqAIJGetArray(F, &values));
  PetscCall(RefactorLU(matrix, &factors, rule, values, done));
  PetscCall(MatSeqAIJRestoreArray(F, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RefillCholesky(Mat F, const CsrMatrix *matrix, PivotRule rule, bool compares, bool *fits,
                                     bool *done)
{
  CsrMatrix    factor = {0};
  PetscScalar *values;
  PetscBool    has_rows;

  PetscFunctionBegin;
  PetscCall(
      MatGetRowIJ(F, 0, PETSC_FALSE, PETSC_TRUE, &factor.row_count, &factor.row_starts, &factor.columns, &has_rows));
  if (!has_rows) PetscFunctionReturn(PETSC_SUCCESS);
  if (compares) *fits = CholeskyHasPatternOf(matrix, &factor);
  PetscCall(MatSeqSBAIJGetArray(F, &values));
  if (*fits) PetscCall(RefactorCholesky(matrix, &factor, rule, values, done));
  PetscCall(MatSeqSBAIJRestoreArray(F, &values));
  PetscCall(MatRestoreRowIJ(F, 0, PETSC_FALSE, PETSC_TRUE, &factor.row_count, &factor.row_starts, &factor.columns,
                            &has_rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatRefactor(Mat F, Mat A, const MatFactorInfo *info, RefactorCheck *check, bool *done)
{
  const bool is_cholesky = F->factortype == MAT_FACTOR_ICC || F->factortype == MAT_FACTOR_CHOLESKY;
  const bool compares  = check->compared.id != ((PetscObject)A)->id || check->compared.nonzero_state != A->nonzerostate;
  const PivotRule rule = {info->zeropivot, info->shifttype == (PetscReal)MAT_SHIFT_POSITIVE_DEFINITE};
  CsrMatrix       matrix;

  PetscFunctionBegin;
  *done = false;
  if (!A->rmap->n) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatSeqAIJGetCsr(A, &matrix));
  if (CsrEntryCount(&matrix) / LONGEST_MEAN_ROW >= matrix.row_count) PetscFunctionReturn(PETSC_SUCCESS);
  check->compared = MatVersionOf(A);
  PetscCall((is_cholesky ? RefillCholesky : RefillLU)(F, &matrix, rule, compares, &check->fits, done));
  if (*done) PetscCall(PetscInfo(F, "nodeaware factored the new values\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
