static const char help[] = "SOR on packed triangles, against PETSc's own.\n";

#include <nodeaware.h>
#include <petsc/private/petscimpl.h>
#include <petscksp.h>

#include "support/matrices.h"
#include "support/paths.h"

#define PACKED "Packed the triangles"

enum {
  CALLS     = 10, /* enough for the automatic format to pack */
  ROUNDINGS = 500
};

typedef struct {
  int       type;
  PetscReal omega, shift;
  PetscInt  outer, inner;
} Sweeps;

static const Sweeps usual = {SOR_LOCAL_SYMMETRIC_SWEEP | SOR_ZERO_INITIAL_GUESS, 1, 0, 1, 1};

/* PETSc's matrix comes first. Packed triangles round in their own way, so the bits tell which code ran. */
static PetscErrorCode CheckSweeps(Mat A[2], Sweeps sweeps, bool packs, const char name[])
{
  PetscInt differences;
  char     what[128];
  Vec      b, x[2];

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(what, sizeof(what), "%s, type %d, omega %g, %d x %d", name, sweeps.type, (double)sweeps.omega,
                          (int)sweeps.outer, (int)sweeps.inner));
  PetscCall(MatCreateVecs(A[0], &x[0], &b));
  PetscCall(VecDuplicate(b, &x[1]));
  for (uint64_t call = 0; call < CALLS; call++) {
    PetscCall(FillRandomly(b, call));
    for (int i = 0; i < 2; i++) {
      PetscCall(sweeps.type & SOR_ZERO_INITIAL_GUESS ? VecSet(x[i], NAN) : FillRandomly(x[i], CALLS + call));
      PetscCall(MatSOR(A[i], b, sweeps.omega, (MatSORType)sweeps.type, sweeps.shift, sweeps.outer, sweeps.inner, x[i]));
    }
    PetscCall(ExpectElements(x[1], x[0], ROUNDINGS, what));
  }
  packs &= HasTunedKernels();
  PetscCall(CountOtherElements(x[1], x[0], &differences));
  /* Between ranks our product takes part in any case. */
  if (packs || PetscGlobalSize == 1) Expect(!differences == !packs, "%s: %d elements differ", what, (int)differences);
  PetscCall(VecDestroy(&b));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&x[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreatePair(uint64_t seed, KernelSet kernels, const char format[], Mat A[2])
{
  PetscCall(CreateSweepable(PETSC_COMM_WORLD, seed, PETSC_TRUE, &A[0]));
  PetscCall(ConvertWith(A[0], kernels, format, &A[1]));
  return ForgetNotes();
}

static PetscErrorCode DestroyPair(Mat A[2])
{
  PetscCall(MatDestroy(&A[0]));
  return MatDestroy(&A[1]);
}

static PetscErrorCode CheckKinds(uint64_t seed)
{
  const int types[] = {SOR_LOCAL_FORWARD_SWEEP, SOR_LOCAL_BACKWARD_SWEEP, SOR_LOCAL_SYMMETRIC_SWEEP,
                       SOR_FORWARD_SWEEP,       SOR_BACKWARD_SWEEP,       SOR_SYMMETRIC_SWEEP};
  Random    random  = {seed};
  Mat       A[2];

  PetscFunctionBegin;
  PetscCall(CreateSweepable(PETSC_COMM_WORLD, seed, PETSC_FALSE, &A[0]));
  PetscCall(ConvertWith(A[0], KERNELS_BEST, seed % 4 < 2 ? "auto" : "diagonal", &A[1]));
  PetscCall(ForgetNotes());
  for (int kind = 0; kind < (PetscGlobalSize == 1 ? 12 : 6); kind++) {
    const PetscReal omega = RandomBelow(&random, 2) ? 1 : 1 + 0.9 * RandomSigned(&random);
    const PetscInt  outer = 1 + RandomBelow(&random, 3), inner = 1 + RandomBelow(&random, 2);

    PetscCall(CheckSweeps(A,
                          (Sweeps){types[kind / 2] | (kind % 2 ? SOR_ZERO_INITIAL_GUESS : 0), omega, 0, outer, inner},
                          true, "a kind"));
  }
  PetscCall(ExpectNote(PACKED, HasTunedKernels(), "the kinds"));
  PetscCall(CheckSweeps(A, (Sweeps){usual.type, 1, 0.5, 1, 1}, false, "a shift"));
  PetscCall(CheckSweeps(A, (Sweeps){usual.type, 2, 0, 1, 1}, false, "an omega of 2"));
  PetscCall(CheckSweeps(A, (Sweeps){SOR_APPLY_UPPER, 1.2, 0, 1, 1}, false, "the upper triangle"));
  /* On several ranks, PETSc has this only with inodes. */
  if (PetscGlobalSize == 1) PetscCall(CheckSweeps(A, (Sweeps){SOR_EISENSTAT, 1.2, 0, 1, 1}, true, "Eisenstat"));
  PetscCall(DestroyPair(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Not on the main diagonal, of which PETSc keeps a copy. */
static PetscErrorCode WriteRawAndAnnounce(Mat A)
{
  const PetscInt *starts, *columns;
  PetscScalar    *values;
  PetscMemType    memory;
  Mat             block;

  PetscCall(MatGetDiagonalBlock(A, &block));
  PetscCall(MatSeqAIJGetCSRAndMemType(block, &starts, &columns, &values, &memory));
  values[starts[20]] += 1;
  return PetscObjectStateIncrease((PetscObject)A);
}

static PetscErrorCode ApplyChange(Mat A, int change)
{
  PetscInt first;

  PetscCall(MatGetOwnershipRange(A, &first, NULL));
  if (change == 0) return MatScale(A, 1.5);
  if (change == 1) return MatShift(A, 2);
  if (change == 2) return MatZeroRows(A, 1, (PetscInt[]){first + 11}, 3, NULL, NULL);
  if (change == 3) return WriteRawAndAnnounce(A);
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetValue(A, first + 40, first + 3, 0.7, ADD_VALUES));
  return Assemble(A);
}

static PetscErrorCode CheckChanges(const char format[])
{
  Mat A[2];

  PetscFunctionBegin;
  PetscCall(CreatePair(5, KERNELS_BEST, format, A));
  PetscCall(CheckSweeps(A, usual, true, "before a change"));
  for (int change = 0; change < 6; change++) {
    for (int i = 0; i < 2; i++) PetscCall(ApplyChange(A[i], change));
    PetscCall(ForgetNotes());
    PetscCall(CheckSweeps(A, usual, true, "after a change"));
    PetscCall(ExpectNote(PACKED, HasTunedKernels(), "after a change"));
  }
  PetscCall(MatDistDiagSetFormat(A[1], MAT_DISTDIAG_FORMAT_CSR));
  PetscCall(CheckSweeps(A, usual, false, "no copy wanted"));
  PetscCall(DestroyPair(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's answer depends on its version and on omega: an error, or a failed matrix, or infinities. */
static PetscErrorCode CheckZeroDiagonal(PetscReal omega)
{
  PetscErrorCode codes[2];
  MatFactorError failures[2];
  Mat            A[2];
  Vec            b, x[2];

  PetscFunctionBegin;
  PetscCall(CreatePair(5, KERNELS_BEST, "diagonal", A));
  PetscCall(CheckSweeps(A, (Sweeps){usual.type, omega, 0, 1, 1}, true, "before a zero"));
  PetscCall(MatCreateVecs(A[0], NULL, &b));
  PetscCall(FillRandomly(b, 1));
  PetscCall(ForgetNotes());
  for (int i = 0; i < 2; i++) {
    PetscCall(VecDuplicate(b, &x[i]));
    PetscCall(MatSetValue(A[i], 50, 50, 0, INSERT_VALUES));
    PetscCall(Assemble(A[i]));
    PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    codes[i] = KeepingStack(MatSOR(A[i], b, omega, (MatSORType)usual.type, 0, 1, 1, x[i]));
    PetscCall(PetscPopErrorHandler());
    PetscCall(MatFactorGetError(A[i], &failures[i]));
  }
  Expect(codes[0] == codes[1] && failures[0] == failures[1], "A zero diagonal gives code %d", (int)codes[1]);
  PetscCall(ExpectElements(x[1], x[0], 0, "a zero diagonal"));
  PetscCall(ExpectNote(PACKED, false, "a zero diagonal"));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&x[i]));
  PetscCall(VecDestroy(&b));
  PetscCall(DestroyPair(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckUnpacked(void)
{
  Mat A[2];

  PetscFunctionBegin;
  PetscCall(CreatePair(5, KERNELS_REFERENCE, "diagonal", A));
  PetscCall(CheckSweeps(A, usual, false, "the reference"));
  PetscCall(DestroyPair(A));
  PetscCall(ExpectNote(PACKED, false, "the reference"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckInodes(void)
{
  Mat A[2];

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){{24, 5, 6}, 2, PETSC_TRUE, PETSC_FALSE, PETSC_FALSE}, &A[0]));
  PetscCall(ConvertWith(A[0], KERNELS_BEST, "diagonal", &A[1]));
  PetscCall(CheckSweeps(A, (Sweeps){SOR_LOCAL_SYMMETRIC_SWEEP, 1, 0, 2, 1}, true, "inodes"));
  PetscCall(CheckSweeps(A, (Sweeps){usual.type, 1, 0, 1, 2}, PetscGlobalSize > 1, "inodes, with an inner count"));
  PetscCall(CheckSweeps(A, (Sweeps){SOR_EISENSTAT, 1, 0, 1, 1}, PetscGlobalSize > 1, "inodes, with Eisenstat"));
  for (int i = 0; i < 2; i++) PetscCall(MatShift(A[i], 2));
  PetscCall(CheckSweeps(A, (Sweeps){SOR_EISENSTAT, 1, 0, 1, 1}, PetscGlobalSize > 1,
                        "inodes, with Eisenstat and new values"));
  for (int i = 0; i < 2; i++) PetscCall(MatSetOption(A[i], MAT_USE_INODES, PETSC_FALSE));
  PetscCall(CheckSweeps(A, usual, true, "inodes that are switched off"));
  PetscCall(DestroyPair(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSolver(PCType type)
{
  PetscInt iterations[2];
  Mat      A[2];
  Vec      b, x[2];

  PetscFunctionBegin;
  PetscCall(CreatePair(5, KERNELS_BEST, "diagonal", A));
  PetscCall(MatCreateVecs(A[0], NULL, &b));
  for (int i = 0; i < 2; i++) {
    KSP ksp;
    PC  pc;

    PetscCall(FillRandomly(b, 1));
    PetscCall(VecDuplicate(b, &x[i]));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, A[i], A[i]));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetType(pc, type));
    PetscCall(KSPSolve(ksp, b, x[i]));
    PetscCall(KSPGetIterationNumber(ksp, &iterations[i]));
    PetscCall(KSPDestroy(&ksp));
  }
  Expect(iterations[0] == iterations[1] && iterations[0] > 1, "%s takes %d iterations", type, (int)iterations[1]);
  PetscCall(ExpectElements(x[1], x[0], ROUNDINGS, type));
  PetscCall(ExpectNote(PACKED, HasTunedKernels(), type));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&x[i]));
  PetscCall(VecDestroy(&b));
  PetscCall(DestroyPair(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(WatchNotes());
  for (uint64_t seed = 0; seed < (PetscGlobalSize == 1 ? 20 : 5); seed++) PetscCall(CheckKinds(seed));
  PetscCall(CheckChanges("auto"));
  PetscCall(CheckChanges("diagonal"));
  PetscCall(CheckUnpacked());
  PetscCall(CheckInodes());
  PetscCall(CheckSolver(PCSOR));
  if (PetscGlobalSize == 1) PetscCall(CheckSolver(PCEISENSTAT));
  /* An error on one rank would strand the others. */
  for (int i = 0; PetscGlobalSize == 1 && i < 2; i++) PetscCall(CheckZeroDiagonal(i ? 1.2 : 1));
  return FinishChecks();
}
