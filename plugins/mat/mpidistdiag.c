/* The parallel type: the diagonal block multiplies while the halo travels. */
#include <petscsf.h>

#include "mat/distdiagimpl.h"

typedef struct {
  SparseBlock *diagonal, *off_diagonal;
  PetscSF      halo;
  PetscScalar *ghosts;
} Parts;

PetscErrorCode MatMPIDistDiagAttachBlocks(Mat A)
{
  Mat_DistDiag *context;
  Mat           blocks[2];

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetContext(A, &context));
  PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks[0], &blocks[1], NULL));
  /* During hash assembly a block has saved its operations, and would put them back over ours. */
  for (int i = 0; i < 2; i++)
    if (context && blocks[i] && !blocks[i]->hash_active) PetscCall(MatDistDiagAttach(blocks[i], &context->settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#if HAVE_MAT_MULT_SF
static PetscErrorCode GetParts(Mat A, Parts *parts)
{
  Mat_DistDiag *context;
  Mat           diagonal, off_diagonal;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetContext(A, &context));
  PetscCall(MatMPIAIJGetSeqAIJ(A, &diagonal, &off_diagonal, NULL));
  if (!MatVersionIsCurrent(context->version, A)) {
    /* A program that writes the blocks' arrays may announce it on the parallel matrix alone. */
    PetscCall(MatMPIDistDiagAttachBlocks(A));
    PetscCall(PetscObjectStateIncrease((PetscObject)diagonal));
    PetscCall(PetscObjectStateIncrease((PetscObject)off_diagonal));
    context->version = MatVersionOf(A);
  }
  if (context->ghost_count != off_diagonal->cmap->n) {
    context->ghost_count = off_diagonal->cmap->n;
    PetscCall(PetscFree(context->ghosts));
    PetscCall(PetscMalloc1(context->ghost_count, &context->ghosts));
  }
  PetscCall(MatSeqDistDiagGetBlock(diagonal, &parts->diagonal));
  PetscCall(MatSeqDistDiagGetBlock(off_diagonal, &parts->off_diagonal));
  PetscCall(MatGetMultPetscSF(A, &parts->halo));
  parts->ghosts = context->ghosts;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(Mat A, Product product)
{
  Parts parts;

  PetscFunctionBegin;
  PetscCall(GetParts(A, &parts));
  PetscCall(PetscSFBcastWithMemTypeBegin(parts.halo, MPIU_SCALAR, PETSC_MEMTYPE_HOST, product.x, PETSC_MEMTYPE_HOST,
                                         parts.ghosts, MPI_REPLACE));
  PetscCall(SparseBlockMultiply(parts.diagonal, product));
  PetscCall(PetscSFBcastEnd(parts.halo, MPIU_SCALAR, product.x, parts.ghosts, MPI_REPLACE));
  PetscCall(SparseBlockMultiply(parts.off_diagonal, (Product){.x = parts.ghosts, .addend = product.y, .y = product.y}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyTransposed(Mat A, Product product)
{
  Parts     parts;
  PetscBool adds_early;

  PetscFunctionBegin;
  PetscCall(GetParts(A, &parts));
  PetscCall(SparseBlockMultiplyTransposed(parts.off_diagonal, (Product){.x = product.x, .y = parts.ghosts}));
  /* One-sided scatters add into y as soon as they begin; the others leave it alone until they end. */
  PetscCall(PetscObjectTypeCompare((PetscObject)parts.halo, PETSCSFWINDOW, &adds_early));
  if (adds_early) PetscCall(SparseBlockMultiplyTransposed(parts.diagonal, product));
  PetscCall(PetscSFReduceWithMemTypeBegin(parts.halo, MPIU_SCALAR, PETSC_MEMTYPE_HOST, parts.ghosts, PETSC_MEMTYPE_HOST,
                                          product.y, MPIU_SUM));
  if (!adds_early) PetscCall(SparseBlockMultiplyTransposed(parts.diagonal, product));
  PetscCall(PetscSFReduceEnd(parts.halo, MPIU_SCALAR, parts.ghosts, product.y, MPIU_SUM));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMultAdd_MPIDistDiag(Mat A, Vec x, Vec addend, Vec y)
{
  return MatDistDiagMultiply(A, Multiply, x, addend, y);
}

static PetscErrorCode MatMult_MPIDistDiag(Mat A, Vec x, Vec y)
{
  return MatDistDiagMultiply(A, Multiply, x, NULL, y);
}

static PetscErrorCode MatMultTransposeAdd_MPIDistDiag(Mat A, Vec x, Vec addend, Vec y)
{
  return MatDistDiagMultiply(A, MultiplyTransposed, x, addend, y);
}

static PetscErrorCode MatMultTranspose_MPIDistDiag(Mat A, Vec x, Vec y)
{
  return MatDistDiagMultiply(A, MultiplyTransposed, x, NULL, y);
}
#endif

static PetscErrorCode MatAssemblyEnd_MPIDistDiag(Mat A, MatAssemblyType type)
{
  PetscFunctionBegin;
  PetscCall(mpiaij_parent.ops.assemblyend(A, type));
  PetscCall(MatMPIDistDiagAttachBlocks(A));
  PetscCall(MatDistDiagRecoverView(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void MatSetOps_MPIDistDiag(Mat A)
{
  /* Without access to the scatter, AIJ's own products drive the two blocks. */
#if HAVE_MAT_MULT_SF
  A->ops->mult             = MatMult_MPIDistDiag;
  A->ops->multadd          = MatMultAdd_MPIDistDiag;
  A->ops->multtranspose    = MatMultTranspose_MPIDistDiag;
  A->ops->multtransposeadd = MatMultTransposeAdd_MPIDistDiag;
#endif
  A->ops->assemblyend = MatAssemblyEnd_MPIDistDiag;
}
