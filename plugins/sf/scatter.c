#include "sf/scatter.h"

static PetscErrorCode ScatterPlan_Host(Scatter *scatter, SFDirection direction)
{
  SFEngine *engine = scatter->engine;

  if (!engine || !engine->ready || engine->exchanges[direction].plan) return PETSC_SUCCESS;
  return SFEnginePlan(engine, direction, (size_t)scatter->width * sizeof(PetscScalar));
}

static PetscErrorCode ScatterBegin_Host(Scatter *scatter, SFCall call)
{
  const double started = UsageClock(scatter->usage);
  bool         taken   = false;

  if (scatter->engine) PetscCall(SFEngineBegin(scatter->engine, call, PETSC_MEMTYPE_HOST, PETSC_MEMTYPE_HOST, &taken));
  if (!taken)
    PetscCall((call.direction == SF_BROADCAST ? PetscSFBcastWithMemTypeBegin : PetscSFReduceWithMemTypeBegin)(
        scatter->sf, call.unit, PETSC_MEMTYPE_HOST, call.source, PETSC_MEMTYPE_HOST, call.target, call.op));
  UsageAddExchange(scatter->usage, started, taken);
  return PETSC_SUCCESS;
}

static PetscErrorCode ScatterEnd_Host(Scatter *scatter, SFCall call)
{
  const double started = UsageClock(scatter->usage);
  bool         taken   = false;

  if (scatter->engine) PetscCall(SFEngineEnd(scatter->engine, call, &taken));
  if (!taken)
    PetscCall((call.direction == SF_BROADCAST ? PetscSFBcastEnd : PetscSFReduceEnd)(scatter->sf, call.unit, call.source,
                                                                                    call.target, call.op));
  UsageAddExchange(scatter->usage, started, false);
  return PETSC_SUCCESS;
}

static PetscErrorCode ScatterPlan_Device(Scatter *scatter, SFDirection direction)
{
  Graph graph;

  PetscFunctionBegin;
  if (scatter->exchanges[direction]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SFGetGraph(scatter->sf, direction, &graph));
  PetscCall(DeviceExchangeCreate(PetscObjectComm((PetscObject)scatter->sf), &graph, scatter->width, scatter->transport,
                                 scatter->has_settings ? &scatter->settings : NULL, &scatter->exchanges[direction]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ScatterBegin_Device(Scatter *scatter, SFCall call)
{
  PetscCall(ScatterPlan_Device(scatter, call.direction));
  return DeviceExchangeBegin(scatter->exchanges[call.direction], call.source, call.target);
}

static PetscErrorCode ScatterEnd_Device(Scatter *scatter, SFCall call)
{
  return DeviceExchangeEnd(scatter->exchanges[call.direction], call.target, call.op != MPI_REPLACE);
}

static const struct ScatterOps host_ops   = {ScatterPlan_Host, ScatterBegin_Host, ScatterEnd_Host};
static const struct ScatterOps device_ops = {ScatterPlan_Device, ScatterBegin_Device, ScatterEnd_Device};

void ScatterSetUp(Scatter *scatter, const MemorySpace *space)
{
  scatter->ops = space->memory->on_device ? &device_ops : &host_ops;
}

PetscErrorCode ScatterDestroy(Scatter *scatter)
{
  for (int i = 0; i < SF_DIRECTIONS; i++) PetscCall(DeviceExchangeDestroy(&scatter->exchanges[i]));
  PetscCall(PetscSFDestroy(&scatter->sf));
  *scatter = (Scatter){0};
  return PETSC_SUCCESS;
}
