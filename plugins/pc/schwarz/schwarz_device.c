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

/* The factors hide their ordering, so a trial solve tells whether they are in the matrix's own. */
static PetscErrorCode SolvesAlike(PC_Schwarz *schwarz, bool *alike)
{
  const Vec    probe = schwarz->subdomain.right_side, expected = schwarz->subdomain.solution;
  PetscScalar *from, *to;
  PetscReal    error, norm;
  Vec          result;

  PetscFunctionBegin;
  PetscCall(VecDuplicate(probe, &result));
  PetscCall(VecSetRandom(probe, NULL));
  PetscCall(KSPSolve(schwarz->sub_ksp, probe, expected));
  PetscCall(VecGetDeviceArray(probe, ACCESS_READ, &from));
  PetscCall(VecGetDeviceArray(result, ACCESS_WRITE, &to));
  PetscCall(ResidentFactorsSolve(&schwarz->factors, from, to));
  PetscCall(VecRestoreDeviceArray(result));
  PetscCall(VecAXPY(result, -1, expected));
  PetscCall(VecNorm(result, NORM_2, &error));
  PetscCall(VecNorm(expected, NORM_2, &norm));
  *alike = error <= PETSC_SQRT_MACHINE_EPSILON * norm;
  PetscCall(VecDestroy(&result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherMoveFactors(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  bool        alike   = false;
  LocalRows   rows;
  MatInfo     info;
  Mat         factors;
  PC          ilu;

  PetscFunctionBegin;
  PetscCall(KSPGetPC(schwarz->sub_ksp, &ilu));
  PetscCall(PCFactorGetMatrix(ilu, &factors));
  PetscCall(MatGetLocalRows(factors, &rows));
  PetscCall(MatGetInfo(factors, MAT_LOCAL, &info));
  PetscCall(ResidentFactorsCreate(&rows.own, (PetscInt)info.nz_used, &schwarz->factors));
  if (schwarz->factors.upper.has_pattern) PetscCall(SolvesAlike(schwarz, &alike));
  if (alike) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscInfo(pc, "The factors are reordered, so the host solves with them\n"));
  PetscCall(ResidentFactorsDestroy(&schwarz->factors));
  PetscFunctionReturn(PETSC_SUCCESS);
}
