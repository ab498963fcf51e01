#include "mat/distdiagimpl.h"

PetscErrorCode MatDistDiagMultiply(Mat A, ArrayProductFn *multiply, Vec x, Vec addend, Vec y)
{
  Product product = {0};

  PetscFunctionBegin;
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
  PetscFunctionReturn(PETSC_SUCCESS);
}
