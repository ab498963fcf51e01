/* The preconditioner applies where its matrix multiplies. It is always set up on the host. */
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* Leaves the PC with no copy unless that solves as the subdomain's KSP does. */
static PetscErrorCode CopyFactorsToDevice(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  const Vec   probe = schwarz->subdomain.right_side, solution = schwarz->subdomain.solution;
  Mat         factors;
  PC          ilu;

  PetscFunctionBegin;
  PetscCall(KSPGetPC(schwarz->sub_ksp, &ilu));
  PetscCall(PCFactorGetMatrix(ilu, &factors));
  PetscCall(FactorCopyUpload(factors, &schwarz->factors));
  if (schwarz->factors.ops) {
    PetscCall(VecSetRandom(probe, NULL));
    PetscCall(KSPSolve(schwarz->sub_ksp, probe, solution));
    PetscCall(FactorCopyVerify(&schwarz->factors, probe, solution));
  }
  if (!schwarz->factors.ops) PetscCall(PetscInfo(pc, "The factors are reordered, so the host solves with them\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const SchwarzOps host_ops = {.space = &host_space, .solves_columns_together = true};
/* Small triangular solves leave a device idle, so it multiplies by the inverse, up to 100 MB of it. */
static const SchwarzOps device_ops = {
    .space = &device_space, .copy_factors = CopyFactorsToDevice, .max_inverted_rows = 3000};

PetscErrorCode SchwarzChooseOps(Mat A, const SchwarzOps **ops)
{
  Mat_DistDiag *context;

  PetscCall(MatDistDiagGetContext(A, &context));
  *ops = context && ExecutorSpace(context->settings.executor)->memory->on_device ? &device_ops : &host_ops;
  return PETSC_SUCCESS;
}

PetscErrorCode MatFollowKernels(Mat made, Mat model)
{
  Mat_DistDiag *context;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetContext(model, &context));
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDistDiagAttach(made, &context->settings));
  PetscCall(MatDistDiagGetContext(made, &context));
  context->announces_writes = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
