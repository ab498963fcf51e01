/* The parallel type: it keeps its two blocks and its halo current, and chooses how to multiply. */
#include "mat/distdiagimpl.h"
#include "vec/sums.h"

PetscErrorCode MatMPIDistDiagAttachBlocks(Mat A)
{
  Mat_DistDiag *context = MatDistDiagContext(A);
  Mat           blocks[2];

  PetscFunctionBegin;
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatMPIAIJGetBlocks(A, &blocks[0], &blocks[1], NULL));
  /* During hash assembly a block has saved its operations, and would put them back over ours. */
  for (int i = 0; i < 2; i++) {
    if (!blocks[i] || !MatDistDiagParent(blocks[i]) || MatIsInHashAssembly(blocks[i])) continue;
    PetscCall(MatDistDiagAttach(blocks[i], &context->settings));
    MatDistDiagContext(blocks[i])->is_block = PETSC_TRUE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program that writes the blocks' arrays may announce it on the parallel matrix alone. */
static PetscErrorCode PassOnChanges(Mat A, Mat_DistDiag *context)
{
  Mat blocks[2];

  PetscFunctionBegin;
  if (MatVersionIsCurrent(context->version, A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatMPIDistDiagAttachBlocks(A));
  PetscCall(MatMPIAIJGetBlocks(A, &blocks[0], &blocks[1], NULL));
  for (int i = 0; i < 2; i++) {
    Mat_DistDiag *block_context = MatDistDiagContext(blocks[i]);

    /* Raising the block's state instead would make a preconditioner on it set up again. */
    if (block_context) block_context->version.state = -1;
  }
  context->version = MatVersionOf(A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMPIDistDiagGetDiagonalBlock(Mat A, SparseBlock **block)
{
  Mat diagonal;

  PetscCall(MatMPIAIJGetBlocks(A, &diagonal, NULL, NULL));
  PetscCall(PassOnChanges(A, MatDistDiagContext(A)));
  return MatSeqDistDiagGetBlock(diagonal, block);
}

PetscErrorCode MatGetSplit_MPIDistDiag(Mat A, MatSplit *split)
{
  Mat_DistDiag *context = MatDistDiagContext(A);
  Mat           off_diagonal;

  PetscFunctionBegin;
  PetscCall(MatMPIAIJGetBlocks(A, NULL, &off_diagonal, NULL));
  PetscCall(MatMPIDistDiagGetDiagonalBlock(A, &split->diagonal));
  PetscCall(MatSeqDistDiagGetBlock(off_diagonal, &split->off_diagonal));
  PetscCall(HaloUpdate(&context->halo, A, &context->settings.halo));
  split->halo  = &context->halo;
  split->space = context->placement->space;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether the operations that AIJ's product would call on this rank's blocks are all ours. */
static PetscErrorCode BlocksMultiplyAsOurs(Mat A, Mat_DistDiag *context, ProductKind kind, bool adds, bool *ours)
{
  const struct _MatOps *own = &seqaij_parent.replacements;
  Mat                   diagonal, off_diagonal;

  PetscFunctionBegin;
  PetscCall(PassOnChanges(A, context));
  PetscCall(MatMPIAIJGetBlocks(A, &diagonal, &off_diagonal, NULL));
  const struct _MatOps *first = diagonal->ops, *second = off_diagonal->ops;
  if (kind == PRODUCT_PLAIN)
    *ours = (adds ? first->multadd == own->multadd : first->mult == own->mult) && second->multadd == own->multadd;
  else
    *ours = (adds ? first->multtransposeadd == own->multtransposeadd : first->multtranspose == own->multtranspose) &&
            second->multtranspose == own->multtranspose;
  *ours = *ours && MatDistDiagContext(diagonal) && MatDistDiagContext(off_diagonal);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyAsAij(Mat A, ProductKind kind, Vec x, Vec addend, Vec y)
{
  const struct _MatOps *aij = &mpiaij_parent.ops;

  if (kind == PRODUCT_PLAIN) return addend ? aij->multadd(A, x, addend, y) : aij->mult(A, x, y);
  return addend ? aij->multtransposeadd(A, x, addend, y) : aij->multtranspose(A, x, y);
}

static PetscErrorCode MultiplyVectors(Mat A, ProductKind kind, Vec x, Vec addend, Vec y)
{
  Mat_DistDiag *context = MatDistDiagContext(A);
  bool          ours;

  PetscFunctionBegin;
  if (!context) PetscFunctionReturn(MultiplyAsAij(A, kind, x, addend, y));
  PetscCall(VecAgreeOnNodeSums(x, A->rmap->size));
  PetscCall(VecAgreeOnNodeSums(y, A->rmap->size));
  PetscCall(BlocksMultiplyAsOurs(A, context, kind, addend != NULL, &ours));
  if (ours) PetscCall(MatDistDiagMultiply(A, MatGetSplit_MPIDistDiag, kind, x, addend, y));
  else PetscCall(MatMPIDistDiagMultiplyBlockwise(A, kind, x, addend, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMultAdd_MPIDistDiag(Mat A, Vec x, Vec addend, Vec y)
{
  return MultiplyVectors(A, PRODUCT_PLAIN, x, addend, y);
}

static PetscErrorCode MatMult_MPIDistDiag(Mat A, Vec x, Vec y)
{
  return MultiplyVectors(A, PRODUCT_PLAIN, x, NULL, y);
}

static PetscErrorCode MatMultTransposeAdd_MPIDistDiag(Mat A, Vec x, Vec addend, Vec y)
{
  return MultiplyVectors(A, PRODUCT_TRANSPOSED, x, addend, y);
}

static PetscErrorCode MatMultTranspose_MPIDistDiag(Mat A, Vec x, Vec y)
{
  return MultiplyVectors(A, PRODUCT_TRANSPOSED, x, NULL, y);
}

/* A rank that takes two passes does the same collective work as one that takes one. */
PetscErrorCode MatGetOwnSplit_MPIDistDiag(Mat A, Vec x, Vec y, MatGetSplitFn **get_split)
{
  Mat_DistDiag *context = MatDistDiagContext(A);
  bool          ours    = false;

  PetscFunctionBegin;
  if (context && A->assembled) {
    PetscCall(VecAgreeOnNodeSums(x, A->rmap->size));
    PetscCall(VecAgreeOnNodeSums(y, A->rmap->size));
    PetscCall(BlocksMultiplyAsOurs(A, context, PRODUCT_PLAIN, false, &ours));
  }
  *get_split = ours && A->ops->mult == MatMult_MPIDistDiag ? MatGetSplit_MPIDistDiag : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's goes straight to the blocks. */
static PetscErrorCode MatSOR_MPIDistDiag(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift,
                                         PetscInt outer, PetscInt inner, Vec x)
{
  Mat_DistDiag *context = MatDistDiagContext(A);

  if (context) PetscCall(PassOnChanges(A, context));
  return mpiaij_parent.ops.sor(A, b, omega, type, shift, outer, inner, x);
}

static PetscErrorCode MatAssemblyEnd_MPIDistDiag(Mat A, MatAssemblyType type)
{
  const PetscObjectState pattern = A->nonzerostate;

  PetscFunctionBegin;
  PetscCall(mpiaij_parent.ops.assemblyend(A, type));
  Mat_DistDiag *context = MatDistDiagContext(A);
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscArrayzero(context->usages, PRODUCT_KINDS));
  /* PETSc may wait for no one in other assemblies. */
  if (!A->num_ass || A->nonzerostate != pattern) PetscCall(HaloAgree(A, &context->settings.halo));
  PetscCall(HaloFindNodes(A, &context->settings.halo));
  PetscCall(MatMPIDistDiagAttachBlocks(A));
  PetscCall(MatDistDiagRecoverView(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void MatSetOps_MPIDistDiag(struct _MatOps *ops)
{
  ops->mult             = MatMult_MPIDistDiag;
  ops->multadd          = MatMultAdd_MPIDistDiag;
  ops->multtranspose    = MatMultTranspose_MPIDistDiag;
  ops->multtransposeadd = MatMultTransposeAdd_MPIDistDiag;
  ops->residual         = MatResidual_DistDiag;
  ops->sor              = MatSOR_MPIDistDiag;
  ops->assemblyend      = MatAssemblyEnd_MPIDistDiag;
}
