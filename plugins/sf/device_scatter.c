#include "sf/device_scatter.h"

PetscErrorCode DeviceScatterPlan(DeviceScatter *scatter, SFDirection direction)
{
  Graph graph;

  PetscFunctionBegin;
  if (scatter->exchanges[direction]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SFGetGraph(scatter->sf, direction, &graph));
  PetscCall(DeviceExchangeCreate(PetscObjectComm((PetscObject)scatter->sf), &graph, scatter->width, scatter->transport,
                                 scatter->settings, &scatter->exchanges[direction]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceScatterDestroy(DeviceScatter *scatter)
{
  for (int i = 0; i < SF_DIRECTIONS; i++) PetscCall(DeviceExchangeDestroy(&scatter->exchanges[i]));
  return PETSC_SUCCESS;
}

PetscErrorCode DeviceScatterBegin(DeviceScatter *scatter, SFCall call)
{
  PetscCall(DeviceScatterPlan(scatter, call.direction));
  return DeviceExchangeBegin(scatter->exchanges[call.direction], call.source, call.target);
}

PetscErrorCode DeviceScatterEnd(DeviceScatter *scatter, SFCall call)
{
  return DeviceExchangeEnd(scatter->exchanges[call.direction], call.target, call.op != MPI_REPLACE);
}
