/*
  Aggregates can mislead, as under strong convection. Only a definite matrix is safe from that. Any other has its cycle
  tried under GMRES. A poor cycle gets more fill in its smoothers, and gives way to one sweep only if that does better.
*/
#include "base/collective.h"
#include "pc/schwarz/schwarzimpl.h"

enum {
  FEWEST_STEPS = 6,  /* the first few remove only rough errors */
  RESTART      = 30, /* GMRES's default */
  MOST_STEPS   = 4 * RESTART,
  /* In iterations to a residual of TARGET. More fill is tried on a cycle that is not good, and more yet on a poor one. */
  GOOD     = 20,
  POOR     = 60,
  HOPELESS = 10000
};

#define TARGET 1e-8
/* More fill must save this share of the iterations, to pay for itself. */
#define FILL_GAIN 0.1
/* Factors that have grown more than this would grow out of bounds with yet more levels. */
#define MODEST_FILL 2.5
/* A verdict on earlier values stands until the iterations grow by this factor. */
#define VERDICT_SLACK 1.5

static PetscErrorCode PCApply_Cycle(PC shell, Vec x, Vec y)
{
  PC pc;

  PetscCall(PCShellGetContext(shell, &pc));
  return SchwarzCycle(pc, false, 1, &x, &y);
}

PetscErrorCode PCSchwarzCreateProbeKSP(PC pc, KSPType type, PetscInt steps, PetscErrorCode (*apply)(PC, Vec, Vec),
                                       KSP *ksp)
{
  const Mat A = ((PC_Schwarz *)pc->data)->snapshot;
  PC        shell;

  PetscFunctionBegin;
  PetscCall(PCSchwarzCreateKSP(pc, PetscObjectComm((PetscObject)pc), "probe_", ksp));
  PetscCall(KSPSetErrorIfNotConverged(*ksp, PETSC_FALSE));
  PetscCall(KSPSetType(*ksp, type));
  PetscCall(KSPGMRESSetRestart(*ksp, steps + 1));
  PetscCall(KSPSetTolerances(*ksp, PETSC_SQRT_MACHINE_EPSILON, 0, PETSC_MAX_REAL, steps));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPGetPC(*ksp, &shell));
  PetscCall(PCSetType(shell, PCSHELL));
  PetscCall(PCShellSetContext(shell, pc));
  PetscCall(PCShellSetApply(shell, apply));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  PetscReal logarithms[MOST_STEPS + 1]; /* of the residuals */
  PetscReal iterations;
  PetscInt  steps; /* at most */
} Forecast;

