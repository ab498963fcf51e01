#include "mat/distdiagimpl.h"
#include "vec/vecdevice.h"

static PetscErrorCode Multiply(Mat A, ProductKind kind, ArrayProductFn *multiply, Vec x, Vec addend, bool subtracts,
                               Vec y)
{
  const Access  access  = addend == y ? ACCESS_UPDATE : ACCESS_WRITE;
  Product       product = {.subtracts = subtracts};
  Mat_DistDiag *context;
  Usage        *usage;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetContext(A, &context));
  PetscCall(MatDistDiagGetUsage(A, kind, 1, &usage));
  const bool   on_device = context->settings.executor->on_device;
  const double started   = UsageClock(usage);
  PetscCall(VecGetArrayOn(x, on_device, ACCESS_READ, (PetscScalar **)&product.x));
  if (addend && addend != y) PetscCall(VecGetArrayOn(addend, on_device, ACCESS_READ, (PetscScalar **)&product.addend));
  PetscCall(VecGetArrayOn(y, on_device, access, &product.y));
  if (addend == y) product.addend = product.y;
  PetscCall(multiply(A, product));
  PetscCall(VecRestoreArrayOn(y, on_device, access, &product.y));
  if (addend && addend != y)
    PetscCall(VecRestoreArrayOn(addend, on_device, ACCESS_READ, (PetscScalar **)&product.addend));
  PetscCall(VecRestoreArrayOn(x, on_device, ACCESS_READ, (PetscScalar **)&product.x));
  PetscCall(MatDistDiagRecordCall(A, kind, usage, started));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagMultiply(Mat A, ProductKind kind, ArrayProductFn *multiply, Vec x, Vec addend, Vec y)
{
  return Multiply(A, kind, multiply, x, addend, false, y);
}

PetscErrorCode MatDistDiagResidual(Mat A, bool is_own, ArrayProductFn *multiply, Vec b, Vec x, Vec r)
{
  const PetscInt rows = A->rmap->n;
  Mat_DistDiag  *context;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetContext(A, &context));
  /* MatResidual() checks nothing, so whatever is amiss goes the long way to its error. */
  if (is_own && context && !context->settings.executor->on_device && A->assembled && !A->factortype && r != x &&
      r != b && x->map->n == A->cmap->n && b->map->n == rows && r->map->n == rows)
    PetscFunctionReturn(Multiply(A, PRODUCT_PLAIN, multiply, x, b, true, r));
  PetscCall(MatMult(A, x, r));
  PetscCall(VecAYPX(r, -1, b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* They keep the type that the matrix names. */
PetscErrorCode MatCreateVecs_Device(Mat A, Vec *right, Vec *left)
{
  PetscFunctionBegin;
  A->ops->getvecs             = NULL;
  const PetscErrorCode status = MatCreateVecs(A, right, left);
  A->ops->getvecs             = MatCreateVecs_Device;
  PetscCall(status);
  if (right) PetscCall(VecUseDevice(*right, true));
  if (left) PetscCall(VecUseDevice(*left, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagRunsKernels(Mat A, PetscBool *runs)
{
  *runs = (PetscBool)(!MatDistDiagGivesWay(A) && A->assembled && !A->structure_only && !A->factortype);
  return PETSC_SUCCESS;
}

static bool IsPlainBlock(Mat block)
{
  const struct _MatOps *aij            = &seqaij_parent.ops;
  PetscErrorCode (*dense_product)(Mat) = NULL;

  (void)MatFindOtherDenseProduct(block, &seqaij_parent, &dense_product);
  return MatDistDiagParent(block) && !dense_product && block->ops->transpose == aij->transpose &&
         block->ops->productsetfromoptions == aij->productsetfromoptions;
}

PetscErrorCode MatProductHasPlainBlocks(Mat C, bool is_plain_here, bool *is_plain)
{
  const Mat factors[]  = {C->product->A, C->product->B};
  int       everywhere = is_plain_here;

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    Mat blocks[2];

    if (!everywhere || MatDistDiagBase(factors[i]) != &mpiaij_parent) continue;
    PetscCall(MatMPIAIJGetBlocks(factors[i], &blocks[0], &blocks[1], NULL));
    everywhere = MatDistDiagParent(factors[i]) && IsPlainBlock(blocks[0]) && IsPlainBlock(blocks[1]);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)C)));
  *is_plain = everywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatProductNumericWithFactors(Mat A, Mat B, Mat C, PetscErrorCode (*numeric)(Mat))
{
  const Mat recorded[] = {C->product->A, C->product->B};

  C->product->A               = A;
  C->product->B               = B;
  const PetscErrorCode status = numeric(C);
  C->product->A               = recorded[0];
  C->product->B               = recorded[1];
  return status;
}
