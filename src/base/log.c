#include "base/log.h"

NodeAwareEvents nodeaware_events;

PetscErrorCode NodeAwareRegisterEvents(void)
{
  NodeAwareEvents *events = &nodeaware_events;

  PetscFunctionBegin;
  PetscCall(PetscClassIdRegister("NodeAware", &events->class_id));
  PetscCall(PetscLogEventRegister("DistDiagKernel", events->class_id, &events->kernel));
  PetscCall(PetscLogEventRegister("DistDiagPack", events->class_id, &events->pack));
  PetscCall(PetscLogEventRegister("DistDiagRefresh", events->class_id, &events->refresh));
  PetscFunctionReturn(PETSC_SUCCESS);
}