/* Extends the rate of the later half of the steps. It stops as soon as the cycle is plainly not poor. */
static PetscErrorCode KSPConverged_Forecast(KSP ksp, PetscInt step, PetscReal norm, KSPConvergedReason *reason,
                                            void *context)
{
  Forecast *forecast = context;

  PetscFunctionBegin;
  *reason = KSP_CONVERGED_ITS;
  if (norm == 0) forecast->iterations = (PetscReal)PetscMax(step, 1);
  if (!(norm > 0 && norm <= PETSC_MAX_REAL)) PetscFunctionReturn(PETSC_SUCCESS);
  forecast->logarithms[step] = PetscLogReal(norm);
  const PetscInt  half       = step / 2;
  const PetscReal left       = PetscMax(0, forecast->logarithms[step] - forecast->logarithms[0] - PetscLogReal(TARGET));
  const PetscReal rate =
      step ? (forecast->logarithms[half] - forecast->logarithms[step]) / (PetscReal)(step - half) : 0;

  /* Among stalled runs, the least residual wins. */
  forecast->iterations = rate * HOPELESS > left ? (PetscReal)step + left / rate : HOPELESS + left;
  if (step < forecast->steps && forecast->iterations > (step < FEWEST_STEPS / 2 ? step + 1
                                                        : step < FEWEST_STEPS   ? GOOD / 2
                                                                                : POOR))
    *reason = KSP_CONVERGED_ITERATING;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes the candidate the verdict, and fills in its iterations. */
static PetscErrorCode Try(PC pc, Verdict *candidate, PetscInt steps, Vec b, Vec x)
{
  PC_Schwarz *schwarz  = pc->data;
  const bool  refactor = candidate->fill != schwarz->verdict.fill;
  Forecast    forecast = {.iterations = 2 * HOPELESS, .steps = steps};
  KSP         ksp;

  PetscFunctionBegin;
  schwarz->verdict = *candidate;
  if (refactor) PetscCall(PCSchwarzSetUpSolvers(pc));
  if (!schwarz->set_up_failed) {
    PetscCall(PCSchwarzCreateProbeKSP(pc, KSPFGMRES, steps, PCApply_Cycle, &ksp));
    PetscCall(KSPGMRESSetRestart(ksp, RESTART));
    PetscCall(KSPSetConvergenceTest(ksp, KSPConverged_Forecast, &forecast, NULL));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPDestroy(&ksp));
  }
  candidate->iterations = forecast.iterations;
  PetscCall(PetscInfo(pc, "%s with %" PetscInt_FMT " levels of fill would take about %.0f iterations\n",
                      candidate->sweeps_alone ? "One sweep" : "The cycle", candidate->fill,
                      (double)forecast.iterations));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FillIsModest(PC pc, bool *is_modest)
{
  const PC_Schwarz *schwarz = pc->data;
  MatInfo           plain, filled;
  Mat               factors;
  PC                ilu;

  PetscFunctionBegin;
  PetscCall(KSPGetPC(schwarz->sub_ksp, &ilu));
  PetscCall(PCFactorGetMatrix(ilu, &factors));
  PetscCall(MatGetInfo(factors, MAT_LOCAL, &filled));
  PetscCall(MatGetInfo(schwarz->subdomain.matrix, MAT_LOCAL, &plain));
  bool everywhere = filled.nz_used <= MODEST_FILL * plain.nz_used;
  PetscCall(TrueOnAllRanks(PetscObjectComm((PetscObject)pc), &everywhere));
  *is_modest = everywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindBest(PC pc, Vec b, Vec x, Verdict *best)
{
  const PC_Schwarz *schwarz = pc->data;
  const Verdict     plain   = {.indefinite = best->indefinite};
  const PetscReal   before  = best->iterations;
  /* Fill adds little to short rows. It is dearer in long ones, and in a stencil, whose plain factors pack best. */
  const PetscInt  step     = schwarz->properties.sparse ? 2 : 1;
  const PetscReal bearable = schwarz->properties.sparse && !schwarz->properties.stencil ? GOOD : 2 * GOOD;
  Verdict         candidate;
  bool            is_custom;

  PetscFunctionBegin;
  PetscCall(Try(pc, best, RESTART, b, x));
  if (best->iterations <= VERDICT_SLACK * before) {
    best->iterations = before;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (best->fill || best->sweeps_alone) {
    *best = plain;
    PetscCall(Try(pc, best, RESTART, b, x));
  }
  PetscCall(SmootherIsCustom(pc, &is_custom));
  bool may_fill = !is_custom && !schwarz->properties.has_hubs && !schwarz->properties.has_zero_diagonal &&
                  schwarz->chosen.subdomain == PC_NODEAWARE_SCHWARZ_SUBDOMAIN_RANK;
  for (int rung = 1; may_fill && rung <= 2 && best->iterations > (rung == 1 ? bearable : POOR); rung++) {
    candidate      = plain;
    candidate.fill = rung * step;
    PetscCall(Try(pc, &candidate, RESTART, b, x));
    if (candidate.iterations < (1 - FILL_GAIN) * best->iterations) *best = candidate;
    may_fill = !schwarz->set_up_failed;
    if (may_fill) PetscCall(FillIsModest(pc, &may_fill));
  }
  if (best->iterations <= POOR) PetscFunctionReturn(PETSC_SUCCESS);
  candidate              = plain;
  candidate.sweeps_alone = true;
  PetscCall(Try(pc, &candidate, RESTART, b, x));
  /* A slow cycle may stall once GMRES restarts, as on Helmholtz's equation. */
  if (best->iterations > MOST_STEPS && best->iterations <= candidate.iterations) {
    PetscCall(Try(pc, &candidate, MOST_STEPS, b, x));
    PetscCall(Try(pc, best, MOST_STEPS, b, x));
  }
  if (candidate.iterations < best->iterations) *best = candidate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCSchwarzTestCycle(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  Verdict     best    = schwarz->verdict;
  Vec         x, b;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(schwarz->snapshot, &x, &b));
  /* A random right side has a smooth solution, which is the harder test. But it is not in a singular matrix's range. */
  PetscCall(MatrixPropertiesFillProbe(&schwarz->properties, 0, false, schwarz->properties.singular ? x : b));
  if (schwarz->properties.singular) PetscCall(MatMult(schwarz->snapshot, x, b));
  PetscCall(FindBest(pc, b, x, &best));
  const bool refactor         = best.fill != schwarz->verdict.fill;
  schwarz->verdict            = best;
  schwarz->verdict.is_current = true;
  pc->failedreason            = PC_NOERROR;
  if (refactor) PetscCall(PCSchwarzSetUpSolvers(pc));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscFunctionReturn(PETSC_SUCCESS);
}
