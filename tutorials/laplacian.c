static const char help[] = "Builds a 1-D Laplacian from triplets, solves with it, and shows each rank's halo.\n"
                           "  -n N  the number of unknowns\n";

#include <nodeaware.h>
#include <petscksp.h>

/* Each rank gives the elements between its share of the points; the triplets find their rows' owners. */
static PetscErrorCode CreateLaplacian(PetscInt n, Mat *A)
{
  PetscInt     elements = n + 1, local = PETSC_DECIDE, end, *rows, *columns;
  PetscScalar *values;
  PetscCount   count = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &local, &elements));
  PetscCallMPI(MPI_Scan(&local, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  PetscCall(PetscMalloc3(4 * local, &rows, 4 * local, &columns, 4 * local, &values));
  for (PetscInt element = end - local; element < end; element++) {
    for (PetscInt row = PetscMax(element - 1, 0); row <= PetscMin(element, n - 1); row++) {
      for (PetscInt column = PetscMax(element - 1, 0); column <= PetscMin(element, n - 1); column++, count++) {
        rows[count]    = row;
        columns[count] = column;
        values[count]  = row == column ? 1 : -1;
      }
    }
  }
  PetscCall(MatCreateDistDiagFromTriplets(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, n, n, NULL, NULL, count, rows,
                                          columns, values, MAT_DISTDIAG_TRIPLETS_SEND, A, NULL, NULL));
  PetscCall(PetscFree3(rows, columns, values));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  PetscInt  n = 99, halo;
  PetscReal peak;
  Mat       A;
  Vec       x, b;
  KSP       ksp;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  PetscCall(CreateLaplacian(n, &A));
  PetscCall(MatDistDiagGetIndexMap(A, &halo, NULL));
  PetscCall(PetscSynchronizedPrintf(PETSC_COMM_WORLD, "rank %d reads %" PetscInt_FMT " remote values\n",
                                    PetscGlobalRank, halo));
  PetscCall(PetscSynchronizedFlush(PETSC_COMM_WORLD, PETSC_STDOUT));

  /* -u'' = 8 on the unit interval peaks at 1. */
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 8 / PetscSqr((PetscReal)n + 1)));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecNorm(x, NORM_INFINITY, &peak));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "peak %.4f\n", (double)peak));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
