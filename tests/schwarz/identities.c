static const char help[] = "Holds PCNODEAWARESCHWARZ against PETSc's preconditioners, and against itself.\n";

#include <nodeaware.h>

#include "support/diffusion.h"
#include "support/matrices.h"
#include "support/plate.h"

typedef PetscErrorCode ApplyFn(PC, Vec, Vec);

static PetscErrorCode CreatePC(Mat A, PCType type, PC *pc)
{
  PetscCall(PCCreate(PETSC_COMM_WORLD, pc));
  PetscCall(PCSetType(*pc, type));
  PetscCall(PCSetOperators(*pc, A, A));
  return PCSetFromOptions(*pc);
}

static PetscErrorCode CreateProblem(PetscReal wind, Mat *A)
{
  Diffusion problem;
  Plate     plate;
  PetscBool on_plate;

  PetscCall(PetscOptionsHasName(NULL, NULL, "-physics", &on_plate));
  PetscCall(PlateFromOptions(&plate));
  if (on_plate) return CreatePlate(PETSC_COMM_WORLD, plate, A);
  PetscCall(DiffusionFromOptions(&problem));
  problem.wind = wind;
  return CreateDiffusion(PETSC_COMM_WORLD, problem, A);
}

/* Overwrites the first. */
static PetscErrorCode ExpectClose(Vec got, Vec expected, const char what[])
{
  PetscReal error, norm;

  PetscCall(VecAXPY(got, -1, expected));
  PetscCall(VecNorm(got, NORM_2, &error));
  PetscCall(VecNorm(expected, NORM_2, &norm));
  Expect(norm > 0 && error <= 1e-11 * norm, "%s: off by %g of %g", what, (double)error, (double)norm);
  return PETSC_SUCCESS;
}

static PetscErrorCode CreateVectors(PC pc, Vec **v)
{
  Mat A;
  Vec model;

  PetscCall(PCGetOperators(pc, &A, NULL));
  PetscCall(MatCreateVecs(A, &model, NULL));
  PetscCall(VecDuplicateVecs(model, 4, v));
  for (int i = 0; i < 4; i++) PetscCall(FillRandomly((*v)[i], (uint64_t)i + 1));
  return VecDestroy(&model);
}

static PetscErrorCode ExpectSame(PC pc, ApplyFn *apply, PC peer, ApplyFn *peer_apply, const char what[])
{
  Vec *v;

  PetscCall(CreateVectors(pc, &v));
  PetscCall(apply(pc, v[0], v[1]));
  PetscCall(peer_apply(peer, v[0], v[2]));
  PetscCall(ExpectClose(v[1], v[2], what));
  return VecDestroyVecs(4, &v);
}

