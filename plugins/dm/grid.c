#include "dm/grid.h"

#include "sf/sfnodeawareimpl.h"

/* A back end between devices that cannot serve these ranks gives way to the default. */
static PetscErrorCode Resolve(const Family *family, Backend *backend)
{
  DeviceTransport transport = {0};

  PetscFunctionBegin;
  const Transport wanted =
      *backend == BACKEND_AUTO && family->on_device ? device.transport : BackendTransport(*backend);
  PetscCheck(family->on_device || wanted == TRANSPORT_STAGED, family->comm, PETSC_ERR_ARG_INCOMP,
             "The back end %s needs -nodeaware_executor cuda", backend_names[*backend]);
  PetscCall(DeviceTransportOpen(family->comm, wanted, &transport, NULL));
  if (transport.kind != TRANSPORT_STAGED) *backend = transport.kind == TRANSPORT_NCCL ? BACKEND_NCCL : BACKEND_GPUMPI;
  else if (*backend == BACKEND_AUTO || wanted != TRANSPORT_STAGED) *backend = BACKEND_SHARED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FamilyCreate(MPI_Comm comm, const Decomposition *decomposition, Backend backend, Backend halo_backend,
                            bool on_device, Family **result)
{
  Topology *topology = NULL;
  Family   *family;

  PetscFunctionBegin;
  PetscCall(DecompositionCheckSizes(comm, decomposition));
  PetscCall(PetscNew(&family));
  *family = (Family){.references    = 1,
                     .decomposition = *decomposition,
                     .backend       = backend,
                     .halo_backend  = halo_backend,
                     .on_device     = on_device};
  *result = family;
  PetscCall(PetscCommDuplicate(comm, &family->comm, NULL));
  PetscCallMPI(MPI_Comm_rank(comm, &family->rank));
  PetscCallMPI(MPI_Comm_size(comm, &family->size));
  PetscCall(Resolve(family, &family->backend));
  PetscCall(Resolve(family, &family->halo_backend));
  /* The basic SF cannot add units that are a run of one scalar. */
  family->point = MPIU_SCALAR;
  if (decomposition->dof > 1) {
    PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)decomposition->dof, MPIU_SCALAR, &family->point));
    PetscCallMPI(MPI_Type_commit(&family->point));
  }
  if (family->size > 1 && !on_device && (family->backend == BACKEND_SHARED || family->backend == BACKEND_AGGREGATED))
    PetscCall(TopologyGet(family->comm, &topology));
  if (topology) PetscCall(TopologyGetHeap(topology, &family->heap));
  for (int alignment = 0; alignment < 3; alignment++) {
    family->layouts[alignment] = PencilLayout(decomposition, alignment, family->rank);
    family->ghosted[alignment] = GhostedLayout(decomposition, alignment, family->rank);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FamilyRelease(Family **address)
{
  Family *family = *address;

  PetscFunctionBegin;
  *address = NULL;
  if (!family || --family->references) PetscFunctionReturn(PETSC_SUCCESS);
  while (family->pending) {
    Pending *pending = family->pending;

    PetscCheck(!pending->first_target, family->comm, PETSC_ERR_ARG_WRONGSTATE, "A transpose has begun and not ended");
    family->pending = pending->next;
    PetscCall(TransitDestroy(&pending->transit));
    PetscCall(PetscFree(pending));
  }
  for (int alignment = 0; alignment < 3; alignment++) {
    for (int i = 0; i < 3; i++) PetscCall(MoveDestroy(&family->transposes[alignment][i]));
    for (int i = 0; i < 2; i++) PetscCall(MoveDestroy(&family->bridges[alignment].moves[i]));
    for (int i = 0; i < ALL_AXES + 2; i++) {
      PetscCall(DeviceScatterDestroy(&family->halos[alignment][i]));
      PetscCall(PetscSFDestroy(&family->halos[alignment][i].sf));
    }
  }
  if (family->point != MPIU_SCALAR) PetscCallMPI(MPI_Type_free(&family->point));
  PetscCall(PetscCommDestroy(&family->comm));
  for (int alignment = 0; alignment < 3; alignment++) PetscCall(PetscFree(family->lengths[alignment]));
  PetscCall(PetscFree(family));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListLayouts(const Family *family, int alignment, Layout **layouts)
{
  PetscCall(PetscMalloc1(family->size, layouts));
  for (PetscMPIInt rank = 0; rank < family->size; rank++)
    (*layouts)[rank] = PencilLayout(&family->decomposition, alignment, rank);
  return PETSC_SUCCESS;
}

PetscErrorCode FamilyCreateMove(Family *family, int alignment, const Layout others[], bool to_pencils, Move **move)
{
  Layout *pencils;

  PetscFunctionBegin;
  PetscCall(ListLayouts(family, alignment, &pencils));
  PetscCall(MoveCreate(family->comm, family->backend, family->decomposition.dof, to_pencils ? others : pencils,
                       to_pencils ? pencils : others, move));
  PetscCall(PetscFree(pencils));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FamilyGetTranspose(Family *family, int from, int to, Move **move)
{
  Layout *sources;

  PetscFunctionBegin;
  if (!family->transposes[from][to]) {
    PetscCall(ListLayouts(family, from, &sources));
    PetscCall(FamilyCreateMove(family, to, sources, true, &family->transposes[from][to]));
    PetscCall(PetscFree(sources));
  }
  *move = family->transposes[from][to];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateHalo(const Family *family, GhostKind kind, PetscSF *sf)
{
  const Backend backend = family->halo_backend;
  const Layout *source  = (kind.from_ghosted ? family->ghosted : family->layouts) + kind.alignment;
  PetscInt      count, *places;
  PetscSFNode  *sources;

  PetscFunctionBegin;
  PetscCall(GhostsList(&family->decomposition, kind, family->rank, &count, &places, &sources));
  PetscCall(PetscSFCreate(family->comm, sf));
  if (family->on_device || backend == BACKEND_P2P || backend == BACKEND_PIPELINED)
    PetscCall(PetscSFSetTypeStockBasic(*sf));
  else PetscCall(PetscSFSetType(*sf, backend == BACKEND_ALLTOALLV ? PETSCSFNEIGHBOR : PETSCSFNODEAWARE));
  if (backend == BACKEND_AGGREGATED) PetscCall(PetscSFNodeAwareSetStrategy(*sf, PETSCSF_NODEAWARE_THREESTEP));
  PetscCall(
      PetscSFSetGraph(*sf, (PetscInt)source->points, count, places, PETSC_OWN_POINTER, sources, PETSC_OWN_POINTER));
  PetscCall(PetscSFSetUp(*sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FamilyGetHalo(Family *family, GhostKind kind, DeviceScatter **result)
{
  DeviceScatter *halo = *result = &family->halos[kind.alignment][kind.axis + !kind.from_ghosted];
  const Backend  backend        = family->halo_backend;

  PetscFunctionBegin;
  if (halo->sf) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CreateHalo(family, kind, &halo->sf));
  if (!family->on_device) PetscFunctionReturn(PETSC_SUCCESS);
  family->halo_settings          = default_exchange_settings;
  family->halo_settings.strategy = backend == BACKEND_AGGREGATED ? STRATEGY_THREESTEP : STRATEGY_STANDARD;
  *halo                          = (DeviceScatter){halo->sf,
                                                   family->decomposition.dof,
                                                   BackendTransport(backend),
                          backend == BACKEND_SHARED || backend == BACKEND_AGGREGATED ? &family->halo_settings : NULL,
                                                   {0}};
  PetscCall(DeviceScatterPlan(halo, SF_BROADCAST));
  if (!kind.from_ghosted) PetscCall(DeviceScatterPlan(halo, SF_REDUCE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FamilyRunHalo(Family *family, GhostKind kind, bool begins, SFCall call)
{
  DeviceScatter *halo;

  PetscCall(FamilyGetHalo(family, kind, &halo));
  if (family->on_device) return (begins ? DeviceScatterBegin : DeviceScatterEnd)(halo, call);
  if (call.direction == SF_BROADCAST)
    return (begins ? PetscSFBcastBegin : PetscSFBcastEnd)(halo->sf, call.unit, call.source, call.target, call.op);
  return (begins ? PetscSFReduceBegin : PetscSFReduceEnd)(halo->sf, call.unit, call.source, call.target, call.op);
}

PetscErrorCode FamilyFindIdle(Family *family, Pending **pending)
{
  Pending **link = &family->pending;

  while (*link && (*link)->first_target) link = &(*link)->next;
  if (!*link) PetscCall(PetscNew(link));
  *pending = *link;
  return PETSC_SUCCESS;
}

PetscErrorCode FamilyMove(Family *family, Move *move, bool on_device, const PetscScalar from[], PetscScalar to[])
{
  Pending *idle;

  PetscCall(FamilyFindIdle(family, &idle));
  return MoveField(move, on_device, from, to, &idle->transit);
}
