static const char help[] =
    "The pressure equation of a channel: periodic in x and z, with walls and stretched cells in y.\n"
    "It is solved directly on three grids, and the error falls by 4 with each.\n";

#include <nodeaware.h>
#include <petscksp.h>

/* The face below cell j, for walls at -1 and 1. */
static PetscReal Face(PetscInt j, PetscInt cells)
{
  return PetscTanhReal(1.5 * (2 * (PetscReal)j / (PetscReal)cells - 1)) / PetscTanhReal(1.5);
}

static PetscReal Centre(PetscInt j, PetscInt cells)
{
  return (Face(j, cells) + Face(j + 1, cells)) / 2;
}

/* Finite volumes for minus the Laplacian. No flux crosses a wall. */
static PetscErrorCode SetRow(Mat A, PetscInt i, PetscInt j, PetscInt k, PetscInt n)
{
  const PetscReal step = 2 * PETSC_PI / (PetscReal)n, height = Face(j + 1, n) - Face(j, n),
                  along       = height / (step * step);
  const PetscReal below       = j > 0 ? 1 / (Centre(j, n) - Centre(j - 1, n)) : 0,
                  above       = j < n - 1 ? 1 / (Centre(j + 1, n) - Centre(j, n)) : 0;
  const MatStencil  columns[] = {{k, j, i, 0},
                                 {k, j, i - 1, 0},
                                 {k, j, i + 1, 0},
                                 {k - 1, j, i, 0},
                                 {k + 1, j, i, 0},
                                 {k, PetscMax(j - 1, 0), i, 0},
                                 {k, PetscMin(j + 1, n - 1), i, 0}};
  const PetscScalar values[]  = {4 * along + below + above, -along, -along, -along, -along, -below, -above};

  return MatSetValuesStencil(A, 1, columns, 7, columns, values, ADD_VALUES);
}

/* The exact pressure is sin x cos(pi y) cos 2z. */
static PetscErrorCode Assemble(DM dm, PetscInt n, Mat A, Vec source, Vec exact)
{
  PetscScalar ***f, ***p;
  PetscInt       start[3], count[3];

  PetscFunctionBeginUser;
  PetscCall(DMPencilGetCorners(dm, start, count));
  PetscCall(DMPencilVecGetArray(dm, source, &f));
  PetscCall(DMPencilVecGetArray(dm, exact, &p));
  for (PetscInt k = start[2]; k < start[2] + count[2]; k++) {
    for (PetscInt j = start[1]; j < start[1] + count[1]; j++) {
      for (PetscInt i = start[0]; i < start[0] + count[0]; i++) {
        const PetscReal step = 2 * PETSC_PI / (PetscReal)n;

        p[k][j][i] = PetscSinReal(step * (PetscReal)i) * PetscCosReal(PETSC_PI * Centre(j, n)) *
                     PetscCosReal(2 * step * (PetscReal)k);
        f[k][j][i] = (5 + PETSC_PI * PETSC_PI) * p[k][j][i] * (Face(j + 1, n) - Face(j, n));
        PetscCall(SetRow(A, i, j, k, n));
      }
    }
  }
  PetscCall(DMPencilVecRestoreArray(dm, exact, &p));
  PetscCall(DMPencilVecRestoreArray(dm, source, &f));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(0);
}

static PetscErrorCode Solve(PetscInt n, PetscReal *error)
{
  DM  dm;
  Mat A;
  Vec source, pressure, exact;
  KSP ksp;
  PC  pc;

  PetscFunctionBeginUser;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){n, n, n}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMPencilSetHalo(dm, (PetscInt[]){1, 1, 1}, (PetscBool[]){PETSC_TRUE, PETSC_FALSE, PETSC_TRUE},
                            DMDA_STENCIL_STAR, PETSC_FALSE));
  PetscCall(DMSetUp(dm));
  PetscCall(DMCreateMatrix(dm, &A));
  PetscCall(DMCreateGlobalVector(dm, &source));
  PetscCall(VecDuplicate(source, &pressure));
  PetscCall(VecDuplicate(source, &exact));
  PetscCall(Assemble(dm, n, A, source, exact));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPPREONLY));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCPENCILPOISSON));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, source, pressure));
  PetscCall(VecAXPY(pressure, -1, exact));
  PetscCall(VecNorm(pressure, NORM_INFINITY, error));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&exact));
  PetscCall(VecDestroy(&pressure));
  PetscCall(VecDestroy(&source));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  PetscReal error = 0, coarser = 0;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  for (PetscInt n = 16; n <= 64; n *= 2) {
    PetscCall(Solve(n, &error));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%2" PetscInt_FMT "^3: error %.3e", n, (double)error));
    if (coarser > 0) PetscCall(PetscPrintf(PETSC_COMM_WORLD, ", order %.2f", (double)PetscLog2Real(coarser / error)));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
    coarser = error;
  }
  return PetscFinalize();
}
