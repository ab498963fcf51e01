#include "mat/distdiagimpl.h"

PetscErrorCode MatDistDiagMultiply(Mat A, ProductKind kind, ArrayProductFn *multiply, Vec x, Vec addend, Vec y)
{
  Product product = {0};
  Usage  *usage;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetUsage(A, kind, 1, &usage));
  const double started = UsageClock(usage);
  PetscCall(VecGetArrayRead(x, &product.x));
  if (addend == y) {
    PetscCall(VecGetArray(y, &product.y));
    product.addend = product.y;
  } else {
    if (addend) PetscCall(VecGetArrayRead(addend, &product.addend));
    PetscCall(VecGetArrayWrite(y, &product.y));
  }
  PetscCall(multiply(A, product));
  if (addend == y) PetscCall(VecRestoreArray(y, &product.y));
  else {
    PetscCall(VecRestoreArrayWrite(y, &product.y));
    if (addend) PetscCall(VecRestoreArrayRead(addend, &product.addend));
  }
  PetscCall(VecRestoreArrayRead(x, &product.x));
  PetscCall(MatDistDiagRecordCall(A, kind, usage, started));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagRunsKernels(Mat A, PetscBool *runs)
{
  const AijParent *parent = MatDistDiagParent(A);
  Mat_DistDiag    *context;

  PetscCall(MatDistDiagGetContext(A, &context));
  *runs = (PetscBool)(context && parent && A->assembled && !A->structure_only && !A->factortype &&
                      (parent == &seqaij_parent || !MatMPIDistDiagGivesWay(A)));
  return PETSC_SUCCESS;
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
