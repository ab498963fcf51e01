static const char help[] =
    "Multiplies often enough for a trial of the strategies, and holds every product against AIJ's.\n";

#include <nodeaware.h>

#include "support/check.h"
#include "support/matrices.h"

enum {
  ROWS     = 40,
  PRODUCTS = 210
};

static PetscErrorCode CreateCoupled(Mat *A)
{
  Random   random = {1 + (unsigned)PetscGlobalRank};
  PetscInt first;

  PetscFunctionBegin;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, ROWS, ROWS, PETSC_DECIDE, PETSC_DECIDE, 5, NULL, 5, NULL, A));
  PetscCall(MatGetOwnershipRange(*A, &first, NULL));
  for (PetscInt i = 0; i < 5 * ROWS; i++)
    PetscCall(MatSetValue(*A, first + i / 5, RandomBelow(&random, (PetscInt)ROWS * PetscGlobalSize), (PetscReal)(i % 7),
                          ADD_VALUES));
  PetscCall(Assemble(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Small whole numbers, so that the order of a sum does not show. */
static PetscErrorCode Compare(Mat A, Mat ours, int step, Vec x, Vec expected, Vec found)
{
  PetscErrorCode (*multiply)(Mat, Vec, Vec) = step % 2 ? MatMultTranspose : MatMult;
  PetscScalar *values;
  PetscReal    error;

  PetscFunctionBegin;
  PetscCall(VecGetArrayWrite(x, &values));
  for (int i = 0; i < ROWS; i++) values[i] = (PetscReal)((step + 3 * i + PetscGlobalRank) % 101);
  PetscCall(VecRestoreArrayWrite(x, &values));
  PetscCall(multiply(A, x, expected));
  PetscCall(multiply(ours, x, found));
  PetscCall(VecAXPY(found, -1, expected));
  PetscCall(VecNorm(found, NORM_INFINITY, &error));
  Expect(error == 0, "product %d is off by %g", step, (double)error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  Mat      A, ours;
  Vec      x, expected, found;
  PetscInt products = PRODUCTS;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-products", &products, NULL));
  PetscCall(CreateCoupled(&A));
  PetscCall(MatConvert(A, MATDISTDIAG, MAT_INITIAL_MATRIX, &ours));
  PetscCall(MatCreateVecs(A, &x, &expected));
  PetscCall(VecDuplicate(x, &found));
  for (int step = 0; step < 2 * products; step++) PetscCall(Compare(A, ours, step, x, expected, found));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&expected));
  PetscCall(VecDestroy(&found));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&ours));
  return FinishChecks();
}
