/* The subdomain solves: their default solver, and how far they may be trusted. */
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
  if (inner) inner->is_inner = true;
  if (inner) inner->inherits_singularity = schwarz->properties.singular;
  /* Correcting by too much would overshoot in the sweep around it. */
  PetscCall(PCNodeAwareSchwarzSetCoarseWeight(sub_pc, 1));
  PetscCall(PCNodeAwareSchwarzSetTriangularSteps(sub_pc, schwarz->settings.triangular_steps));
  /* The factors of a whole, singular operator may be exact, and end in a zero. */
  if (schwarz->properties.singular || schwarz->inherited_space)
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
  bool        sound;

  PetscFunctionBegin;
  for (int tries = 0; !*failed && tries < MAX_SHIFTS; tries++) {
    const PetscReal shift = FIRST_SHIFT * (1 << tries);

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
  PC          sub_pc;

  PetscFunctionBegin;
  /* The cycle goes on to multiply by the matrix. */
  PetscCall(KSPGetPC(schwarz->sub_ksp, &sub_pc));
  PetscCall(PCFactorSetUseInPlace(sub_pc, PETSC_FALSE));
  PetscCall(KSPSetUpAndCheck(schwarz->sub_ksp, failed));
  PetscCall(IsPlainIlu(schwarz->sub_ksp, &is_ilu));
  if (is_ilu && SmootherMayShift(schwarz)) PetscCall(RepairPivots(pc, failed));
  PetscCall(FactorCopyDestroy(&schwarz->factors));
  PetscCall(IteratedFactorsDestroy(&schwarz->iterated));
  if (is_ilu && schwarz->ops->copy_factors && !*failed && schwarz->subdomain.own_count)
    PetscCall(schwarz->ops->copy_factors(pc));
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
  const bool  lanczos = schwarz->properties.symmetric &&
                       (!schwarz->subdomain.halo.sf || schwarz->chosen.type == PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC);
  PetscReal real_parts[ESTIMATE_STEPS], imaginary_parts[ESTIMATE_STEPS];
  PetscInt  count;
  Vec       probe, solution;
  KSP       ksp;

  PetscFunctionBegin;
  PetscCall(PCSchwarzCreateProbeKSP(pc, lanczos ? KSPCG : KSPGMRES, ESTIMATE_STEPS, PCApply_Undamped, &ksp));
  PetscCall(KSPSetComputeEigenvalues(ksp, PETSC_TRUE));
  PetscCall(MatCreateVecs(schwarz->matrix, &solution, &probe));
  PetscCall(MatrixPropertiesFillProbe(&schwarz->properties, 0, solution));
  /* In the operator's range, and with the weights of its rows. */
  PetscCall(MatMult(schwarz->matrix, solution, probe));
  PetscCall(KSPSolve(ksp, probe, solution));
  PetscCall(KSPComputeEigenvalues(ksp, ESTIMATE_STEPS, real_parts, imaginary_parts, &count));
  *largest = 0;
  for (PetscInt i = 0; i < count; i++) *largest = PetscMax(*largest, PetscHypotReal(real_parts[i], imaginary_parts[i]));
  PetscCall(VecDestroy(&probe));
  PetscCall(VecDestroy(&solution));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Incomplete factors of a dominant matrix converge as they are, unless the overlap is counted twice. */
PetscErrorCode SmootherFindDamping(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  PetscBool   is_ilu;
  PetscReal   largest = 0;

  PetscFunctionBegin;
  PetscCall(IsPlainIlu(schwarz->sub_ksp, &is_ilu));
  int converges = is_ilu && !schwarz->iterated.steps && schwarz->properties.dominant &&
                  (!schwarz->subdomain.halo.sf || schwarz->chosen.type == PC_NODEAWARE_SCHWARZ_TYPE_RESTRICT);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &converges, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)pc)));
  if (converges) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(EstimateLargestEigenvalue(pc, &largest));
  if (largest > DAMPED_EIGENVALUE) schwarz->damping = DAMPED_EIGENVALUE / largest;
  PetscCall(PetscInfo(pc, "The subdomain solves' largest eigenvalue is about %g\n", (double)largest));
  PetscFunctionReturn(PETSC_SUCCESS);
}
