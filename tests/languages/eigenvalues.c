/* A SLEPc program that knows nothing of nodeaware. It prints the three largest eigenvalues of a 2-D Laplacian. */
#include <slepceps.h>

enum {
  WIDTH  = 30,
  HEIGHT = 23, /* unlike the width, so that no eigenvalue is double */
  ROWS   = WIDTH * HEIGHT,
  WANTED = 3
};

static PetscErrorCode CreateLaplacian(Mat *A)
{
  PetscInt first, end;

  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatSetUp(*A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    PetscCall(MatSetValue(*A, row, row, 4, INSERT_VALUES));
    if (row % WIDTH > 0) PetscCall(MatSetValue(*A, row, row - 1, -1, INSERT_VALUES));
    if (row % WIDTH < WIDTH - 1) PetscCall(MatSetValue(*A, row, row + 1, -1, INSERT_VALUES));
    if (row >= WIDTH) PetscCall(MatSetValue(*A, row, row - WIDTH, -1, INSERT_VALUES));
    if (row < ROWS - WIDTH) PetscCall(MatSetValue(*A, row, row + WIDTH, -1, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscScalar value;
  PetscInt    iterations;
  Mat         A;
  EPS         eps;

  PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
  PetscCall(CreateLaplacian(&A));
  PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps));
  PetscCall(EPSSetOperators(eps, A, NULL));
  PetscCall(EPSSetProblemType(eps, EPS_HEP));
  PetscCall(EPSSetDimensions(eps, WANTED, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(EPSSetFromOptions(eps));
  PetscCall(EPSSolve(eps));
  PetscCall(EPSGetIterationNumber(eps, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "iterations %" PetscInt_FMT "\nanswer", iterations));
  for (PetscInt i = 0; i < WANTED; i++) {
    PetscCall(EPSGetEigenvalue(eps, i, &value, NULL));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, " %.16e", (double)PetscRealPart(value)));
  }
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
  PetscCall(EPSDestroy(&eps));
  PetscCall(MatDestroy(&A));
  return SlepcFinalize();
}
