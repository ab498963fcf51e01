/*
  Aggregates can mislead: under strong central convection, or where rows of very different scales are summed.
  Only a symmetric dominant matrix is safe from that. Any other has its cycle tried on a problem with a known solution.
*/
#include "pc/schwarz/schwarzimpl.h"

enum {
  SCREENING_CYCLES = 3,
  COMPARISON_STEPS = 20
};

static PetscErrorCode PCApply_Owner(PC shell, Vec x, Vec y)
{
  PC pc;

  PetscCall(PCShellGetContext(shell, &pc));
  return pc->ops->apply(pc, x, y);
}

PetscErrorCode PCSchwarzCreateProbeKSP(PC pc, KSPType type, PetscInt steps, PetscErrorCode (*apply)(PC, Vec, Vec),
                                       KSP *ksp)
{
  const Mat A = ((PC_Schwarz *)pc->data)->matrix;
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

/* Whether each of a few cycles shrinks an error. That is nearly always so, and spares the comparison. */
static PetscErrorCode Contracts(PC pc, Vec error, Vec residual, Vec correction, bool *contracts)
{
  const PC_Schwarz *schwarz = pc->data;
  PetscReal         before, after;

  PetscFunctionBegin;
  PetscCall(MatrixPropertiesFillProbe(&schwarz->properties, 0, error));
  PetscCall(VecNorm(error, NORM_2, &after));
  *contracts = true;
  for (int cycle = 0; *contracts && cycle < SCREENING_CYCLES; cycle++) {
    before = after;
    PetscCall(MatMult(schwarz->matrix, error, residual));
    PetscCall(pc->ops->apply(pc, residual, correction));
    PetscCall(VecAXPY(error, -1, correction));
    PetscCall(VecNorm(error, NORM_2, &after));
    *contracts = after <= before;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindErrorOfGmres(PC pc, Vec solution, Vec right_side, Vec result, PetscReal *error)
{
  KSP ksp;

  PetscFunctionBegin;
  PetscCall(PCSchwarzCreateProbeKSP(pc, KSPGMRES, COMPARISON_STEPS, PCApply_Owner, &ksp));
  PetscCall(KSPSolve(ksp, right_side, result));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecAXPY(result, -1, solution));
  PetscCall(VecNorm(result, NORM_2, error));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCSchwarzTestCycle(PC pc)
{
  PC_Schwarz *schwarz   = pc->data;
  bool        contracts = true;
  PetscReal   errors[2] = {0};
  Vec         model, *work;

  PetscFunctionBegin;
  if (schwarz->inherited_space || (schwarz->properties.symmetric && schwarz->properties.dominant))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatCreateVecs(schwarz->matrix, &model, NULL));
  PetscCall(VecDuplicateVecs(model, 2, &work));
  PetscCall(Contracts(pc, model, work[0], work[1], &contracts));
  if (!contracts) {
    PetscCall(MatrixPropertiesFillProbe(&schwarz->properties, 0, model));
    PetscCall(MatMult(schwarz->matrix, model, work[0]));
    for (int alone = 0; alone < 2; alone++) {
      schwarz->sweeps_alone = alone;
      PetscCall(FindErrorOfGmres(pc, model, work[0], work[1], &errors[alone]));
    }
    schwarz->sweeps_alone = !(errors[0] <= errors[1]);
    PetscCall(PetscInfo(pc, "GMRES leaves an error of %g with the cycle, and of %g with one sweep alone\n",
                        (double)errors[0], (double)errors[1]));
  }
  PetscCall(VecDestroyVecs(2, &work));
  PetscCall(VecDestroy(&model));
  PetscFunctionReturn(PETSC_SUCCESS);
}
