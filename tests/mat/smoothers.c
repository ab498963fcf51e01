static const char help[] = "Chebyshev and Richardson without norms take PETSc's steps, in fewer passes.\n";

#include <nodeaware.h>
#include <petscksp.h>

#include "support/elements.h"
#include "support/paths.h"

#define OURS "takes the smoother's steps"

enum {
  ROUNDINGS = 2000
};

static char device[32]; /* the executor that stands in for cpu, or nothing */

static PetscErrorCode CreateSmoother(Mat A, const char options[], KSP *ksp)
{
  PetscOptions own;

  PetscCall(PetscOptionsCreate(&own));
  PetscCall(PetscOptionsInsertString(own, "-ksp_norm_type none -pc_type jacobi"));
  PetscCall(PetscOptionsInsertString(own, options));
  PetscCall(PetscOptionsPush(own));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscCall(PetscOptionsPop());
  return PetscOptionsDestroy(&own);
}

static PetscErrorCode Compare(const KSP ksps[2], Vec b, const Vec x[2], const char what[])
{
  /* PETSc's fourth kind has room for no more steps than it was set up for. */
  for (PetscInt steps = 9; steps >= 0; steps--) {
    KSPConvergedReason reasons[2];
    PetscInt           iterations[2];

    PetscCall(FillRandomly(b, (uint64_t)steps));
    for (int i = 0; i < 2; i++) {
      PetscCall(FillRandomly(x[i], 20));
      PetscCall(KSPSetInitialGuessNonzero(ksps[i], (PetscBool)(steps % 2)));
      PetscCall(KSPSetTolerances(ksps[i], PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT, 1 + steps / 2));
      PetscCall(KSPSolve(ksps[i], b, x[i]));
      PetscCall(KSPGetConvergedReason(ksps[i], &reasons[i]));
      PetscCall(KSPGetIterationNumber(ksps[i], &iterations[i]));
    }
    Expect(reasons[0] == reasons[1] && iterations[0] == iterations[1], "%s: reason %d after %d steps", what,
           (int)reasons[1], (int)iterations[1]);
    PetscCall(ExpectElements(x[1], x[0], ROUNDINGS, what));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode Change(KSP ksp, Mat A, int change)
{
  MatNullSpace constants;

  if (change == 0) return MatShift(A, 3);
  if (change == 1) {
    PetscCall(KSPRichardsonSetScale(ksp, 0.6));
    return KSPChebyshevSetEigenvalues(ksp, 1.9, 0.4);
  }
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
  PetscCall(MatSetNullSpace(A, constants));
  return MatNullSpaceDestroy(&constants);
}

static PetscErrorCode CheckLife(Mat aij, KernelSet kernels, const char format[], const char options[], bool is_ours)
{
  Mat A[2];
  KSP ksps[2];
  Vec b, x[2];

  PetscFunctionBegin;
  PetscCall(MatDuplicate(aij, MAT_COPY_VALUES, &A[0]));
  PetscCall(ConvertWith(aij, kernels, format, &A[1]));
  if (device[0] && kernels != KERNELS_REFERENCE) {
    PetscCall(PetscOptionsSetValue(NULL, "-nodeaware_executor", device));
    PetscCall(MatSetFromOptions(A[1]));
  }
  PetscCall(MatCreateVecs(aij, NULL, &b));
  for (int i = 0; i < 2; i++) {
    PetscCall(CreateSmoother(A[i], options, &ksps[i]));
    PetscCall(VecDuplicate(b, &x[i]));
  }
  PetscCall(ForgetNotes());
  PetscCall(Compare(ksps, b, x, options));
  if (!PetscGlobalRank) PetscCall(ExpectNote(OURS, is_ours, options));
  for (int change = 0; change < 3; change++) {
    for (int i = 0; i < 2; i++) PetscCall(Change(ksps[i], A[i], change));
    PetscCall(Compare(ksps, b, x, options));
  }
  for (int i = 0; i < 2; i++) {
    PetscCall(KSPDestroy(&ksps[i]));
    PetscCall(MatDestroy(&A[i]));
    PetscCall(VecDestroy(&x[i]));
  }
  PetscCall(VecDestroy(&b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The last has rows with no entries, for which Jacobi takes a diagonal of 1. */
static PetscErrorCode CreateOperator(int kind, Mat *A)
{
  PetscInt first;

  if (kind == 0) return CreateSweepable(PETSC_COMM_WORLD, 1, PETSC_TRUE, A);
  PetscCall(CreateMeshOperator(
      PETSC_COMM_WORLD, (MeshShape){kind == 1 ? 3000 : 200, kind, kind == 3 ? DECOUPLED : COUPLED, true, false}, 1, A));
  PetscCall(MatGetOwnershipRange(*A, &first, NULL));
  if (kind < 4) return PETSC_SUCCESS;
  PetscCall(MatZeroRows(*A, 2, (PetscInt[]){first + 7, first + 90}, 0, NULL, NULL));
  return MatSetOption(*A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE);
}

int main(int argc, char **argv)
{
  const char *const chebyshev = "-ksp_type chebyshev -ksp_chebyshev_eigenvalues 0.2,2.1";
  const bool        is_known  = PETSC_VERSION_LT(3, 19, 0) || PETSC_VERSION_GE(3, 20, 0);
  Mat               A;
  PetscInt64        uploaded;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetString(NULL, NULL, "-device", device, sizeof(device), NULL));
  PetscCall(WatchNotes());
  for (int kind = 0; kind < 5; kind++) {
    PetscCall(CreateOperator(kind, &A));
    PetscCall(CheckLife(A, KERNELS_BEST, "auto", chebyshev, is_known));
    PetscCall(CheckLife(A, KERNELS_BEST, "csr", "-ksp_type richardson -ksp_richardson_scale 0.8", true));
    PetscCall(CheckLife(A, KERNELS_PORTABLE, "auto", "-ksp_type richardson -pc_jacobi_type rowmax", true));
    if (kind == 2) {
      PetscCall(CheckLife(A, KERNELS_BEST, "auto",
                          "-ksp_type chebyshev -ksp_chebyshev_eigenvalues 0.5,1.1 -pc_type sor", is_known));
      PetscCall(CheckLife(A, KERNELS_BEST, "auto", "-ksp_type chebyshev -ksp_chebyshev_esteig_steps 3", is_known));
      PetscCall(CheckLife(A, KERNELS_BEST, "auto", "-ksp_type richardson -ksp_richardson_self_scale", false));
      PetscCall(CheckLife(A, KERNELS_BEST, "auto", "-ksp_type richardson -pc_type sor", false));
      PetscCall(CheckLife(A, KERNELS_BEST, "auto",
                          "-ksp_type chebyshev -ksp_chebyshev_esteig_steps 3 -ksp_norm_type preconditioned", false));
      PetscCall(CheckLife(A, KERNELS_BEST, "auto",
                          "-ksp_type chebyshev -ksp_chebyshev_eigenvalues 0.2,2.1 -pc_type ksp", false));
      PetscCall(CheckLife(A, KERNELS_REFERENCE, "auto", chebyshev, false));
      if (PETSC_VERSION_GE(3, 19, 0))
        PetscCall(CheckLife(A, KERNELS_BEST, "auto",
                            "-ksp_type chebyshev -ksp_chebyshev_esteig_steps 3 -ksp_chebyshev_kind fourth", false));
    }
    PetscCall(MatDestroy(&A));
  }
  PetscCall(NodeAwareGetDeviceTraffic(&uploaded, NULL, NULL));
  Expect(!device[0] || uploaded, "Nothing went to the device");
  return FinishChecks();
}
