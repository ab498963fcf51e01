/* What the ranks of a PETSCSFNODEAWARE settle together as it is set up: its settings, its memory and its relays. */
#include <petsc/private/sfimpl.h>

#include "base/spare.h"
#include "sf/sfnodeawareimpl.h"

size_t SFUsualItemBytes(PetscSF sf)
{
  return (size_t)PetscMax(sf->vscat.bs, 1) * sizeof(PetscScalar);
}

static PetscErrorCode FindUsages(PetscSF sf, SFEngine *engine)
{
  int64_t sizes[2] = {sf->nleaves, sf->nroots};

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sizes, 2, MPI_INT64_T, MPI_SUM, PetscObjectComm((PetscObject)sf)));
  for (SFDirection direction = 0; direction < SF_DIRECTIONS; direction++) {
    UsageKey key = {
        .ranks = engine->exchanges[0].port.topology->size, .rows = sizes[0], .columns = sizes[1], .entries = sizes[0]};

    PetscCall(PetscStrncpy(key.operation, direction == SF_BROADCAST ? "SF bcast" : "SF reduce", sizeof(key.operation)));
    PetscCall(SFEngineDescribe(engine, direction, SFUsualItemBytes(sf), &key.traffic));
    PetscCall(UsageFind(&key, &engine->usages[direction]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Planning relays waits for other ranks, which a Begin must never do. So it happens where PETSc waits too. */
static PetscErrorCode PlanRelays(PetscSF sf, SFEngine *engine)
{
  Topology *topology;

  PetscFunctionBegin;
  if (!engine->ready) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TopologyGet(PetscObjectComm((PetscObject)sf), &topology));
  if (ExchangeMayRelay(topology, &engine->settings)) {
    PlanOrder orders[SF_DIRECTIONS];

    for (SFDirection direction = 0; direction < SF_DIRECTIONS; direction++)
      PetscCall(SFEngineOrderPlan(engine, direction, SFUsualItemBytes(sf), &orders[direction]));
    PetscCall(ExchangesPlan(SF_DIRECTIONS, orders));
    topology->serve_relays = PlanServeAll;
  }
  if (usage_is_recorded) PetscCall(FindUsages(sf, engine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The most that the engine's buffers hold. They come on top of the basic SF's. */
static PetscErrorCode CountBufferedItems(PetscSF sf, size_t *count)
{
  Graph graph;

  PetscCall(SFGetGraph(sf, SF_BROADCAST, &graph));
  *count = SF_DIRECTIONS * ((size_t)EdgeTotal(&graph.sends) + (size_t)EdgeTotal(&graph.receives));
  return PETSC_SUCCESS;
}

/* On this rank. Then the basic SF keeps a device's items off the host, which the engine cannot. */
static bool MpiServesDevices(PetscSF sf)
{
#if PetscDefined(HAVE_DEVICE)
  return sf->use_gpu_aware_mpi &&
         (PetscDeviceInitialized(PETSC_DEVICE_CUDA) || PetscDeviceInitialized(PETSC_DEVICE_HIP) ||
          PetscDeviceInitialized(PETSC_DEVICE_SYCL));
#else
  return false;
#endif
}

PetscErrorCode PetscSFNodeAwareAgree(PetscSF sf, SFEngine *engine)
{
  int    mpi_serves_devices = MpiServesDevices(sf);
  size_t count;

  PetscFunctionBegin;
  PetscCall(CountBufferedItems(sf, &count));
  engine->settings = engine->asked;
  PetscCall(SFEngineAgree(PetscObjectComm((PetscObject)sf), count, &engine->settings, &mpi_serves_devices));
  engine->mpi_serves_devices = mpi_serves_devices;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ReturnMemory(SFEngine *engine)
{
  SpareMemoryReturn(engine->spare_bytes);
  engine->spare_bytes = 0;
}

/* Under a limit, so that many SFs do not all count on the same room. */
static PetscErrorCode SetMemoryAside(PetscSF sf, SFEngine *engine)
{
  size_t count;

  PetscFunctionBegin;
  ReturnMemory(engine);
  if (!engine->ready || !engine->settings.refused_bytes) PetscFunctionReturn(PETSC_SUCCESS);
  engine->ready = (PetscBool)ExchangeAffords(&engine->settings, SFUsualItemBytes(sf));
  PetscCall(CountBufferedItems(sf, &count));
  if (engine->ready) SpareMemoryTake(engine->spare_bytes = count * SFUsualItemBytes(sf));
  else PetscCall(PetscInfo(NULL, "Memory is short, so the basic SF serves this graph\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PetscSFNodeAwareStartEngine(PetscSF sf, SFEngine *engine)
{
  PetscCall(SFEngineSetUp(engine, sf));
  PetscCall(SetMemoryAside(sf, engine));
  return PlanRelays(sf, engine);
}

PetscErrorCode PetscSFNodeAwareStopEngine(SFEngine *engine)
{
  ReturnMemory(engine);
  engine->ready = PETSC_FALSE;
  return SFEngineDropPlans(engine);
}

PetscErrorCode PetscSFNodeAwareConfigure(PetscSF sf, SFEngine *engine, const ExchangeSettings *settings)
{
  const ExchangeSettings before = engine->settings;

  PetscFunctionBegin;
  engine->asked = *settings;
  if (sf->setupcalled) PetscCall(PetscSFNodeAwareAgree(sf, engine));
  if (!SFEngineSettingsDiffer(&before, &engine->settings)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SFEngineDropPlans(engine));
  PetscCall(PlanRelays(sf, engine));
  PetscFunctionReturn(PETSC_SUCCESS);
}