static PetscErrorCode EqualsStock(void)
{
  Mat matrices[2];
  PC  pc, peer;

  PetscFunctionBegin;
  PetscCall(CreateProblem(3, &matrices[0]));
  PetscCall(
      CreateStencil(PETSC_COMM_WORLD, (Stencil){{6, 5, 7}, 2, PETSC_TRUE, PETSC_TRUE, PETSC_FALSE}, &matrices[1]));
  for (int i = 0; i < 2 * 3 * 2; i++) {
    const PetscInt overlap = i / 2 % 3, symmetric = i / 6;

    PetscCall(CreatePC(matrices[i % 2], PCNODEAWARESCHWARZ, &pc));
    PetscCall(PCNodeAwareSchwarzSetCoarse(pc, PC_NODEAWARE_SCHWARZ_COARSE_NONE));
    PetscCall(PCNodeAwareSchwarzSetOverlap(pc, overlap));
    if (symmetric) PetscCall(PCNodeAwareSchwarzSetType(pc, PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC));
    PetscCall(CreatePC(matrices[i % 2], overlap ? PCASM : PCBJACOBI, &peer));
    PetscCall(PCASMSetOverlap(peer, overlap));
    if (symmetric) PetscCall(PCASMSetType(peer, PC_ASM_BASIC));
    PetscCall(ExpectSame(pc, PCApply, peer, PCApply, "Against stock"));
    PetscCall(ExpectSame(pc, PCApplyTranspose, peer, PCApplyTranspose, "Transposed against stock"));
    PetscCall(PCDestroy(&pc));
    PetscCall(PCDestroy(&peer));
  }
  for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&matrices[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With no overlap, l1 is block Jacobi on the matrix with a heavier diagonal. */
static PetscErrorCode L1(void)
{
  const PetscScalar *values;
  const PetscInt    *columns;
  PetscScalar       *sums;
  PetscInt           first, end, count;
  Mat                A, heavier;
  Vec                dropped;
  PC                 pc, peer;

  PetscFunctionBegin;
  PetscCall(CreateProblem(1, &A));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &heavier));
  PetscCall(MatCreateVecs(A, NULL, &dropped));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(VecGetArray(dropped, &sums));
  for (PetscInt row = first; row < end; row++) {
    PetscCall(MatGetRow(A, row, &count, &columns, &values));
    sums[row - first] = 0;
    for (PetscInt i = 0; i < count; i++)
      if (columns[i] < first || columns[i] >= end) sums[row - first] += PetscAbsScalar(values[i]);
    PetscCall(MatRestoreRow(A, row, &count, &columns, &values));
  }
  PetscCall(VecRestoreArray(dropped, &sums));
  PetscCall(MatDiagonalSet(heavier, dropped, ADD_VALUES));
  PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &pc));
  PetscCall(PCNodeAwareSchwarzSetCoarse(pc, PC_NODEAWARE_SCHWARZ_COARSE_NONE));
  PetscCall(PCNodeAwareSchwarzSetOverlap(pc, 0));
  PetscCall(PCNodeAwareSchwarzSetL1(pc, PETSC_TRUE));
  PetscCall(CreatePC(heavier, PCBJACOBI, &peer));
  PetscCall(ExpectSame(pc, PCApply, peer, PCApply, "l1"));
  PetscCall(PCDestroy(&pc));
  PetscCall(PCDestroy(&peer));
  PetscCall(VecDestroy(&dropped));
  PetscCall(MatDestroy(&heavier));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectAdjoint(PC pc, ApplyFn *adjoint)
{
  PetscScalar forms[2];
  Vec        *v;

  PetscFunctionBegin;
  PetscCall(CreateVectors(pc, &v));
  PetscCall(PCApply(pc, v[0], v[2]));
  PetscCall(adjoint(pc, v[1], v[3]));
  PetscCall(VecTDot(v[2], v[1], &forms[0]));
  PetscCall(VecTDot(v[3], v[0], &forms[1]));
  Expect(PetscAbsScalar(forms[0] - forms[1]) < 1e-10 * PetscAbsScalar(forms[0]), "The forms are %g and %g",
         (double)PetscRealPart(forms[0]), (double)PetscRealPart(forms[1]));
  PetscCall(VecDestroyVecs(4, &v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyAsLastColumn(PC pc, Vec x, Vec y)
{
  PetscInt rows;
  Mat      X, Y;
  Vec      column;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(x, &rows));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, 3, NULL, &X));
  PetscCall(MatSetRandom(X, NULL));
  PetscCall(MatDuplicate(X, MAT_COPY_VALUES, &Y));
  PetscCall(MatDenseGetColumnVecWrite(X, 2, &column));
  PetscCall(VecCopy(x, column));
  PetscCall(MatDenseRestoreColumnVecWrite(X, 2, &column));
  PetscCall(PCMatApply(pc, X, Y));
  PetscCall(MatGetColumnVector(Y, y, 2));
  PetscCall(MatDestroy(&X));
  PetscCall(MatDestroy(&Y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Every combination of the settings, on one PC that is changed between its uses. */
static PetscErrorCode Adjoints(void)
{
  Mat A;
  PC  pc;

  PetscFunctionBegin;
  for (int wind = 0; wind < 2; wind++) {
    PetscCall(CreateProblem(wind, &A));
    PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &pc));
    PetscCall(PCNodeAwareSchwarzSetCoarseLimit(pc, 50));
    PetscCall(PCNodeAwareSchwarzSetOverlap(pc, 1 + wind));
    for (int i = 0; i < 2 * 2 * 3; i++) {
      const PCNodeAwareSchwarzCoarse coarse = (PCNodeAwareSchwarzCoarse)(i % 3);
      const PCNodeAwareSchwarzType   type   = (PCNodeAwareSchwarzType)(1 + i / 3 % 2);

      PetscCall(PCNodeAwareSchwarzSetCoarse(pc, coarse));
      PetscCall(PCNodeAwareSchwarzSetType(pc, type));
      PetscCall(PCNodeAwareSchwarzSetSubdomain(pc, (PCNodeAwareSchwarzSubdomain)(i / 6)));
      PetscCall(ExpectAdjoint(pc, PCApplyTranspose));
      if (!wind &&
          (type == PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC || coarse == PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE))
        PetscCall(ExpectAdjoint(pc, PCApply));
      PetscCall(ExpectSame(pc, ApplyAsLastColumn, pc, PCApply, "Several vectors"));
    }
    PetscCall(PCDestroy(&pc));
    PetscCall(MatDestroy(&A));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With the defaults, and with the rows as they are and scaled. */
static PetscErrorCode Transposes(void)
{
  Mat  A;
  PC   pc;
  Vec *v;

  PetscFunctionBegin;
  PetscCall(CreateProblem(0, &A));
  PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &pc));
  PetscCall(CreateVectors(pc, &v));
  PetscCall(VecShift(v[0], 1.1));
  for (int scaled = 0; scaled < 2; scaled++) {
    PetscCall(ExpectAdjoint(pc, PCApplyTranspose));
    PetscCall(ExpectSame(pc, ApplyAsLastColumn, pc, PCApply, "Several vectors"));
    PetscCall(MatDiagonalScale(A, v[0], NULL));
  }
  PetscCall(VecDestroyVecs(4, &v));
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program may change the subdomain's solver, on any ranks, even where SSOR would have served, or with -late has. */
static PetscErrorCode OwnSolver(void)
{
  Mat       A;
  KSP       sub_ksp;
  PetscBool is_late;
  PC        pc, peer, sub_pc;

  PetscFunctionBegin;
  PetscCall(CreateProblem(0, &A));
  PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &pc));
  PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &peer));
  PetscCall(PCNodeAwareSchwarzSetSmoother(peer, PC_NODEAWARE_SCHWARZ_SMOOTHER_ILU));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-late", &is_late));
  for (int i = 0; i < 2; i++) {
    PetscCall(PCSetUp(i ? peer : pc));
    if (is_late && !i) PetscCall(PCSetUpOnBlocks(pc));
    if (PetscGlobalRank) continue;
    PetscCall(PCNodeAwareSchwarzGetSubKSP(i ? peer : pc, &sub_ksp));
    PetscCall(KSPGetPC(sub_ksp, &sub_pc));
    PetscCall(PCSetType(sub_pc, PCLU));
  }
  PetscCall(PCSetUpOnBlocks(pc));
  PetscCall(ExpectSame(pc, PCApply, peer, PCApply, "With the program's solver"));
  PetscCall(PCDestroy(&pc));
  PetscCall(PCDestroy(&peer));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetCoarseId(PC pc, PetscObjectId *id)
{
  KSP ksp;
  Mat coarse;

  PetscCall(PCSetUp(pc));
  PetscCall(PCNodeAwareSchwarzGetCoarseKSP(pc, &ksp));
  PetscCall(KSPGetOperators(ksp, &coarse, NULL));
  return PetscObjectGetId((PetscObject)coarse, id);
}

