/* Whether a product of two sparse matrices is ours, or PETSc's. */
#include "mat/products/matmat.h"

/* Of A if that is ours, and otherwise of B. */
static const HaloSettings *GetSettings(const Mat_Product *product)
{
  const Mat_DistDiag *context = MatDistDiagContext(product->A);

  if (!context) context = MatDistDiagContext(product->B);
  return context ? &context->settings.halo : NULL;
}

/* A parallel subtype may be one rank's alone, so it is turned down later, by all. */
static bool IsAij(Mat A, const AijParent *parent)
{
  return (MatDistDiagParent(A) || MatDistDiagContext(A)) && MatDistDiagBase(A) == parent && A->assembled &&
         !A->structure_only && !A->factortype;
}

/* An algorithm, of the whole or of one of its steps, or a result other than the plain product. */
static PetscErrorCode AsksForPetscsRoutine(Mat C, PetscBool *asks)
{
  const MatProductType type      = C->product->type;
  const char          *options[] = {type == MATPRODUCT_AB    ? "-matmatmult_via"
                                    : type == MATPRODUCT_AtB ? "-mattransposematmult_via"
                                                             : "-matptap_via",
                           "-mat_product_algorithm",
                           "-inner_diag_mat_product_algorithm",
                           "-inner_offdiag_mat_product_algorithm",
                           "-inner_C_loc_mat_product_algorithm",
                           "-inner_C_oth_mat_product_algorithm"};

  PetscFunctionBegin;
  *asks =
      (PetscBool)(C->force_diagonals || C->structure_only || strcmp(C->product->alg, MATPRODUCTALGORITHMDEFAULT) != 0);
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(options) && !*asks; i++)
    PetscCall(PetscOptionsHasName(((PetscObject)C)->options, ((PetscObject)C)->prefix, options[i], asks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Layouts that do not fit go to PETSc too, for its error. */
static PetscErrorCode IsOurs(Mat C, const AijParent *parent, PetscBool *ours)
{
  const Mat_Product  *product  = C->product;
  const HaloSettings *settings = GetSettings(product);
  Topology           *topology = NULL;
  PetscBool           asks;

  PetscFunctionBegin;
  *ours = (PetscBool)(product->type == MATPRODUCT_AB || product->type == MATPRODUCT_AtB ||
                      product->type == MATPRODUCT_PtAP);
  if (*ours) *ours = (PetscBool)(settings && IsAij(product->A, parent) && IsAij(product->B, parent));
  if (*ours) PetscCall(AsksForPetscsRoutine(C, &asks));
  if (*ours) *ours = (PetscBool)!asks;
  if (parent == &seqaij_parent) {
    /* PETSc's parallel routines form A B and A' B of their blocks, and then go on without the product's data. */
    *ours = (PetscBool)(*ours && !C->preallocated && (product->api_user || product->type == MATPRODUCT_PtAP));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (*ours && PlainFactor(product)) PetscCall(PetscLayoutCompare(product->A->cmap, product->B->rmap, ours));
  if (*ours && TransposedFactor(product)) PetscCall(PetscLayoutCompare(product->A->rmap, product->B->rmap, ours));
  if (*ours && settings->kind == HALO_NODEAWARE && product->A->rmap->size > 1)
    PetscCall(TopologyGet(PetscObjectComm((PetscObject)product->A), &topology));
  *ours = (PetscBool)(topology != NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program may have changed the product since MatProductSetFromOptions(), and its blocks on some ranks only. */
static PetscErrorCode MatProductSymbolic_DistDiag(Mat C)
{
  const AijParent *parent = MatDistDiagBase(C->product->A);
  PetscBool        ours;

  PetscFunctionBegin;
  PetscCall(IsOurs(C, parent, &ours));
  if (parent == &mpiaij_parent) PetscCall(MatProductHasPlainBlocks(C, &ours));
  if (ours) {
    PetscCall(PetscInfo(C, "nodeaware forms the product\n"));
    PetscFunctionReturn(MatMatProductSetUp(C, GetSettings(C->product), NULL));
  }
  PetscCall(parent->ops.productsetfromoptions(C));
  PetscUseTypeMethod(C, productsymbolic);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseRoutine(Mat C, const AijParent *parent)
{
  PetscBool ours;

  PetscFunctionBegin;
  PetscCall(IsOurs(C, parent, &ours));
  /* The algorithm keeps the name "default", since PETSc reads it again if the factors are replaced. */
  if (ours) C->ops->productsymbolic = MatProductSymbolic_DistDiag;
  else PetscCall(parent->ops.productsetfromoptions(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatProductSetFromOptions_SeqDistDiag(Mat C)
{
  return ChooseRoutine(C, &seqaij_parent);
}

PetscErrorCode MatProductSetFromOptions_MPIDistDiag(Mat C)
{
  return ChooseRoutine(C, &mpiaij_parent);
}

PetscErrorCode MatSmoothIfOurs(Mat A, const PetscScalar scales[], Mat *P, bool *done)
{
  const AijParent *parent = MatDistDiagBase(A);
  PetscBool        ours;
  Mat              C;

  PetscFunctionBegin;
  PetscCall(MatProductCreate(A, *P, NULL, &C));
  PetscCall(MatProductSetType(C, MATPRODUCT_AB));
  C->product->api_user = PETSC_TRUE;
  PetscCall(IsOurs(C, parent, &ours));
  if (parent == &mpiaij_parent) PetscCall(MatProductHasPlainBlocks(C, &ours));
  *done = ours;
  if (!ours) PetscFunctionReturn(MatDestroy(&C));
  PetscCall(MatMatProductSetUp(C, GetSettings(C->product), scales));
  PetscCall(MatProductClear(C));
  PetscCall(MatDestroy(P));
  *P = C;
  PetscFunctionReturn(PETSC_SUCCESS);
}
