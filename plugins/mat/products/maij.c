/* P' A P on one rank for a DMDA's MATMAIJ interpolation, through an AIJ copy of it. On several, PETSc converts P itself. */
#include "mat/products/matmat.h"

#define CONTEXT_KEY "DistDiagExpanded"

const char maij_product_query[] = "MatProductSetFromOptions_seqaij_seqmaij_C";

typedef struct {
  Mat        matrix;
  MatVersion source; /* of the matrix for one unknown */
  PetscErrorCode (*numeric)(Mat);
} Expansion;

static PetscErrorCode DestroyExpansion(ContainerArgument argument)
{
  Expansion *expansion = ContainerContext(argument);

  PetscCall(MatDestroy(&expansion->matrix));
  return PetscFree(expansion);
}

static PetscErrorCode Expand(Mat P, Expansion *expansion)
{
  Mat source;

  PetscFunctionBegin;
  PetscCall(MatMAIJGetAIJ(P, &source));
  if (MatVersionIsCurrent(expansion->source, source)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDestroy(&expansion->matrix));
  PetscCall(MatConvert(P, MATSEQAIJ, MAT_INITIAL_MATRIX, &expansion->matrix));
  PetscCall(MatSetBlockSizesFromMats(expansion->matrix, P, P));
  expansion->source = MatVersionOf(source);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductNumeric_Maij(Mat C)
{
  Expansion *expansion;

  PetscCall(PetscObjectContainerQuery((PetscObject)C, CONTEXT_KEY, (void **)&expansion));
  PetscCall(Expand(C->product->B, expansion));
  return MatProductRunWithFactors(C->product->A, expansion->matrix, C, expansion->numeric);
}

/* PETSc names this result AIJ, whatever the operands. */
static PetscErrorCode SetUpExpanded(Mat C)
{
  DistDiagSettings settings = MatDistDiagContext(C->product->A)->settings;

  PetscCall(MatMatProductSetUp(C, &settings.halo, NULL));
  settings.keeps_aij_name = PETSC_TRUE;
  return MatDistDiagAttach(C, &settings);
}

static PetscErrorCode MatProductSymbolic_Maij(Mat C)
{
  Expansion *expansion;

  PetscFunctionBegin;
  PetscCall(PetscNew(&expansion));
  PetscCall(ComposeLocally((PetscObject)C, CONTEXT_KEY, expansion, DestroyExpansion));
  PetscCall(Expand(C->product->B, expansion));
  PetscCall(MatProductRunWithFactors(C->product->A, expansion->matrix, C, SetUpExpanded));
  expansion->numeric     = C->ops->productnumeric;
  C->ops->productnumeric = MatProductNumeric_Maij;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatProductSetFromOptions_Maij(Mat C)
{
  const Mat_Product *product    = C->product;
  PetscErrorCode (*choose)(Mat) = NULL;

  PetscFunctionBegin;
  if (product->type == MATPRODUCT_PtAP && MatDistDiagRunsKernels(product->A) && !C->preallocated &&
      !C->force_diagonals) {
    C->ops->productsymbolic = MatProductSymbolic_Maij;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscObjectQueryFunction((PetscObject)product->B, maij_product_query, &choose));
  if (choose) PetscCall(choose(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}
