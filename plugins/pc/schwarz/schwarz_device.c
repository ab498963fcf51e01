/* The preconditioner applies where its matrix multiplies. It is always set up on the host. */
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

PetscErrorCode MatIsOnDevice(Mat A, bool *on_device)
{
  Mat_DistDiag *context;

  PetscCall(MatDistDiagGetContext(A, &context));
  *on_device = context && context->settings.executor->on_device;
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

PetscErrorCode ExchangeOn(bool on_device, PetscSF sf, DeviceScatter *scatter, bool begins, SFCall call)
{
  static ExchangeSettings relayed; /* only one thread uses a device */

  if (!on_device && call.direction == SF_BROADCAST)
    return (begins ? PetscSFBcastBegin : PetscSFBcastEnd)(sf, call.unit, call.source, call.target, call.op);
  if (!on_device)
    return (begins ? PetscSFReduceBegin : PetscSFReduceEnd)(sf, call.unit, call.source, call.target, call.op);
  if (!scatter->sf) {
    relayed       = default_exchange_settings;
    relayed.relay = PETSC_TRUE;
    *scatter      = (DeviceScatter){sf, 1, device.transport, &relayed, {0}};
  }
  return (begins ? DeviceScatterBegin : DeviceScatterEnd)(scatter, call);
}

PetscErrorCode SmootherMoveFactors(PC pc)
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
