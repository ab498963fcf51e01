/* PETSc finds conversions and products by exact type name. These send the search through AIJ's names. */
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
  Mat_DistDiag    *context;
  DistDiagSettings settings;
  PetscBool        is_aij;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)A, &is_aij, MATSEQAIJ, MATMPIAIJ, ""));
  if (is_aij && reuse == MAT_REUSE_MATRIX) {
    PetscCall(MatCopy(A, *result, SAME_NONZERO_PATTERN));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  /* A matrix that is ours already keeps its settings. */
  PetscCall(MatDistDiagGetContext(reuse == MAT_REUSE_MATRIX ? *result : A, &context));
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
  Mat_DistDiag *context;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetContext(A, &context));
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

static const char *AijName(Mat A)
{
  const AijParent *parent = MatDistDiagParent(A);

  return parent ? parent->name : ((PetscObject)A)->type_name;
}

static PetscErrorCode MatProductSetFromOptions_DistDiag(Mat C);

static PetscErrorCode TryProduct(Mat C, const Mat operands[], int count, const char query[])
{
  PetscErrorCode (*choose)(Mat) = NULL;

  PetscFunctionBegin;
  for (int i = 0; i < count && !choose; i++) {
    PetscCall(PetscObjectQueryFunction((PetscObject)operands[i], query, &choose));
    if (choose == MatProductSetFromOptions_DistDiag) choose = NULL;
  }
  if (choose) PetscCall(choose(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode (*transposed_triple_symbolic)(Mat);

/* PETSc's one routine for this product checks the name of the transposed matrix again. */
static PetscErrorCode MatProductSymbolic_TransposedTriple(Mat C)
{
  Mat       inner;
  PetscBool borrowed;

  PetscFunctionBegin;
  PetscCall(MatTransposeGetMat(C->product->A, &inner));
  PetscCall(MatDistDiagBorrowAijName(inner, &borrowed));
  const PetscErrorCode status = transposed_triple_symbolic(C);
  PetscCall(MatDistDiagReturnAijName(inner, borrowed));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductSetFromOptions_DistDiag(Mat C)
{
  const Mat operands[] = {C->product->A, C->product->B, C->product->C};
  const int count      = C->product->type == MATPRODUCT_ABC ? 3 : 2;
  char      query[256];
  PetscBool is_transposed;
  bool      all_aij = true;

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(query, sizeof(query), "MatProductSetFromOptions_%s_%s%s%s_C", AijName(operands[0]),
                          AijName(operands[1]), count == 3 ? "_" : "", count == 3 ? AijName(operands[2]) : ""));
  /* PETSc may ask twice. */
  C->ops->productsymbolic = NULL;
  /* PETSc takes the products of parallel AIJ from the operands' tables only if those agree. */
  for (int i = 0; i < count; i++)
    all_aij &= operands[i]->ops->productsetfromoptions == MatProductSetFromOptions_MPIDistDiag ||
               operands[i]->ops->productsetfromoptions == mpiaij_parent.ops.productsetfromoptions;
  if (all_aij) PetscCall(MatProductSetFromOptions_MPIDistDiag(C));
  if (!C->ops->productsymbolic) PetscCall(TryProduct(C, operands, count, query));
  PetscCall(PetscObjectTypeCompare((PetscObject)operands[0], MATTRANSPOSEVIRTUAL, &is_transposed));
  if (is_transposed && count == 3 && C->ops->productsymbolic) {
    transposed_triple_symbolic = C->ops->productsymbolic;
    C->ops->productsymbolic    = MatProductSymbolic_TransposedTriple;
  }
  /* PETSc asks only the first operand that answers for any type, so we ask the others. */
  if (!C->ops->productsymbolic) PetscCall(TryProduct(C, operands, count, "MatProductSetFromOptions_anytype_C"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A virtual transpose answers for any type before we are asked, so its triple product needs the exact names. */
PetscErrorCode MatDistDiagAnswerProductQueries(Mat A, PetscBool answer)
{
  const char *queries[] = {"MatProductSetFromOptions_anytype_C",
                           "MatProductSetFromOptions_transpose_seqaijdistdiag_seqaijdistdiag_C",
                           "MatProductSetFromOptions_transpose_mpiaijdistdiag_mpiaijdistdiag_C"};

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(queries); i++)
    PetscCall(
        PetscObjectComposeFunction((PetscObject)A, queries[i], answer ? MatProductSetFromOptions_DistDiag : NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
