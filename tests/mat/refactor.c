static const char help[] = "ILU and ICC for new values in an old pattern solve as AIJ's do, also past a zero pivot.\n";

#include <nodeaware.h>

#include "support/matrices.h"
#include "support/paths.h"

static PetscErrorCode ExpectSameSolution(PC pcs[2], Mat A, uint64_t seed, int round)
{
  PCFailedReason reasons[2];
  Vec            b, x[2];
  PetscReal      size, error;

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) PetscCall(PCGetFailedReason(pcs[i], &reasons[i]));
  Expect(reasons[0] == reasons[1], "Seed %d, round %d: only one factorisation failed", (int)seed, round);
  if (reasons[0]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatCreateVecs(A, &x[0], &b));
  PetscCall(VecDuplicate(b, &x[1]));
  PetscCall(FillRandomly(b, seed));
  for (int i = 0; i < 2; i++) PetscCall(PCApply(pcs[i], b, x[i]));
  PetscCall(VecNorm(x[1], NORM_2, &size));
  PetscCall(VecAXPY(x[0], -1, x[1]));
  PetscCall(VecNorm(x[0], NORM_2, &error));
  Expect(error <= 1000 * PETSC_MACHINE_EPSILON * size, "Seed %d, round %d: off by %g of %g", (int)seed, round,
         (double)error, (double)size);
  for (Vec *each = (Vec[]){b, x[0], x[1], NULL}; *each; each++) PetscCall(VecDestroy(each));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSeed(uint64_t seed)
{
  const MatFactorShiftType shifts[]     = {MAT_SHIFT_NONE, MAT_SHIFT_NONZERO, MAT_SHIFT_POSITIVE_DEFINITE,
                                           MAT_SHIFT_INBLOCKS};
  const bool               is_symmetric = seed / 4 % 2 && !PetscDefined(USE_COMPLEX);
  Mat                      A[2];
  PC                       pcs[2];

  PetscFunctionBegin;
  if (seed % 3) PetscCall(CreateSweepable(PETSC_COMM_SELF, seed, (PetscBool)is_symmetric, &A[1]));
  else PetscCall(CreateStencil(PETSC_COMM_SELF, (Stencil){{5, 6, 4}, 3, .symmetric = (PetscBool)is_symmetric}, &A[1]));
  PetscCall(MatConvert(A[1], MATDISTDIAG, MAT_INITIAL_MATRIX, &A[0]));
  for (int i = 0; i < 2; i++) {
    PetscCall(PCCreate(PETSC_COMM_SELF, &pcs[i]));
    PetscCall(PCSetType(pcs[i], is_symmetric ? PCICC : PCILU));
    PetscCall(PCFactorSetShiftType(pcs[i], shifts[seed % 4]));
    PetscCall(PCFactorSetShiftAmount(pcs[i], 0.5));
    PetscCall(PCFactorSetLevels(pcs[i], seed % 7 == 0));
    if (seed % 11 == 0) PetscCall(PCFactorSetMatOrderingType(pcs[i], MATORDERINGRCM));
    PetscCall(PCSetOperators(pcs[i], A[i], A[i]));
  }
  for (int round = 0; round < 5; round++) {
    for (int i = 0; i < 2; i++) {
      PetscCall(MatScale(A[i], 1.5));
      PetscCall(MatShift(A[i], 2));
      if (round == 2 || round == 3) PetscCall(MatSetValue(A[i], 0, 0, round == 2 ? 0 : 100, INSERT_VALUES));
      PetscCall(Assemble(A[i]));
      PetscCall(PCSetUp(pcs[i]));
    }
    PetscCall(ExpectSameSolution(pcs, A[1], seed, round));
  }
  for (int i = 0; i < 2; i++) {
    PetscCall(PCDestroy(&pcs[i]));
    PetscCall(MatDestroy(&A[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  for (uint64_t seed = 1; seed <= 40; seed++) PetscCall(CheckSeed(seed));
  if (HasTunedKernels()) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "The kernels are tuned\n"));
  return FinishChecks();
}
