static const char help[] = "Solves the saved system of -f FILE and -block_size. It knows nothing of the plugin.\n";

#include <petscksp.h>

#include "support/systems.h"

int main(int argc, char **argv)
{
  char path[PETSC_MAX_PATH_LEN] = "";
  Mat  A;
  Vec  x, b;
  KSP  ksp;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-f", path, sizeof(path), NULL));
  PetscCall(LoadSystem(path, &A, &b));
  PetscCall(MatSetOption(A, MAT_SPD, PETSC_TRUE));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
