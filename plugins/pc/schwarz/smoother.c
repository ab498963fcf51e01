/* The subdomain solves: their default solver, and how far they may be trusted. */
#include "base/collective.h"
#include "pc/schwarz/schwarzimpl.h"

enum {
  /* The largest eigenvalue converges first, and is within a tenth by then. */
  ESTIMATE_STEPS = 10
};

/* A sweep lowers the error's energy while its eigenvalues stay below 2. This leaves room for a low estimate. */
#define DAMPED_EIGENVALUE 1.6

PetscErrorCode SmootherCreateKSP(PC pc, Mat subdomain_matrix)
{
  PC_Schwarz     *schwarz = pc->data, *inner;
  const Topology *node    = schwarz->subdomain.node;
  PC              sub_pc;

  PetscFunctionBegin;
  if (schwarz->sub_ksp) {
    PetscCall(KSPSetOperators(schwarz->sub_ksp, subdomain_matrix, subdomain_matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PCSchwarzCreateKSP(pc, node ? node->node_comm : PETSC_COMM_SELF, "sub_", &schwarz->sub_ksp));
  PetscCall(KSPSetOperators(schwarz->sub_ksp, subdomain_matrix, subdomain_matrix));
  PetscCall(KSPGetPC(schwarz->sub_ksp, &sub_pc));
  PetscCall(PCSetType(sub_pc, node ? PCNODEAWARESCHWARZ : PCILU));
  PetscCall(PCSchwarzGetData(sub_pc, &inner));
  if (inner) inner->is_inner = true;
  if (inner) inner->inherits_singularity = schwarz->properties.singular;
  /* Correcting by too much would overshoot in the sweep around it. */
  PetscCall(PCNodeAwareSchwarzSetCoarseWeight(sub_pc, 1));
  PetscCall(PCNodeAwareSchwarzSetTriangularSteps(sub_pc, schwarz->settings.triangular_steps));
  PetscCall(PCNodeAwareSchwarzSetSmoother(sub_pc, schwarz->settings.smoother));
  PetscCall(PCFactorSetShiftType(sub_pc, MAT_SHIFT_NONE));
  PetscCall(KSPSetFromOptions(schwarz->sub_ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherIsCustom(PC pc, bool *is_custom)
{
  const char *prefix = ((PetscObject)pc)->prefix;
  char       *options, start[PETSC_MAX_OPTION_NAME];

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(start, sizeof(start), "-%ssub_", prefix ? prefix : ""));
  PetscCall(PetscOptionsGetAll(((PetscObject)pc)->options, &options));
  bool anywhere = ((PC_Schwarz *)pc->data)->sub_ksp_is_shared || strcasestr(options, start);
  PetscCall(PetscFree(options));
  PetscCall(TrueOnAnyRank(PetscObjectComm((PetscObject)pc), &anywhere));
  *is_custom = anywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherSetUp(PC pc, bool *failed)
{
  PC_Schwarz *schwarz = pc->data;
  PetscBool   is_ilu;
  bool        is_custom;
  PC          sub_pc;

  PetscFunctionBegin;
  /* The cycle goes on to multiply by the matrix. */
  PetscCall(KSPGetPC(schwarz->sub_ksp, &sub_pc));
  PetscCall(PCFactorSetUseInPlace(sub_pc, PETSC_FALSE));
  PetscCall(KSPIsPlainFactor(schwarz->sub_ksp, PCILU, &is_ilu));
  PetscCall(SmootherIsCustom(pc, &is_custom));
  if (is_ilu && !is_custom) PetscCall(PCFactorSetLevels(sub_pc, schwarz->verdict.fill));
  PetscCall(is_ilu ? SmootherFactor(pc, failed) : KSPSetUpAndCheck(schwarz->sub_ksp, failed));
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
  const bool  lanczos = SchwarzIsDefinite(schwarz) &&
                       (!schwarz->subdomain.halo.sf || schwarz->chosen.type == PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC);
  PetscReal real_parts[ESTIMATE_STEPS], imaginary_parts[ESTIMATE_STEPS];
  PetscInt  count;
  Vec       probe, solution;
  KSP       ksp;

  PetscFunctionBegin;
  PetscCall(PCSchwarzCreateProbeKSP(pc, lanczos ? KSPCG : KSPGMRES, ESTIMATE_STEPS, PCApply_Undamped, &ksp));
  PetscCall(KSPSetComputeEigenvalues(ksp, PETSC_TRUE));
  PetscCall(MatCreateVecs(schwarz->snapshot, &solution, &probe));
  PetscCall(MatrixPropertiesFillProbe(&schwarz->properties, 0, true, solution));
  /* In the operator's range, and with the weights of its rows. */
  PetscCall(MatMult(schwarz->snapshot, solution, probe));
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
  PetscCall(KSPIsPlainFactor(schwarz->sub_ksp, PCILU, &is_ilu));
  bool converges = is_ilu && !schwarz->iterated.steps && schwarz->properties.dominant &&
                   (!schwarz->subdomain.halo.sf || schwarz->chosen.type == PC_NODEAWARE_SCHWARZ_TYPE_RESTRICT);
  PetscCall(TrueOnAllRanks(PetscObjectComm((PetscObject)pc), &converges));
  if (converges) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(EstimateLargestEigenvalue(pc, &largest));
  if (largest > DAMPED_EIGENVALUE) schwarz->damping = DAMPED_EIGENVALUE / largest;
  PetscCall(PetscInfo(pc, "The subdomain solves' largest eigenvalue is about %g\n", (double)largest));
  PetscFunctionReturn(PETSC_SUCCESS);
}
