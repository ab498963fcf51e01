#include "dm/grid.h"

#include "sf/sfnodeawareimpl.h"

/* A back end between devices that cannot serve these ranks gives way to the default. */
static PetscErrorCode Resolve(const PencilGrid *grid, Backend *backend)
{
  DeviceTransport transport = {0};

  PetscFunctionBegin;
  const Transport wanted = *backend == BACKEND_AUTO && grid->on_device ? device.transport : BackendTransport(*backend);
  PetscCheck(grid->on_device || wanted == TRANSPORT_STAGED, grid->comm, PETSC_ERR_ARG_INCOMP,
             "The back end %s needs -nodeaware_executor cuda", backend_names[*backend]);
  PetscCall(DeviceTransportOpen(grid->comm, wanted, &transport, NULL));
  if (transport.kind != TRANSPORT_STAGED) *backend = transport.kind == TRANSPORT_NCCL ? BACKEND_NCCL : BACKEND_GPUMPI;
  else if (*backend == BACKEND_AUTO || wanted != TRANSPORT_STAGED) *backend = BACKEND_SHARED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PencilGridCreate(MPI_Comm comm, const Decomposition *decomposition, Backend backend,
                                Backend halo_backend, bool on_device, PencilGrid **result)
{
  Topology   *topology = NULL;
  PencilGrid *grid;

  PetscFunctionBegin;
  PetscCall(DecompositionCheckSizes(comm, decomposition));
  PetscCall(PetscNew(&grid));
  *grid   = (PencilGrid){.references    = 1,
                         .decomposition = *decomposition,
                         .backend       = backend,
                         .halo_backend  = halo_backend,
                         .on_device     = on_device};
  *result = grid;
  PetscCall(PetscCommDuplicate(comm, &grid->comm, NULL));
  PetscCallMPI(MPI_Comm_rank(comm, &grid->rank));
  PetscCallMPI(MPI_Comm_size(comm, &grid->size));
  PetscCall(Resolve(grid, &grid->backend));
  PetscCall(Resolve(grid, &grid->halo_backend));
  /* The basic SF cannot add units that are a run of one scalar. */
  grid->point = MPIU_SCALAR;
  if (decomposition->dof > 1) {
    PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)decomposition->dof, MPIU_SCALAR, &grid->point));
    PetscCallMPI(MPI_Type_commit(&grid->point));
  }
  if (grid->size > 1 && !on_device && (grid->backend == BACKEND_SHARED || grid->backend == BACKEND_AGGREGATED))
    PetscCall(TopologyGet(grid->comm, &topology));
  if (topology) PetscCall(TopologyGetHeap(topology, &grid->heap));
  for (int alignment = 0; alignment < 3; alignment++) {
    grid->layouts[alignment] = PencilLayout(decomposition, alignment, grid->rank);
    grid->ghosted[alignment] = GhostedLayout(decomposition, alignment, grid->rank);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PencilGridRelease(PencilGrid **address)
{
  PencilGrid *grid = *address;

  PetscFunctionBegin;
  *address = NULL;
  if (!grid || --grid->references) PetscFunctionReturn(PETSC_SUCCESS);
  while (grid->pending) {
    Pending *pending = grid->pending;

    PetscCheck(!pending->first_target, grid->comm, PETSC_ERR_ARG_WRONGSTATE, "A transpose has begun and not ended");
    grid->pending = pending->next;
    PetscCall(TransitDestroy(&pending->transit));
    PetscCall(PetscFree(pending));
  }
  for (int alignment = 0; alignment < 3; alignment++) {
    for (int i = 0; i < 3; i++) PetscCall(MoveDestroy(&grid->transposes[alignment][i]));
    for (int i = 0; i < 2; i++) PetscCall(MoveDestroy(&grid->bridges[alignment].moves[i]));
    for (int i = 0; i < ALL_AXES + 2; i++) {
      PetscCall(DeviceScatterDestroy(&grid->halos[alignment][i]));
      PetscCall(PetscSFDestroy(&grid->halos[alignment][i].sf));
    }
  }
  if (grid->point != MPIU_SCALAR) PetscCallMPI(MPI_Type_free(&grid->point));
  PetscCall(PetscCommDestroy(&grid->comm));
  for (int alignment = 0; alignment < 3; alignment++) PetscCall(PetscFree(grid->lengths[alignment]));
  PetscCall(PetscFree(grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListLayouts(const PencilGrid *grid, int alignment, Layout **layouts)
{
  PetscCall(PetscMalloc1(grid->size, layouts));
  for (PetscMPIInt rank = 0; rank < grid->size; rank++)
    (*layouts)[rank] = PencilLayout(&grid->decomposition, alignment, rank);
  return PETSC_SUCCESS;
}

PetscErrorCode PencilGridCreateMove(PencilGrid *grid, int alignment, const Layout others[], bool to_pencils,
                                    Move **move)
{
  Layout *pencils;

  PetscFunctionBegin;
  PetscCall(ListLayouts(grid, alignment, &pencils));
  PetscCall(MoveCreate(grid->comm, grid->backend, grid->decomposition.dof, to_pencils ? others : pencils,
                       to_pencils ? pencils : others, move));
  PetscCall(PetscFree(pencils));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PencilGridGetTranspose(PencilGrid *grid, int from, int to, Move **move)
{
  Layout *sources;

  PetscFunctionBegin;
  if (!grid->transposes[from][to]) {
    PetscCall(ListLayouts(grid, from, &sources));
    PetscCall(PencilGridCreateMove(grid, to, sources, true, &grid->transposes[from][to]));
    PetscCall(PetscFree(sources));
  }
  *move = grid->transposes[from][to];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateHalo(const PencilGrid *grid, GhostKind kind, PetscSF *sf)
{
  const Backend backend = grid->halo_backend;
  const Layout *source  = (kind.from_ghosted ? grid->ghosted : grid->layouts) + kind.alignment;
  PetscInt      count, *places;
  PetscSFNode  *sources;

  PetscFunctionBegin;
  PetscCall(GhostsList(&grid->decomposition, kind, grid->rank, &count, &places, &sources));
  PetscCall(PetscSFCreate(grid->comm, sf));
  if (grid->on_device || backend == BACKEND_P2P || backend == BACKEND_PIPELINED)
    PetscCall(PetscSFSetTypeStockBasic(*sf));
  else PetscCall(PetscSFSetType(*sf, backend == BACKEND_ALLTOALLV ? PETSCSFNEIGHBOR : PETSCSFNODEAWARE));
  if (backend == BACKEND_AGGREGATED) PetscCall(PetscSFNodeAwareSetStrategy(*sf, PETSCSF_NODEAWARE_THREESTEP));
  PetscCall(
      PetscSFSetGraph(*sf, (PetscInt)source->points, count, places, PETSC_OWN_POINTER, sources, PETSC_OWN_POINTER));
  PetscCall(PetscSFSetUp(*sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PencilGridGetHalo(PencilGrid *grid, GhostKind kind, DeviceScatter **result)
{
  DeviceScatter *halo = *result = &grid->halos[kind.alignment][kind.axis + !kind.from_ghosted];
  const Backend  backend        = grid->halo_backend;

  PetscFunctionBegin;
  if (halo->sf) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CreateHalo(grid, kind, &halo->sf));
  if (!grid->on_device) PetscFunctionReturn(PETSC_SUCCESS);
  grid->halo_settings          = default_exchange_settings;
  grid->halo_settings.strategy = backend == BACKEND_AGGREGATED ? STRATEGY_THREESTEP : STRATEGY_STANDARD;
  *halo                        = (DeviceScatter){halo->sf,
                                                 grid->decomposition.dof,
                                                 BackendTransport(backend),
                          backend == BACKEND_SHARED || backend == BACKEND_AGGREGATED ? &grid->halo_settings : NULL,
                                                 {0}};
  PetscCall(DeviceScatterPlan(halo, SF_BROADCAST));
  if (!kind.from_ghosted) PetscCall(DeviceScatterPlan(halo, SF_REDUCE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PencilGridRunHalo(PencilGrid *grid, GhostKind kind, bool begins, SFCall call)
{
  DeviceScatter *halo;

  PetscCall(PencilGridGetHalo(grid, kind, &halo));
  if (grid->on_device) return (begins ? DeviceScatterBegin : DeviceScatterEnd)(halo, call);
  if (call.direction == SF_BROADCAST)
    return (begins ? PetscSFBcastBegin : PetscSFBcastEnd)(halo->sf, call.unit, call.source, call.target, call.op);
  return (begins ? PetscSFReduceBegin : PetscSFReduceEnd)(halo->sf, call.unit, call.source, call.target, call.op);
}

PetscErrorCode PencilGridFindIdle(PencilGrid *grid, Pending **pending)
{
  Pending **link = &grid->pending;

  while (*link && (*link)->first_target) link = &(*link)->next;
  if (!*link) PetscCall(PetscNew(link));
  *pending = *link;
  return PETSC_SUCCESS;
}

PetscErrorCode PencilGridMove(PencilGrid *grid, Move *move, bool on_device, const PetscScalar from[], PetscScalar to[])
{
  Pending *idle;

  PetscCall(PencilGridFindIdle(grid, &idle));
  return MoveField(move, on_device, from, to, &idle->transit);
}
