/* PETSc finds conversions by exact type name. These send the search through AIJ's names. */
#include "mat/distdiagimpl.h"

/* -matconvert_type overrides the type in every MatConvert(), and would send our inner one straight back here. */
static PetscErrorCode ConvertToAij(Mat A, MatType aij, MatReuse reuse, Mat *result)
{
  const char        *prefix  = ((PetscObject)A)->prefix;
  const PetscOptions options = ((PetscObject)A)->options;
  char               option[PETSC_MAX_OPTION_NAME], override[256];
  PetscBool          overridden;

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(option, sizeof(option), "-%smatconvert_type", prefix ? prefix : ""));
  PetscCall(PetscOptionsGetString(options, NULL, option, override, sizeof(override), &overridden));
  if (overridden) PetscCall(PetscOptionsClearValue(options, option));
  PetscCall(MatConvert_DistDiag(A, aij, reuse, result));
  if (overridden) PetscCall(PetscOptionsSetValue(options, option, override));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatConvertFrom_DistDiag(Mat A, MatType type, MatReuse reuse, Mat *result)
{
  MatType aij = !strcmp(type, MATSEQAIJDISTDIAG) ? MATSEQAIJ : !strcmp(type, MATMPIAIJDISTDIAG) ? MATMPIAIJ : MATAIJ;
  DistDiagSettings settings;
  PetscBool        is_aij;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)A, &is_aij, MATSEQAIJ, MATMPIAIJ, ""));
  if (is_aij && reuse == MAT_REUSE_MATRIX) {
    PetscCall(MatCopy(A, *result, SAME_NONZERO_PATTERN));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  /* A matrix that is ours already keeps its settings. */
  Mat_DistDiag *context = MatDistDiagContext(reuse == MAT_REUSE_MATRIX ? *result : A);
  if (context) settings = context->settings;
  else PetscCall(MatDistDiagGetDefaultSettings(A, &settings));
  settings.keeps_aij_name = PETSC_FALSE;

  if (reuse == MAT_REUSE_MATRIX) PetscCall(MatDistDiagDetach(*result));
  PetscCall(ConvertToAij(A, aij, reuse, result));
  PetscCall(MatDistDiagAttach(*result, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrix is plain AIJ while it converts, and packs again when products call for it. */
PetscErrorCode MatConvert_DistDiag(Mat A, MatType type, MatReuse reuse, Mat *result)
{
  Mat_DistDiag *context = MatDistDiagContext(A);

  PetscFunctionBegin;
  if (!context || !MatDistDiagParent(A)) {
    /* A subtype has inherited this, and would come straight back. */
    if (A->ops->convert == MatConvert_DistDiag) A->ops->convert = MatDistDiagBase(A)->ops.convert;
    PetscCall(MatConvert(A, type, reuse, result));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  const DistDiagSettings settings = context->settings;
  const struct _MatOps   ops      = *A->ops;
  PetscCall(MatDistDiagDetach(A));
  const PetscErrorCode status = MatConvert(A, type, reuse, result);
  if (reuse != MAT_INPLACE_MATRIX || status) {
    PetscCall(MatDistDiagAttach(A, &settings));
    /* With any that the program has replaced. */
    *A->ops = ops;
  }
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