/* New values keep the coarse matrix, and a new pattern replaces it. Either way the result is a fresh PC's. */
static PetscErrorCode Reuse(void)
{
  PetscObjectId before, after;
  Mat           A;
  PC            pc, fresh;

  PetscFunctionBegin;
  PetscCall(CreateProblem(0.5, &A));
  PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &pc));
  for (int step = 0; step < 3; step++) {
    PetscCall(ExpectAdjoint(pc, PCApplyTranspose));
    PetscCall(GetCoarseId(pc, &before));
    PetscCall(MatScale(A, 4));
    PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    if (step == 1 && !PetscGlobalRank) PetscCall(MatSetValue(A, 0, 1700, -0.1, INSERT_VALUES));
    PetscCall(Assemble(A));
    PetscCall(GetCoarseId(pc, &after));
    Expect((before == after) == (step != 1), "Step %d kept or replaced the structure wrongly", step);
    PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &fresh));
    PetscCall(ExpectSame(pc, PCApply, fresh, PCApply, "After a change"));
    PetscCall(PCDestroy(&fresh));
  }
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Lagged(void)
{
  Mat  A;
  PC   pc;
  Vec *v;

  PetscFunctionBegin;
  PetscCall(CreateProblem(0, &A));
  PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &pc));
  PetscCall(CreateVectors(pc, &v));
  PetscCall(PCApply(pc, v[0], v[1]));
  PetscCall(PCSetReusePreconditioner(pc, PETSC_TRUE));
  PetscCall(MatScale(A, 3));
  PetscCall(PCApply(pc, v[0], v[2]));
  PetscCall(ExpectClose(v[2], v[1], "After a change that it should not see"));
  PetscCall(VecDestroyVecs(4, &v));
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The identity needs no coarse level. If it is dense, it also has another pattern as AIJ. */
static PetscErrorCode Outgrown(void)
{
  Mat A, later;
  PC  pc, fresh;

  PetscFunctionBegin;
  PetscCall(CreateProblem(0, &later));
  PetscCall(MatDuplicate(later, MAT_COPY_VALUES, &A));
  PetscCall(MatZeroEntries(A));
  PetscCall(MatShift(A, 1));
  PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &pc));
  PetscCall(ExpectAdjoint(pc, PCApply));
  PetscCall(MatCopy(later, A, SAME_NONZERO_PATTERN));
  PetscCall(CreatePC(later, PCNODEAWARESCHWARZ, &fresh));
  PetscCall(ExpectSame(pc, PCApply, fresh, PCApply, "After the couplings grew"));
  PetscCall(PCDestroy(&pc));
  PetscCall(PCDestroy(&fresh));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&later));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first diagonal entry is zero, or with -not_finite a NaN, in every other step. */
