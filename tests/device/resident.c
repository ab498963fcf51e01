static const char help[] = "Checks that data stays on the device, by the bytes that cross to and from the host.\n";

#include <nodeaware.h>

#include "support/diffusion.h"
#include "support/matrices.h"

/* Of vectors and matrices, in both directions, since the last call. */
static PetscErrorCode CountCopied(PetscInt64 *bytes)
{
  static PetscInt64 before;
  PetscInt64        up, down;

  PetscCall(NodeAwareGetDeviceTraffic(&up, &down, NULL));
  *bytes = up + down - before;
  before = up + down;
  return PETSC_SUCCESS;
}

static PetscErrorCode ExpectCopied(PetscInt64 expected, const char what[])
{
  PetscInt64 bytes;

  PetscCall(CountCopied(&bytes));
  Expect(bytes == expected, "%s copied %" PetscInt64_FMT " bytes, not %" PetscInt64_FMT, what, bytes, expected);
  return PETSC_SUCCESS;
}

/* The first solve brings everything to the device. The second copies nothing, and is checked on the host. */
static PetscErrorCode Solve(void)
{
  Diffusion  problem;
  Mat        A, stock;
  Vec        x, b, residual;
  KSP        ksp;
  PetscReal  error, norm;
  PetscInt   iterations;
  PetscInt64 bytes;
  MatInfo    info;

  PetscFunctionBegin;
  PetscCall(DiffusionFromOptions(&problem));
  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, problem, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(FillRandomly(x, 1));
  PetscCall(MatMult(A, x, b));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetTolerances(ksp, 1e-9, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(CountCopied(&bytes));
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  Expect((double)bytes >= info.nz_used * sizeof(PetscScalar), "The matrix did not go to the device");
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(ExpectCopied(0, "A solve"));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d iterations\n", (int)iterations));

  PetscCall(VecDuplicate(b, &residual));
  PetscCall(MatScale(A, 1 + PETSC_MACHINE_EPSILON));
  PetscCall(MatMult(A, x, residual));
  PetscCall(ExpectCopied((PetscInt64)info.nz_used * (PetscInt64)sizeof(PetscScalar), "A product with new values"));
  PetscCall(MatConvert(A, MATBAIJ, MAT_INITIAL_MATRIX, &stock));
  PetscCall(MatResidual(stock, b, x, residual));
  PetscCall(VecNorm(residual, NORM_2, &error));
  PetscCall(VecNorm(b, NORM_2, &norm));
  Expect(error < 1e-6 * norm, "The residual is %g", (double)(error / norm));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&residual));
  PetscCall(MatDestroy(&stock));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A transpose, a halo and with FFTW a transform, twice over. */
static PetscErrorCode Pencils(void)
{
  DM         dm, sibling;
  Vec        field, other, local, spectrum = NULL;
  Mat        F = NULL;
  PetscInt64 bytes, staged;

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){8, 6, 10}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMPencilSetHalo(dm, (PetscInt[]){1, 1, 1}, (PetscBool[]){PETSC_TRUE, PETSC_TRUE, PETSC_TRUE},
                            DMDA_STENCIL_BOX, PETSC_FALSE));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, DM_Z, &sibling));
  PetscCall(DMCreateGlobalVector(dm, &field));
  PetscCall(DMCreateGlobalVector(sibling, &other));
  PetscCall(DMCreateLocalVector(dm, &local));
#ifdef NODEAWARE_FFTW
  PetscCall(DMPencilCreateFFT(dm, &F));
  PetscCall(MatCreateVecs(F, NULL, &spectrum));
#endif
  PetscCall(FillRandomly(field, 1));
  for (int round = 0; round < 2; round++) {
    PetscCall(CountCopied(&bytes));
    PetscCall(DMPencilTranspose(dm, field, other));
    PetscCall(DMPencilTranspose(dm, other, field));
    PetscCall(DMGlobalToLocal(dm, field, INSERT_VALUES, local));
    PetscCall(DMLocalToGlobal(dm, local, ADD_VALUES, field));
    if (F) PetscCall(MatMult(F, field, spectrum));
    if (F) PetscCall(MatSolve(F, spectrum, field));
  }
  PetscCall(ExpectCopied(0, "A round"));
  PetscCall(NodeAwareGetDeviceTraffic(NULL, NULL, &staged));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt64_FMT " bytes staged\n", staged));
  PetscCall(MatDestroy(&F));
  PetscCall(VecDestroy(&spectrum));
  PetscCall(VecDestroy(&field));
  PetscCall(VecDestroy(&other));
  PetscCall(VecDestroy(&local));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase((NamedCase[]){NAMED(Solve), NAMED(Pencils), {0}}));
  return FinishChecks();
}
