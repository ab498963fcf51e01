static const char help[] = "Solves a diffusion problem, and checks the true residual.\n";

#include <petscksp.h>

#include "support/diffusion.h"
#include "support/matrices.h"

static PetscErrorCode Solve(void)
{
  Diffusion problem;
  Mat       A;
  Vec       x, b, residual;
  KSP       ksp;
  PetscReal error, norm;
  PetscInt  iterations;
  PetscBool lenient;

  PetscFunctionBegin;
  PetscCall(DiffusionFromOptions(&problem));
  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, problem, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &residual));
  /* Smooth and rough parts alike, and in the range of a singular operator. */
  PetscCall(FillRandomly(b, 1));
  if (!problem.neumann) PetscCall(VecShift(b, 1));
  else {
    PetscScalar mean;

    PetscCall(VecMean(b, &mean));
    PetscCall(VecShift(b, -mean));
  }
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(MatResidual(A, b, x, residual));
  PetscCall(VecNorm(residual, NORM_2, &error));
  PetscCall(VecNorm(b, NORM_2, &norm));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  /* A benchmark also reports the solvers that fail. */
  PetscCall(PetscOptionsHasName(NULL, NULL, "-any_residual", &lenient));
  Expect(lenient || error <= 1e-7 * norm, "The residual is %g after %d iterations", (double)(error / norm),
         (int)iterations);
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d iterations\n", (int)iterations));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&residual));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Starting MPI takes longer than most solves, so -variants 'OPTIONS;OPTIONS' runs several. */
int main(int argc, char **argv)
{
  char variants[4096] = " ", *common, *rest = variants;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-variants", variants, sizeof(variants), NULL));
  PetscCall(PetscOptionsClearValue(NULL, "-variants"));
  PetscCall(PetscOptionsGetAll(NULL, &common));
  for (const char *variant; (variant = strsep(&rest, ";"));) {
    PetscOptions options;

    PetscCall(PetscOptionsCreate(&options));
    PetscCall(PetscOptionsInsertString(options, common));
    PetscCall(PetscOptionsInsertString(options, variant));
    PetscCall(PetscOptionsPush(options));
    PetscCall(Solve());
    PetscCall(PetscOptionsPop());
    PetscCall(PetscOptionsDestroy(&options));
  }
  PetscCall(PetscFree(common));
  return FinishChecks();
}
