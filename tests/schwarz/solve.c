static const char help[] =
    "Solves a diffusion problem on a grid, or with -physics one on a plate, and checks the true residual.\n"
    "-row_decades D scales each row by up to 10^D at random, and -unit_diagonal divides it by its diagonal.\n"
    "-coordinates gives them to the PC. -then NAME=VALUE solves again, with the same KSP and that option changed.\n";

#include <petscksp.h>

#include "support/diffusion.h"
#include "support/matrices.h"
#include "support/plate.h"

static bool Has(const char option[])
{
  PetscBool has = PETSC_FALSE;

  (void)PetscOptionsHasName(NULL, NULL, option, &has);
  return has;
}

/* Smooth and rough parts alike, and in the range of a singular operator. */
static PetscErrorCode FillRightSide(Mat A, Vec work, Vec b)
{
  PetscScalar mean;

  PetscFunctionBegin;
  PetscCall(FillRandomly(b, 1));
  PetscCall(VecMean(b, &mean));
  PetscCall(VecShift(b, Has("-neumann") ? -mean : 1));
  if (!Has("-pocket")) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecCopy(b, work));
  PetscCall(MatMult(A, work, b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ScaleRows(Mat A, Vec factors, Vec b)
{
  PetscReal decades = 0;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-row_decades", &decades, NULL));
  if (Has("-unit_diagonal")) {
    PetscCall(MatGetDiagonal(A, factors));
    PetscCall(VecReciprocal(factors));
  } else if (decades != 0) {
    PetscCall(FillRandomly(factors, 2));
    PetscCall(VecAbs(factors));
    PetscCall(VecScale(factors, decades * PetscLogReal(10)));
    PetscCall(VecExp(factors));
  } else PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDiagonalScale(A, factors, NULL));
  PetscCall(VecPointwiseMult(b, b, factors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveAndCheck(KSP ksp, Mat A)
{
  Vec       x, b, residual;
  PetscReal error, norm, tolerance;
  PetscInt  iterations;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &residual));
  PetscCall(FillRightSide(A, residual, b));
  PetscCall(ScaleRows(A, residual, b));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(MatResidual(A, b, x, residual));
  PetscCall(VecNorm(residual, NORM_2, &error));
  PetscCall(VecNorm(b, NORM_2, &norm));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPGetTolerances(ksp, &tolerance, NULL, NULL, NULL));
  /* A benchmark also reports the solvers that fail. */
  Expect(Has("-any_residual") || error <= 10 * tolerance * norm, "The residual is %g after %d iterations",
         (double)(error / norm), (int)iterations);
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d iterations\n", (int)iterations));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&residual));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GiveCoordinates(KSP ksp, Mat A, Plate plate)
{
  PetscReal *coordinates;
  PetscInt   count;
  PC         pc;

  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(GetPlateCoordinates(A, plate, &count, &coordinates));
  PetscCall(PCSetCoordinates(pc, 2, count, coordinates));
  return PetscFree(coordinates);
}

static PetscErrorCode Solve(void)
{
  char      later[256] = "-";
  Diffusion problem;
  Plate     plate;
  Mat       A;
  KSP       ksp;

  PetscFunctionBegin;
  PetscCall(DiffusionFromOptions(&problem));
  PetscCall(PlateFromOptions(&plate));
  PetscCall(Has("-physics") ? CreatePlate(PETSC_COMM_WORLD, plate, &A)
                            : CreateDiffusion(PETSC_COMM_WORLD, problem, &A));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(ksp, 1e-8, 0, 1e10, PETSC_CURRENT));
  PetscCall(KSPSetFromOptions(ksp));
  if (Has("-coordinates")) PetscCall(GiveCoordinates(ksp, A, plate));
  PetscCall(SolveAndCheck(ksp, A));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-then", later + 1, sizeof(later) - 1, NULL));
  if (later[1]) {
    char       *value = later;
    const char *name  = strsep(&value, "=");

    PetscCall(PetscOptionsSetValue(NULL, name, value));
    PetscCall(PlateFromOptions(&plate));
    PetscCall(SetPlateValues(A, plate));
    PetscCall(SolveAndCheck(ksp, A));
  }
  PetscCall(KSPDestroy(&ksp));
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
