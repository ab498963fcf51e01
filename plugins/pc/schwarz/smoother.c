/* The subdomain solves: their default solver, how far they may be trusted, and one sweep. */
#include "pc/schwarz/schwarzimpl.h"

enum {
  /* The largest eigenvalue converges first, and is within a tenth by then. */
  ESTIMATE_STEPS = 10,
  /* The last try takes the diagonal about 40 times, which makes any usual matrix dominant. */
  MAX_SHIFTS = 12
};

/* A sweep lowers the error's energy while its eigenvalues stay below 2. This leaves room for a low estimate. */
#define DAMPED_EIGENVALUE 1.6
#define FIRST_SHIFT       0.01

PetscErrorCode SmootherCreateKSP(PC pc)
{
  PC_Schwarz     *schwarz = pc->data, *inner;
  const Topology *node    = schwarz->subdomain.node;
  PC              sub_pc;

  PetscFunctionBegin;
  if (schwarz->sub_ksp) {
    PetscCall(KSPSetOperators(schwarz->sub_ksp, schwarz->subdomain.matrix, schwarz->subdomain.matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PCSchwarzCreateKSP(pc, node ? node->node_comm : PETSC_COMM_SELF, "sub_", &schwarz->sub_ksp));
  PetscCall(KSPSetOperators(schwarz->sub_ksp, schwarz->subdomain.matrix, schwarz->subdomain.matrix));
  PetscCall(KSPGetPC(schwarz->sub_ksp, &sub_pc));
  PetscCall(PCSetType(sub_pc, node ? PCNODEAWARESCHWARZ : PCILU));
  PetscCall(PCSchwarzGetData(sub_pc, &inner));
  if (inner) inner->inherits_singularity = schwarz->character.singular;
  /* Correcting by too much would overshoot in the sweep around it. */
  PetscCall(PCNodeAwareSchwarzSetCoarseWeight(sub_pc, 1));
  /* The factors of a whole, singular operator may be exact, and end in a zero. */
  if (schwarz->character.singular || schwarz->inherited_space)
    PetscCall(PCFactorSetShiftType(sub_pc, MAT_SHIFT_NONZERO));
  PetscCall(KSPSetFromOptions(schwarz->sub_ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode IsPlainIlu(KSP ksp, PetscBool *is)
{
  MatSolverType package;
  PC            pc;

  PetscFunctionBegin;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp, KSPPREONLY, is));
  if (*is) PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCILU, is));
  if (*is) PetscCall(PCFactorGetMatSolverType(pc, &package));
  if (*is && package) PetscCall(PetscStrcmp(package, MATSOLVERPETSC, is));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether all pivots have the sign that the whole diagonal has. True if it has none. Overwrites the work vectors. */
static PetscErrorCode CheckPivots(PC_Schwarz *schwarz, bool *sound)
{
  const Vec diagonal = schwarz->subdomain.right_side, pivots = schwarz->subdomain.solution;
  PetscReal lowest, highest, lowest_pivot, highest_pivot;
  Mat       factors;
  PC        pc;

  PetscFunctionBegin;
  PetscCall(KSPGetPC(schwarz->sub_ksp, &pc));
  PetscCall(PCFactorGetMatrix(pc, &factors));
  PetscCall(MatGetDiagonal(schwarz->subdomain.matrix, diagonal));
  PetscCall(MatGetDiagonal(factors, pivots));
  PetscCall(VecMin(diagonal, NULL, &lowest));
  PetscCall(VecMax(diagonal, NULL, &highest));
  PetscCall(VecMin(pivots, NULL, &lowest_pivot));
  PetscCall(VecMax(pivots, NULL, &highest_pivot));
  *sound = lowest > 0 ? lowest_pivot > 0 : highest < 0 ? highest_pivot < 0 : true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Incomplete factors of a definite matrix need not be definite. Those of one with a heavier diagonal are. */
static PetscErrorCode RepairPivots(PC pc, bool *failed)
{
  PC_Schwarz *schwarz  = pc->data;
  const Vec   diagonal = schwarz->subdomain.right_side;
  PetscReal   shift    = FIRST_SHIFT;
  bool        sound;

  PetscFunctionBegin;
  for (int tries = 0; !*failed && tries < MAX_SHIFTS; tries++, shift *= 2) {
    PetscCall(CheckPivots(schwarz, &sound));
    if (sound) break;
    PetscCall(PetscInfo(pc, "A pivot changed its sign, so the subdomain's diagonal grows by %g\n", (double)shift));
    PetscCall(VecScale(diagonal, 1 + shift));
    PetscCall(MatDiagonalSet(schwarz->subdomain.matrix, diagonal, INSERT_VALUES));
    PetscCall(KSPSetOperators(schwarz->sub_ksp, schwarz->subdomain.matrix, schwarz->subdomain.matrix));
    PetscCall(KSPSetUpAndCheck(schwarz->sub_ksp, failed));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherSetUp(PC pc, bool *failed)
{
  PC_Schwarz *schwarz = pc->data;
  PetscBool   is_ilu;

  PetscFunctionBegin;
  PetscCall(KSPSetReusePreconditioner(schwarz->sub_ksp, PETSC_FALSE));
  PetscCall(KSPSetUpAndCheck(schwarz->sub_ksp, failed));
  PetscCall(IsPlainIlu(schwarz->sub_ksp, &is_ilu));
  if (is_ilu && SmootherMayShift(schwarz)) PetscCall(RepairPivots(pc, failed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Undamped(PC shell, Vec x, Vec y)
{
  PC pc;

  PetscCall(PCShellGetContext(shell, &pc));
  const bool symmetric = ((PC_Schwarz *)pc->data)->chosen.type == PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC;
  return SmootherApply(pc, (Sweep){.reads_overlap = true, .writes_overlap = symmetric, .factor = 1}, 1, &x, &y);
}

static PetscErrorCode EstimateLargestEigenvalue(PC pc, PetscReal *largest)
{
  PC_Schwarz *schwarz = pc->data;
  const bool  lanczos = schwarz->character.symmetric &&
                       (!schwarz->subdomain.halo || schwarz->chosen.type == PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC);
  PetscReal real_parts[ESTIMATE_STEPS], imaginary_parts[ESTIMATE_STEPS];
  PetscInt  count;
  Vec       probe, solution;
  KSP       ksp;
  PC        shell;

  PetscFunctionBegin;
  PetscCall(PCSchwarzCreateKSP(pc, PetscObjectComm((PetscObject)pc), "estimate_", &ksp));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_FALSE));
  PetscCall(KSPSetType(ksp, lanczos ? KSPCG : KSPGMRES));
  PetscCall(KSPGMRESSetRestart(ksp, ESTIMATE_STEPS + 1));
  PetscCall(KSPSetTolerances(ksp, PETSC_SQRT_MACHINE_EPSILON, 0, PETSC_MAX_REAL, ESTIMATE_STEPS));
  PetscCall(KSPSetComputeEigenvalues(ksp, PETSC_TRUE));
  PetscCall(KSPSetOperators(ksp, schwarz->matrix, schwarz->matrix));
  PetscCall(KSPGetPC(ksp, &shell));
  PetscCall(PCSetType(shell, PCSHELL));
  PetscCall(PCShellSetContext(shell, pc));
  PetscCall(PCShellSetApply(shell, PCApply_Undamped));
  PetscCall(MatCreateVecs(schwarz->matrix, &solution, &probe));
  PetscCall(CharacterFillProbe(&schwarz->character, 0, solution));
  /* In the operator's range, and with the weights of its rows. */
  PetscCall(MatMult(schwarz->matrix, solution, probe));
  PetscCall(KSPSolve(ksp, probe, solution));
  PetscCall(KSPComputeEigenvalues(ksp, ESTIMATE_STEPS, real_parts, imaginary_parts, &count));
  *largest = 0;
  for (PetscInt i = 0; i < count; i++) *largest = PetscMax(*largest, PetscHypotReal(real_parts[i], imaginary_parts[i]));
  PetscCall(VecDestroy(&probe));
  PetscCall(VecDestroy(&solution));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatSetErrorIfFailure(schwarz->matrix, pc->erroriffailure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Incomplete factors of a dominant matrix converge as they are, unless the overlap is counted twice. */
PetscErrorCode SmootherFindDamping(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  PetscBool   is_ilu;
  PetscReal   largest;

  PetscFunctionBegin;
  PetscCall(IsPlainIlu(schwarz->sub_ksp, &is_ilu));
  int converges = is_ilu && schwarz->character.dominant &&
                  (!schwarz->subdomain.halo || schwarz->chosen.type == PC_NODEAWARE_SCHWARZ_TYPE_RESTRICT);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &converges, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)pc)));
  if (converges) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(EstimateLargestEigenvalue(pc, &largest));
  if (largest > DAMPED_EIGENVALUE) schwarz->damping = DAMPED_EIGENVALUE / largest;
  PetscCall(PetscInfo(pc, "The subdomain solves' largest eigenvalue is about %g\n", (double)largest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Restrict(const Subdomain *subdomain, Sweep sweep, Vec x, Vec local)
{
  const PetscInt     end_own = subdomain->first_own + subdomain->own_count;
  const bool         fetches = sweep.reads_overlap && subdomain->halo;
  const PetscScalar *from;
  PetscScalar       *to;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(x, &from));
  PetscCall(VecGetArrayWrite(local, &to));
  if (fetches) PetscCall(PetscSFBcastBegin(subdomain->halo, MPIU_SCALAR, from, to, MPI_REPLACE));
  else {
    PetscCall(PetscArrayzero(to, subdomain->first_own));
    PetscCall(PetscArrayzero(to + end_own, subdomain->overlap_count - subdomain->first_own));
  }
  PetscCall(PetscArraycpy(to + subdomain->first_own, from, subdomain->own_count));
  if (fetches) PetscCall(PetscSFBcastEnd(subdomain->halo, MPIU_SCALAR, from, to, MPI_REPLACE));
  PetscCall(VecRestoreArrayWrite(local, &to));
  PetscCall(VecRestoreArrayRead(x, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Extend(const Subdomain *subdomain, Sweep sweep, Vec local, Vec y)
{
  const PetscScalar *from;
  PetscScalar       *to;

  PetscFunctionBegin;
  if (sweep.factor != 1) PetscCall(VecScale(local, sweep.factor));
  PetscCall(VecGetArrayRead(local, &from));
  PetscCall(VecGetArray(y, &to));
  if (!sweep.adds) PetscCall(PetscArraycpy(to, from + subdomain->first_own, subdomain->own_count));
  else
    for (PetscInt row = 0; row < subdomain->own_count; row++) to[row] += from[subdomain->first_own + row];
  if (sweep.writes_overlap && subdomain->halo) {
    PetscCall(PetscSFReduceBegin(subdomain->halo, MPIU_SCALAR, from, to, MPIU_SUM));
    PetscCall(PetscSFReduceEnd(subdomain->halo, MPIU_SCALAR, from, to, MPIU_SUM));
  }
  PetscCall(VecRestoreArray(y, &to));
  PetscCall(VecRestoreArrayRead(local, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In one call, which a direct solver turns into dense kernels. */
static PetscErrorCode SolveSeveral(PC pc, Sweep sweep, PetscInt count, const Vec x[], const Vec y[])
{
  const PC_Schwarz *schwarz = pc->data;
  const PetscInt    rows    = schwarz->subdomain.own_count + schwarz->subdomain.overlap_count;
  Mat               right_sides, solutions;
  Vec               column;

  PetscFunctionBegin;
  PetscCall(MatCreateDense(PetscObjectComm((PetscObject)schwarz->sub_ksp), rows, PETSC_DECIDE, PETSC_DETERMINE, count,
                           NULL, &right_sides));
  PetscCall(MatDuplicate(right_sides, MAT_DO_NOT_COPY_VALUES, &solutions));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(MatDenseGetColumnVecWrite(right_sides, i, &column));
    PetscCall(Restrict(&schwarz->subdomain, sweep, x[i], column));
    PetscCall(MatDenseRestoreColumnVecWrite(right_sides, i, &column));
  }
  PetscCall((sweep.transposed ? KSPMatSolveTranspose : KSPMatSolve)(schwarz->sub_ksp, right_sides, solutions));
  PetscCall(KSPCheckSolve(schwarz->sub_ksp, pc, NULL));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(MatDenseGetColumnVec(solutions, i, &column));
    PetscCall(Extend(&schwarz->subdomain, sweep, column, y[i]));
    PetscCall(MatDenseRestoreColumnVec(solutions, i, &column));
  }
  PetscCall(MatDestroy(&right_sides));
  PetscCall(MatDestroy(&solutions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherApply(PC pc, Sweep sweep, PetscInt count, const Vec x[], const Vec y[])
{
  const PC_Schwarz *schwarz   = pc->data;
  const Subdomain  *subdomain = &schwarz->subdomain;

  PetscFunctionBegin;
  /* Its matrix may be a block of one that has changed since. */
  PetscCall(KSPSetReusePreconditioner(schwarz->sub_ksp, PETSC_TRUE));
  if (count > 1) PetscFunctionReturn(SolveSeveral(pc, sweep, count, x, y));
  PetscCall(Restrict(subdomain, sweep, x[0], subdomain->right_side));
  PetscCall(
      (sweep.transposed ? KSPSolveTranspose : KSPSolve)(schwarz->sub_ksp, subdomain->right_side, subdomain->solution));
  PetscCall(KSPCheckSolve(schwarz->sub_ksp, pc, subdomain->solution));
  PetscCall(Extend(subdomain, sweep, subdomain->solution, y[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
