static const char help[] =
    "Solves Poisson's equation with a solver that has the prefix flow_. -enable calls NodeAwareEnable().\n";

#include <nodeaware.h>
#include <petscdmda.h>
#include <petscksp.h>

#include "support/matrices.h"

enum {
  SIZE = 200
};

static PetscErrorCode FillLaplacian(DM grid, Mat A)
{
  DMDALocalInfo box;

  PetscFunctionBegin;
  PetscCall(DMDAGetLocalInfo(grid, &box));
  for (PetscInt point = 0; point < box.xm * box.ym; point++) {
    const PetscInt   i = box.xs + point % box.xm, j = box.ys + point / box.xm;
    const MatStencil row[5] = {{0, j, i, 0}, {0, j, i - 1, 0}, {0, j, i + 1, 0}, {0, j - 1, i, 0}, {0, j + 1, i, 0}};

    for (int k = 0; k < 5; k++)
      if (PetscMin(row[k].i, row[k].j) >= 0 && PetscMax(row[k].i, row[k].j) < SIZE)
        PetscCall(MatSetValuesStencil(A, 1, row, 1, &row[k], &(PetscScalar){k ? -1 : 4}, INSERT_VALUES));
  }
  PetscCall(Assemble(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscBool enables;
  DM        grid;
  Mat       A;
  Vec       x, b;
  KSP       ksp;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-enable", &enables));
  for (int i = 0; enables && i < 2; i++) PetscCall(NodeAwareEnable());
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, SIZE, SIZE,
                         PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, &grid));
  PetscCall(DMSetFromOptions(grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, &A));
  PetscCall(FillLaplacian(grid, A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOptionsPrefix(ksp, "flow_"));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "solved\n"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&grid));
  return PetscFinalize();
}
