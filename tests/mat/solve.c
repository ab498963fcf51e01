static const char help[] =
    "A program that knows nothing of nodeaware: it solves on a DMDA and prints every bit of the result.\n";

#include <petscdmda.h>
#include <petscksp.h>

#include "support/matrices.h"

/* A shifted Laplacian with two coupled fields, or one under -dof 1. With -zero_pivot the first pivot of an LU factorisation is 0. */
static PetscErrorCode FillMatrix(DM grid, Mat A)
{
  DMDALocalInfo box;
  PetscBool     zero_pivot = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-zero_pivot", &zero_pivot, NULL));
  PetscCall(DMDAGetLocalInfo(grid, &box));
  for (PetscInt unknown = 0; unknown < box.dof * box.xm * box.ym; unknown++) {
    const PetscInt c = unknown % box.dof, i = box.xs + unknown / box.dof % box.xm,
                   j             = box.ys + unknown / box.dof / box.xm;
    const MatStencil  columns[6] = {{0, j, i, c},     {0, j, i, 1 - c}, {0, j, i - 1, c},
                                    {0, j, i + 1, c}, {0, j - 1, i, c}, {0, j + 1, i, c}};
    const PetscScalar values[6]  = {zero_pivot && !(i + j + c) ? 0 : 4.3, -0.25, -1, -1, -1, -1};

    for (int k = 0; k < 6; k++)
      if (columns[k].c < box.dof && columns[k].i >= 0 && columns[k].i < box.mx && columns[k].j >= 0 &&
          columns[k].j < box.my)
        PetscCall(MatSetValuesStencil(A, 1, columns, 1, &columns[k], &values[k], INSERT_VALUES));
  }
  PetscCall(Assemble(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintColours(Mat A)
{
  MatColoring coloring;
  ISColoring  result;
  PetscInt    count;

  PetscFunctionBegin;
  PetscCall(MatColoringCreate(A, &coloring));
  PetscCall(MatColoringSetFromOptions(coloring));
  PetscCall(MatColoringApply(coloring, &result));
  PetscCall(ISColoringGetColors(result, NULL, &count, NULL));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "colours %" PetscInt_FMT "\n", count));
  PetscCall(ISColoringDestroy(&result));
  PetscCall(MatColoringDestroy(&coloring));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  DM                 grid;
  Mat                A;
  Vec                x, b;
  KSP                ksp;
  PC                 pc;
  MatType            type;
  KSPConvergedReason reason;
  PetscInt           iterations, dof = 2;
  PetscReal          norm;
  PetscBool          colours, use_grid;
  char               bits[64];

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-dof", &dof, NULL));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_use_dm", &use_grid));
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 33, 33, PETSC_DECIDE,
                         PETSC_DECIDE, dof, 1, NULL, NULL, &grid));
  PetscCall(DMSetFromOptions(grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, &A));
  PetscCall(FillMatrix(grid, A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(FillRandomly(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPGetPC(ksp, &pc));
  if (use_grid) PetscCall(PCSetDM(pc, grid));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(VecNorm(x, NORM_2, &norm));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-mat_coloring_type", &colours));
  if (colours) PetscCall(PrintColours(A));
  PetscCall(MatGetType(A, &type));
  (void)snprintf(bits, sizeof(bits), "%a", (double)norm);
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "type %s\nreason %s\niterations %" PetscInt_FMT "\nnorm %s\n", type,
                        KSPConvergedReasons[reason], iterations, bits));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&grid));
  return PetscFinalize();
}
