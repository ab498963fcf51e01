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

const SchwarzOps *SchwarzChooseOps(Mat A)
{
  const Mat_DistDiag *context = MatDistDiagContext(A);

  return context && context->settings.executor->on_device ? &device_ops : &host_ops;
}

PetscErrorCode MatFollowKernels(Mat made, Mat model)
{
  Mat_DistDiag *context = MatDistDiagContext(model);

  PetscFunctionBegin;
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDistDiagAttach(made, &context->settings));
  MatDistDiagContext(made)->announces_writes = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
