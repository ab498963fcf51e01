/* Which routine forms a product. PETSc finds it by exact type names, so our matrices ask again under AIJ's. */
#include "mat/products/products.h"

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

/* PETSc takes AIJ's products from the operands' tables only if those agree. */
static PetscErrorCode TryAijProduct(Mat C, const Mat operands[], int count, const AijParent *parent)
{
  for (int i = 0; i < count; i++)
    if (!MatHasAijOperation(operands[i], parent, productsetfromoptions)) return PETSC_SUCCESS;
  return parent->replacements.productsetfromoptions(C);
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

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(query, sizeof(query), "MatProductSetFromOptions_%s_%s%s%s_C", AijName(operands[0]),
                          AijName(operands[1]), count == 3 ? "_" : "", count == 3 ? AijName(operands[2]) : ""));
  /* PETSc may ask twice. */
  C->ops->productsymbolic = NULL;
  PetscCall(TryAijProduct(C, operands, count, &seqaij_parent));
  PetscCall(TryAijProduct(C, operands, count, &mpiaij_parent));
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
PetscErrorCode MatAnswerProductQueries(Mat A, const AijParent *parent, bool answers)
{
  const char *queries[] = {"MatProductSetFromOptions_anytype_C",
                           "MatProductSetFromOptions_transpose_seqaijdistdiag_seqaijdistdiag_C",
                           "MatProductSetFromOptions_transpose_mpiaijdistdiag_mpiaijdistdiag_C"};

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(queries); i++)
    PetscCall(
        PetscObjectComposeFunction((PetscObject)A, queries[i], answers ? MatProductSetFromOptions_DistDiag : NULL));
  if (parent == &seqaij_parent)
    PetscCall(
        PetscObjectComposeFunction((PetscObject)A, maij_product_query, answers ? MatProductSetFromOptions_Maij : NULL));
  PetscCall(MatAnswerDenseQueries(A, parent, answers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsPlainBlock(Mat block)
{
  const struct _MatOps *aij            = &seqaij_parent.ops;
  PetscErrorCode (*dense_product)(Mat) = NULL;

  (void)MatFindOtherDenseProduct(block, &seqaij_parent, &dense_product);
  return MatDistDiagParent(block) && !dense_product && block->ops->transpose == aij->transpose &&
         MatHasAijOperation(block, &seqaij_parent, productsetfromoptions);
}

bool MatHasPlainBlocks(Mat A)
{
  Mat blocks[2];

  return MatDistDiagParent(A) && !MatMPIAIJGetBlocks(A, &blocks[0], &blocks[1], NULL) && IsPlainBlock(blocks[0]) &&
         IsPlainBlock(blocks[1]);
}

PetscErrorCode MatProductHasPlainBlocks(Mat C, PetscBool *is_plain)
{
  const Mat factors[]  = {C->product->A, C->product->B};
  int       everywhere = *is_plain;

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++)
    if (everywhere && MatDistDiagBase(factors[i]) == &mpiaij_parent) everywhere = MatHasPlainBlocks(factors[i]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)C)));
  *is_plain = (PetscBool)everywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatProductRunWithFactors(Mat A, Mat B, Mat C, PetscErrorCode (*phase)(Mat))
{
  const Mat recorded[] = {C->product->A, C->product->B};

  C->product->A               = A;
  C->product->B               = B;
  const PetscErrorCode status = phase(C);
  C->product->A               = recorded[0];
  C->product->B               = recorded[1];
  return status;
}
