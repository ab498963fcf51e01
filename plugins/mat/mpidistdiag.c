/* The parallel type: the diagonal block multiplies while the halo travels. */
#include "mat/distdiagimpl.h"

/* Under -nodeaware, PETSc's own subtypes of AIJ start from our operations. They keep their kernels and scatter. */
PetscBool MatMPIDistDiagGivesWay(Mat A)
{
  Mat diagonal = NULL;

  if (!MatDistDiagParent(A)) return PETSC_TRUE;
  if (strcmp(((PetscObject)A)->type_name, MATMPIAIJ) == 0) (void)MatMPIAIJGetSeqAIJ(A, &diagonal, NULL, NULL);
  return (PetscBool)(diagonal && !MatDistDiagParent(diagonal));
}

PetscErrorCode MatMPIDistDiagAttachBlocks(Mat A)
{
  Mat_DistDiag *context;
  Mat           blocks[2];

  PetscFunctionBegin;
  if (MatMPIDistDiagGivesWay(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDistDiagGetContext(A, &context));
  PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks[0], &blocks[1], NULL));
  /* During hash assembly a block has saved its operations, and would put them back over ours. */
  for (int i = 0; i < 2; i++) {
    Mat_DistDiag *block_context;

    if (!context || !blocks[i] || MatIsInHashAssembly(blocks[i])) continue;
    PetscCall(MatDistDiagAttach(blocks[i], &context->settings));
    PetscCall(MatDistDiagGetContext(blocks[i], &block_context));
    block_context->is_block = PETSC_TRUE;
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
  PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks[0], &blocks[1], NULL));
  for (int i = 0; i < 2; i++) PetscCall(MatSeqDistDiagDistrustValues(blocks[i]));
  context->version = MatVersionOf(A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMPIDistDiagGetParts(Mat A, MatParts *parts)
{
  Mat_DistDiag *context;
  Mat           diagonal, off_diagonal;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetContext(A, &context));
  PetscCall(MatMPIAIJGetSeqAIJ(A, &diagonal, &off_diagonal, NULL));
  PetscCall(PassOnChanges(A, context));
  PetscCall(MatSeqDistDiagGetBlock(diagonal, &parts->diagonal));
  PetscCall(MatSeqDistDiagGetBlock(off_diagonal, &parts->off_diagonal));
  PetscCall(HaloUpdate(&context->halo, A, &context->settings.halo));
  parts->halo      = &context->halo;
  parts->on_device = context->settings.executor->on_device;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(Mat A, Product product)
{
  MatParts     parts;
  PetscScalar *ghosts;

  PetscFunctionBegin;
  PetscCall(MatMPIDistDiagGetParts(A, &parts));
  PetscCall(HaloGetGhosts(parts.halo, parts.on_device, &ghosts));
  const SFCall fetch = {SF_BROADCAST, MPIU_SCALAR, product.x, ghosts, MPI_REPLACE};
  PetscCall(HaloBeginOn(parts.halo, parts.on_device, fetch));
  PetscCall(SparseBlockMultiply(parts.diagonal, product));
  PetscCall(HaloEndOn(parts.halo, parts.on_device, fetch));
  PetscCall(SparseBlockMultiply(parts.off_diagonal, (Product){ghosts, product.y, product.y, product.subtracts}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyTransposed(Mat A, Product product)
{
  MatParts     parts;
  PetscScalar *ghosts;

  PetscFunctionBegin;
  PetscCall(MatMPIDistDiagGetParts(A, &parts));
  PetscCall(HaloGetGhosts(parts.halo, parts.on_device, &ghosts));
  PetscCall(SparseBlockMultiplyTransposed(parts.off_diagonal, (Product){.x = product.x, .y = ghosts}));
  const SFCall give_back = {SF_REDUCE, MPIU_SCALAR, ghosts, product.y, MPIU_SUM};
  PetscCall(HaloBeginOn(parts.halo, parts.on_device, give_back));
  PetscCall(SparseBlockMultiplyTransposed(parts.diagonal, product));
  PetscCall(HaloEndOn(parts.halo, parts.on_device, give_back));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMultAdd_MPIDistDiag(Mat A, Vec x, Vec addend, Vec y)
{
  if (MatMPIDistDiagGivesWay(A)) return mpiaij_parent.ops.multadd(A, x, addend, y);
  return MatDistDiagMultiply(A, PRODUCT_PLAIN, Multiply, x, addend, y);
}

static PetscErrorCode MatMult_MPIDistDiag(Mat A, Vec x, Vec y)
{
  if (MatMPIDistDiagGivesWay(A)) return mpiaij_parent.ops.mult(A, x, y);
  return MatDistDiagMultiply(A, PRODUCT_PLAIN, Multiply, x, NULL, y);
}

static PetscErrorCode MatResidual_MPIDistDiag(Mat A, Vec b, Vec x, Vec r)
{
  return MatDistDiagResidual(A, A->ops->mult == MatMult_MPIDistDiag && !MatMPIDistDiagGivesWay(A), Multiply, b, x, r);
}

static PetscErrorCode MatMultTransposeAdd_MPIDistDiag(Mat A, Vec x, Vec addend, Vec y)
{
  if (MatMPIDistDiagGivesWay(A)) return mpiaij_parent.ops.multtransposeadd(A, x, addend, y);
  return MatDistDiagMultiply(A, PRODUCT_TRANSPOSED, MultiplyTransposed, x, addend, y);
}

static PetscErrorCode MatMultTranspose_MPIDistDiag(Mat A, Vec x, Vec y)
{
  if (MatMPIDistDiagGivesWay(A)) return mpiaij_parent.ops.multtranspose(A, x, y);
  return MatDistDiagMultiply(A, PRODUCT_TRANSPOSED, MultiplyTransposed, x, NULL, y);
}

/* PETSc's goes straight to the blocks. */
static PetscErrorCode MatSOR_MPIDistDiag(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift,
                                         PetscInt outer, PetscInt inner, Vec x)
{
  Mat_DistDiag *context;

  PetscCall(MatDistDiagGetContext(A, &context));
  if (context && !MatMPIDistDiagGivesWay(A)) PetscCall(PassOnChanges(A, context));
  return mpiaij_parent.ops.sor(A, b, omega, type, shift, outer, inner, x);
}

static PetscErrorCode MatAssemblyEnd_MPIDistDiag(Mat A, MatAssemblyType type)
{
  Mat_DistDiag *context;

  PetscFunctionBegin;
  PetscCall(mpiaij_parent.ops.assemblyend(A, type));
  PetscCall(MatDistDiagGetContext(A, &context));
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);
  context->halo.matrix_id = 0;
  PetscCall(PetscArrayzero(context->usages, PRODUCT_KINDS));
  PetscCall(HaloFindNodes(A, &context->settings.halo));
  PetscCall(MatMPIDistDiagAttachBlocks(A));
  PetscCall(MatDistDiagRecoverView(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void MatSetOps_MPIDistDiag(Mat A)
{
  A->ops->mult                  = MatMult_MPIDistDiag;
  A->ops->multadd               = MatMultAdd_MPIDistDiag;
  A->ops->multtranspose         = MatMultTranspose_MPIDistDiag;
  A->ops->multtransposeadd      = MatMultTransposeAdd_MPIDistDiag;
  A->ops->residual              = MatResidual_MPIDistDiag;
  A->ops->sor                   = MatSOR_MPIDistDiag;
  A->ops->assemblyend           = MatAssemblyEnd_MPIDistDiag;
  A->ops->productsetfromoptions = MatProductSetFromOptions_MPIDistDiag;
}