static PetscErrorCode ZeroPivot(void)
{
  PetscBool          has_nan = PETSC_FALSE;
  KSPConvergedReason reason;
  Mat                A;
  Vec                x, b;
  KSP                ksp;

  PetscFunctionBegin;
  PetscCall(CreateProblem(0, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-not_finite", &has_nan, NULL));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  for (int step = 0; step < 4; step++) {
    if (!PetscGlobalRank) PetscCall(MatSetValue(A, 0, 0, step % 2 ? 6 : has_nan ? NAN : 0, INSERT_VALUES));
    PetscCall(Assemble(A));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    Expect(reason == (step % 2 ? KSP_CONVERGED_RTOL : KSP_DIVERGED_PC_FAILED), "Step %d: %s", step,
           KSPConvergedReasons[reason]);
  }
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Misuse(void)
{
  PetscInt overlap;
  Mat      A;
  KSP      ksp;
  PC       pc;

  PetscFunctionBegin;
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, 2, 2, PETSC_DETERMINE, PETSC_DETERMINE, NULL, &A));
  PetscCall(CreatePC(A, PCJACOBI, &pc));
  PetscCall(PCNodeAwareSchwarzSetOverlap(pc, 2));
  ExpectError(PETSC_ERR_ARG_WRONG, PCNodeAwareSchwarzGetOverlap(pc, &overlap));
  PetscCall(PCSetType(pc, PCNODEAWARESCHWARZ));
  PetscCall(PCNodeAwareSchwarzSetOverlap(pc, 3));
  ExpectError(PETSC_ERR_ARG_OUTOFRANGE, PCNodeAwareSchwarzSetOverlap(pc, -7));
  ExpectError(PETSC_ERR_ARG_OUTOFRANGE, PCNodeAwareSchwarzSetCoarseWeight(pc, 0));
  ExpectError(PETSC_ERR_ARG_OUTOFRANGE, PCNodeAwareSchwarzSetCoarseLimit(pc, 0));
  PetscCall(PCNodeAwareSchwarzGetOverlap(pc, &overlap));
  Expect(overlap == 3, "A refused value was kept");
  ExpectError(PETSC_ERR_ORDER, PCNodeAwareSchwarzGetSubKSP(pc, &ksp));
  ExpectError(PETSC_ERR_SUP, PCSetUp(pc));
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* More than MPICH has communicators and windows. */
static PetscErrorCode Many(void)
{
  enum {
    COUNT = PetscDefined(USE_DEBUG) ? 300 : 3000 /* a debugging PETSc searches its list of all objects */
  };
  static PC pcs[COUNT];
  Mat       A;

  PetscFunctionBegin;
  PetscCall(CreateProblem(1, &A));
  for (int i = 0; i < COUNT; i++) {
    PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &pcs[i]));
    PetscCall(PCSetUp(pcs[i]));
  }
  PetscCall(ExpectSame(pcs[0], PCApply, pcs[COUNT - 1], PCApply, "The last"));
  for (int i = 0; i < COUNT; i++) PetscCall(PCDestroy(&pcs[i]));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase((NamedCase[]){NAMED(EqualsStock),
                                       NAMED(L1),
                                       NAMED(Adjoints),
                                       NAMED(Transposes),
                                       NAMED(OwnSolver),
                                       NAMED(Reuse),
                                       NAMED(Lagged),
                                       NAMED(Outgrown),
                                       NAMED(ZeroPivot),
                                       NAMED(Misuse),
                                       NAMED(Many),
                                       {0}}));
  return FinishChecks();
}
