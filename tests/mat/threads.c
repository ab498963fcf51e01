static const char help[] = "Multiplies matrices large enough to be shared among the threads, in every format.\n";

#include <dirent.h>
#include <nodeaware.h>

#include "support/diffusion.h"
#include "support/matrices.h"

static PetscErrorCode CountThreads(int *count)
{
  DIR *tasks = opendir("/proc/self/task");

  Expect(tasks, "No list of threads");
  for (*count = 0; readdir(tasks);) ++*count;
  closedir(tasks);
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckSeveralVectors(Mat A, Mat stock)
{
  PetscInt  count;
  PetscReal error;
  Mat       X, Y, expected;

  PetscFunctionBegin;
  PetscCall(MatGetSize(A, NULL, &count));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, count, 5, NULL, &X));
  PetscCall(MatSetRandom(X, NULL));
  PetscCall(MatMatMult(A, X, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &Y));
  PetscCall(MatMatMult(stock, X, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &expected));
  PetscCall(MatAXPY(Y, -1, expected, SAME_NONZERO_PATTERN));
  PetscCall(MatNorm(Y, NORM_FROBENIUS, &error));
  Expect(error < 1e-10, "Several vectors are off by %g", (double)error);
  PetscCall(MatDestroy(&X));
  PetscCall(MatDestroy(&Y));
  PetscCall(MatDestroy(&expected));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  Mat stock[4], A;
  int before = 0, after = 0;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(
      CreateStencil(PETSC_COMM_WORLD, (Stencil){{43, 21, 17}, 1, PETSC_FALSE, PETSC_FALSE, PETSC_FALSE}, &stock[0]));
  PetscCall(
      CreateStencil(PETSC_COMM_WORLD, (Stencil){{11, 13, 17}, 3, PETSC_TRUE, PETSC_FALSE, PETSC_FALSE}, &stock[1]));
  PetscCall(CreateMeshGraph(PETSC_COMM_WORLD, 2, 9000, 9, PETSC_FALSE, &stock[2]));
  /* One long run of diagonals. */
  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, (Diffusion){.size = 30011, .jump = 7, .line = PETSC_TRUE}, &stock[3]));
  PetscCall(CountThreads(&before));
  for (int i = 0; i < 4; i++) {
    for (int format = MAT_DISTDIAG_FORMAT_AUTO; format <= MAT_DISTDIAG_FORMAT_SORTED; format++) {
      PetscCall(MatConvert(stock[i], MATDISTDIAG, MAT_INITIAL_MATRIX, &A));
      PetscCall(MatDistDiagSetFormat(A, (MatDistDiagFormat)format));
      PetscCall(ExpectSameProducts(A, stock[i], MatDistDiagFormats[format]));
      PetscCall(CheckSeveralVectors(A, stock[i]));
      PetscCall(MatDestroy(&A));
    }
    PetscCall(MatDestroy(&stock[i]));
  }
  PetscCall(CountThreads(&after));
  Expect(after > before, "No thread was started");
  return FinishChecks();
}
