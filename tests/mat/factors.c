static const char help[] = "ILU and ICC solves on packed factors, against PETSc's own.\n";

#include <nodeaware.h>
#include <petscksp.h>

#include "support/elements.h"
#include "support/paths.h"

#define PACKED "Packed the factors"

/* With this, PETSc 3.18 leaks its own factor when the pattern changes. */
#if PETSC_VERSION_GE(3, 25, 0)
  #define REUSE_ORDERING " -pc_factor_reuse_ordering"
#else
  #define REUSE_ORDERING ""
#endif

enum {
  SOLVES    = 10, /* enough for the automatic format to pack */
  ROUNDINGS = 500
};

/* PETSc's first, then ours. */
typedef struct {
  Mat A[2];
  PC  pc[2];
  Vec b, x[2];
} Pair;

/* Takes over the matrix. */
static PetscErrorCode CreatePair(Mat stock, KernelSet kernels, const char format[], const char options[], Pair *pair)
{
  pair->A[0] = stock;
  PetscCall(ConvertWith(stock, kernels, format, &pair->A[1]));
  PetscCall(MatCreateVecs(stock, NULL, &pair->b));
  for (int i = 0; i < 2; i++) {
    PetscCall(CreatePCFrom(pair->A[i], options, &pair->pc[i]));
    PetscCall(VecDuplicate(pair->b, &pair->x[i]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode DestroyPair(Pair *pair)
{
  for (int i = 0; i < 2; i++) {
    PetscCall(PCDestroy(&pair->pc[i]));
    PetscCall(MatDestroy(&pair->A[i]));
    PetscCall(VecDestroy(&pair->x[i]));
  }
  return VecDestroy(&pair->b);
}

static PetscErrorCode Solve(const Pair *pair, int roundings, const char what[])
{
  for (int i = 0; i < 2; i++) {
    PetscCall(VecSet(pair->x[i], NAN));
    PetscCall(PCApply(pair->pc[i], pair->b, pair->x[i]));
  }
  return ExpectElements(pair->x[1], pair->x[0], roundings, what);
}

/* Packed factors round in their own way. All others must give PETSc's very bits. */
static PetscErrorCode CheckSolves(const Pair *pair, bool packs, const char what[])
{
  PetscInt differences;

  PetscFunctionBegin;
  packs &= HasTunedKernels();
  for (uint64_t solve = 0; solve < SOLVES; solve++) {
    PetscCall(FillRandomly(pair->b, solve));
    PetscCall(Solve(pair, packs ? ROUNDINGS : 0, what));
  }
  PetscCall(CountOtherElements(pair->x[1], pair->x[0], &differences));
  Expect(!packs || differences, "%s: PETSc's own solve ran", what);
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum {
  NEW_VALUES,
  KEPT_FACTORS,
  NEW_PATTERN,
  CHANGES
} Change;

static PetscErrorCode ApplyChange(Mat A, PC pc, Change change)
{
  PetscCall(PCSetReusePreconditioner(pc, (PetscBool)(change == KEPT_FACTORS)));
  if (change != NEW_PATTERN) return MatShift(A, 1.5);
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetValue(A, 2, 36, 0.5, ADD_VALUES));
  PetscCall(MatSetValue(A, 36, 2, 0.5, ADD_VALUES));
  return Assemble(A);
}

static PetscErrorCode CheckLife(uint64_t seed, const char options[], KernelSet kernels, const char format[], bool packs)
{
  char what[256];
  Mat  stock;
  Pair pair;

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(what, sizeof(what), "seed %d, %s, format %s", (int)seed, options, format));
  PetscCall(CreateSweepable(PETSC_COMM_SELF, seed, (PetscBool) !!strstr(options, "icc"), &stock));
  PetscCall(CreatePair(stock, kernels, format, options, &pair));
  PetscCall(ForgetNotes());
  PetscCall(CheckSolves(&pair, packs, what));
  PetscCall(ExpectNote(PACKED, packs && HasTunedKernels(), what));
  for (int i = 0; i < 2; i++) PetscCall(PCApplyTranspose(pair.pc[i], pair.b, pair.x[i]));
  PetscCall(ExpectElements(pair.x[1], pair.x[0], ROUNDINGS, what));
  for (Change change = NEW_VALUES; change < CHANGES && !strstr(options, "in_place"); change++) {
    for (int i = 0; i < 2; i++) PetscCall(ApplyChange(pair.A[i], pair.pc[i], change));
    PetscCall(ForgetNotes());
    PetscCall(CheckSolves(&pair, packs, what));
    PetscCall(ExpectNote(PACKED, packs && HasTunedKernels() && change != KEPT_FACTORS, what));
  }
  PetscCall(DestroyPair(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckOptions(void)
{
  const char *const packing[] = {
      "-pc_type ilu", "-pc_type icc", ("-pc_type ilu -pc_factor_levels 1 -pc_factor_reuse_fill" REUSE_ORDERING),
      "-pc_type icc -pc_factor_levels 2", "-pc_type ilu -pc_factor_levels 3 -pc_factor_diagonal_fill"};
  const char *const others[] = {"-pc_type ilu -pc_factor_in_place", "-pc_type lu -pc_factor_mat_ordering_type natural"};

  PetscFunctionBegin;
  for (uint64_t seed = 0; seed < 20; seed++)
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(packing); i++)
      PetscCall(CheckLife(seed, packing[i], KERNELS_BEST, (seed + i) % 2 ? "auto" : "diagonal", true));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(others); i++)
    PetscCall(CheckLife(i, others[i], KERNELS_BEST, "auto", false));
  PetscCall(CheckLife(1, packing[0], KERNELS_BEST, "csr", false));
  PetscCall(CheckLife(1, packing[1], KERNELS_REFERENCE, "diagonal", false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckInodes(const char options[])
{
  PetscInt *sizes = NULL;
  Mat       stock;
  Pair      pair;

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_SELF, (Stencil){{24, 5, 4}, 2, PETSC_TRUE, PETSC_FALSE, PETSC_TRUE}, &stock));
  PetscCall(CreatePair(stock, KERNELS_BEST, "auto", options, &pair));
  PetscCall(MatInodeGetInodeSizes(pair.A[1], NULL, &sizes, NULL));
  Expect(sizes, "The matrix has no inodes");
  PetscCall(CheckSolves(&pair, true, "inodes"));
  PetscCall(DestroyPair(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The last pivot is zero, so that a small shift spoils no later row. Then the matrix is repaired. */
static PetscErrorCode CheckZeroPivot(const char options[], bool fails)
{
  PCFailedReason reasons[2];
  PetscInt       last;
  Mat            stock;
  Pair           pair;

  PetscFunctionBegin;
  PetscCall(CreateSweepable(PETSC_COMM_SELF, 1, PETSC_TRUE, &stock));
  PetscCall(MatGetSize(stock, &last, NULL));
  last--;
  PetscCall(CreatePair(stock, KERNELS_BEST, "diagonal", options, &pair));
  PetscCall(CheckSolves(&pair, true, options));
  for (int i = 0; i < 2; i++) PetscCall(MatZeroRowsColumns(pair.A[i], 1, &last, 0, NULL, NULL));
  PetscCall(CheckSolves(&pair, !fails, options));
  for (int i = 0; i < 2; i++) PetscCall(PCGetFailedReason(pair.pc[i], &reasons[i]));
  Expect(reasons[0] == reasons[1] && (reasons[1] != PC_NOERROR) == fails, "%s: reason %d", options, (int)reasons[1]);
  for (int i = 0; i < 2; i++) {
    Mat F;

    PetscCall(PCFactorGetMatrix(pair.pc[i], &F));
    PetscCall(MatFactorClearError(F));
    PetscCall(MatShift(pair.A[i], 2));
  }
  PetscCall(CheckSolves(&pair, true, options));
  PetscCall(DestroyPair(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A right side that can show no error in the copy must neither approve it nor condemn it. */
static PetscErrorCode CheckBlankStart(PetscScalar value)
{
  Mat  stock;
  Pair pair;

  PetscFunctionBegin;
  PetscCall(CreateSweepable(PETSC_COMM_SELF, 5, PETSC_FALSE, &stock));
  PetscCall(CreatePair(stock, KERNELS_BEST, "auto", "-pc_type ilu", &pair));
  PetscCall(VecSet(pair.b, value));
  PetscCall(ForgetNotes());
  for (int solve = 0; solve < SOLVES; solve++) PetscCall(Solve(&pair, 0, "a blank right side"));
  PetscCall(ExpectNote(PACKED, false, "a blank right side"));
  PetscCall(CheckSolves(&pair, true, "after a blank right side"));
  PetscCall(DestroyPair(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* U's recurrence magnifies each rounding by a half in every row, and the solution is of size 1. */
static PetscErrorCode CheckUnstable(void)
{
  const PetscInt rows = 64;
  Mat            stock;
  Pair           pair;

  PetscFunctionBegin;
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, rows, rows, 2, NULL, &stock));
  for (PetscInt row = 0; row < rows; row++)
    PetscCall(MatSetValues(stock, 1, &row, row + 1 < rows ? 2 : 1, (PetscInt[]){row, row + 1},
                           (PetscScalar[]){1.3, -1.95}, INSERT_VALUES));
  PetscCall(Assemble(stock));
  PetscCall(CreatePair(stock, KERNELS_BEST, "diagonal", "-pc_type ilu", &pair));
  PetscCall(ForgetNotes());
  PetscCall(Solve(&pair, 0, "unstable factors, with a right side of zero"));
  for (uint64_t solve = 0; solve < SOLVES; solve++) {
    PetscCall(FillRandomly(pair.x[0], solve));
    PetscCall(MatMult(stock, pair.x[0], pair.b));
    PetscCall(Solve(&pair, 0, "unstable factors"));
  }
  PetscCall(ExpectNote("would solve differently", HasTunedKernels(), "unstable factors"));
  PetscCall(DestroyPair(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A factor can lose the label that it was made with. */
static PetscErrorCode CheckRelabelled(void)
{
  MatFactorInfo info;
  IS            rows, columns;
  Mat           stock, F;
  Pair          pair;

  PetscFunctionBegin;
  PetscCall(CreateSweepable(PETSC_COMM_SELF, 0, PETSC_FALSE, &stock));
  PetscCall(CreatePair(stock, KERNELS_BEST, "diagonal", "-pc_type none", &pair));
  PetscCall(FillRandomly(pair.b, 1));
  PetscCall(MatGetOrdering(stock, MATORDERINGNATURAL, &rows, &columns));
  PetscCall(MatFactorInfoInitialize(&info));
  info.fill = info.levels = 1;
  for (int i = 0; i < 2; i++) {
    PetscCall(MatGetFactor(pair.A[i], MATSOLVERPETSC, MAT_FACTOR_ILU, &F));
    PetscCall(MatILUFactorSymbolic(F, pair.A[i], rows, columns, &info));
    PetscCall(MatSetFactorType(F, MAT_FACTOR_LU));
    PetscCall(MatLUFactorNumeric(F, pair.A[i], &info));
    for (int solve = 0; solve < 2; solve++) PetscCall(MatSolve(F, pair.b, pair.x[i]));
    PetscCall(MatDestroy(&F));
  }
  PetscCall(ExpectElements(pair.x[1], pair.x[0], ROUNDINGS, "a relabelled factor"));
  PetscCall(ISDestroy(&rows));
  PetscCall(ISDestroy(&columns));
  PetscCall(DestroyPair(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveWithAij(const char options[], Vec *x)
{
  Mat A;
  PC  pc;
  Vec b;

  PetscCall(CreateSweepable(PETSC_COMM_SELF, 1, PETSC_TRUE, &A));
  PetscCall(MatCreateVecs(A, x, &b));
  PetscCall(FillRandomly(b, 1));
  PetscCall(CreatePCFrom(A, options, &pc));
  for (int solve = 0; solve < SOLVES; solve++) PetscCall(PCApply(pc, b, *x));
  PetscCall(PCDestroy(&pc));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&A);
}

/* Loading the library leaves plain AIJ as it is. */
static PetscErrorCode CheckLoading(void)
{
  const char *const options[] = {"-pc_type ilu", "-pc_type icc", "-pc_type sor"};
  Vec               before[3], after;

  PetscFunctionBegin;
  for (int i = 0; i < 3; i++) PetscCall(SolveWithAij(options[i], &before[i]));
  PetscCall(NodeAwareInitializePackage());
  for (int i = 0; i < 3; i++) {
    PetscCall(SolveWithAij(options[i], &after));
    PetscCall(ExpectElements(after, before[i], 0, options[i]));
    PetscCall(VecDestroy(&after));
    PetscCall(VecDestroy(&before[i]));
  }
  PetscCall(ExpectNote("Packed", false, "plain AIJ"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(WatchNotes());
  PetscCall(CheckLoading());
  PetscCall(CheckOptions());
  PetscCall(CheckInodes("-pc_type ilu"));
  PetscCall(CheckInodes("-pc_type ilu -pc_factor_levels 1"));
  PetscCall(CheckInodes("-pc_type icc"));
  PetscCall(CheckZeroPivot("-pc_type ilu -pc_factor_shift_type none", true));
  PetscCall(CheckZeroPivot("-pc_type icc -pc_factor_shift_type none", true));
  PetscCall(CheckZeroPivot("-pc_type ilu -pc_factor_shift_type nonzero -pc_factor_shift_amount 0.1", false));
  PetscCall(CheckZeroPivot("-pc_type ilu -pc_factor_shift_type inblocks -pc_factor_shift_amount 0.1", false));
  PetscCall(CheckZeroPivot("-pc_type icc -pc_factor_shift_type positive_definite", false));
  PetscCall(CheckBlankStart(0));
  /* PETSc's debugging builds refuse such a right side. */
  if (!PetscDefined(USE_DEBUG)) PetscCall(CheckBlankStart(NAN));
  PetscCall(CheckUnstable());
  PetscCall(CheckRelabelled());
  return FinishChecks();
}
