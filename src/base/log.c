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
  PetscCall(PetscLogEventRegister("DistDiagTriangle", events->class_id, &events->triangles));
  PetscCall(PetscLogEventRegister("NodeAwarePlan", events->class_id, &events->plan));
  PetscCall(PetscLogEventRegister("NodeAwareMeasure", events->class_id, &events->measure));
  PetscCall(PetscLogEventRegister("NodeAwareFinish", events->class_id, &events->finish));
  PetscCall(PetscLogEventRegister("DeviceUpload", events->class_id, &events->upload));
  PetscCall(PetscLogEventRegister("DeviceDownload", events->class_id, &events->download));
  PetscCall(PetscLogEventRegister("DeviceStage", events->class_id, &events->stage));
  PetscCall(PetscLogEventRegister("DeviceFlops", events->class_id, &events->device_kernel));
  PetscCall(PetscLogEventRegister("PencilTrnspBegin", events->class_id, &events->transpose_begin));
  PetscCall(PetscLogEventRegister("PencilTrnspEnd", events->class_id, &events->transpose_end));
  PetscCall(PetscLogEventRegister("PencilCopy", events->class_id, &events->pencil_copy));
  PetscCall(PetscLogEventRegister("PencilComm", events->class_id, &events->pencil_wait));
  PetscCall(PetscLogEventRegister("PencilTune", events->class_id, &events->pencil_tune));
  PetscCall(PetscLogEventRegister("PencilTransform", events->class_id, &events->pencil_transform));
  PetscCall(PetscLogEventRegister("PencilLineSolve", events->class_id, &events->pencil_line_solve));
  PetscFunctionReturn(PETSC_SUCCESS);
}
