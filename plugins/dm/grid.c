#include "dm/grid.h"

PetscErrorCode PencilGridCreate(MPI_Comm comm, const Decomposition *decomposition, Backend backend,
                                Backend halo_backend, const PencilOps *ops, PencilGrid **result)
{
  Topology   *topology = NULL;
  PencilGrid *grid;

  PetscFunctionBegin;
  PetscCall(DecompositionCheckSizes(comm, decomposition));
  PetscCall(PetscNew(&grid));
  *grid = (PencilGrid){
      .references = 1, .decomposition = *decomposition, .backend = backend, .halo_backend = halo_backend, .ops = ops};
  *result = grid;
  PetscCall(PetscCommDuplicate(comm, &grid->comm, NULL));
  PetscCallMPI(MPI_Comm_rank(comm, &grid->rank));
  PetscCallMPI(MPI_Comm_size(comm, &grid->size));
  PetscCall(ops->resolve_backend(grid->comm, &grid->backend, &grid->obstacle));
  PetscCall(ops->resolve_backend(grid->comm, &grid->halo_backend, &grid->obstacle));
  /* The basic SF cannot add units that are a run of one scalar. */
  grid->point = MPIU_SCALAR;
  if (decomposition->dof > 1) {
    PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)decomposition->dof, MPIU_SCALAR, &grid->point));
    PetscCallMPI(MPI_Type_commit(&grid->point));
  }
  if (grid->size > 1 && ops->uses_heap && move_backends[grid->backend].shares_memory)
    PetscCall(TopologyGet(grid->comm, &topology));
  if (topology) PetscCall(TopologyGetHeap(topology, &grid->heap));
  for (int alignment = 0; alignment < 3; alignment++) {
    grid->layouts[alignment]   = PencilLayout(decomposition, alignment, grid->rank);
    grid->ghosted[alignment]   = GhostedLayout(decomposition, alignment, grid->rank);
    grid->interiors[alignment] = LayoutPart(&grid->ghosted[alignment], grid->layouts[alignment].box);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PencilGridRelease(PencilGrid **address)
{
  PencilGrid *grid = *address;

  PetscFunctionBegin;
  *address = NULL;
  if (!grid || --grid->references) PetscFunctionReturn(PETSC_SUCCESS);
  while (grid->links) {
    TransposeLink *link = grid->links;

    PetscCheck(!link->first_target, grid->comm, PETSC_ERR_ARG_WRONGSTATE, "A transpose has begun and not ended");
    grid->links = link->next;
    PetscCall(MoveRequestDestroy(&link->request));
    PetscCall(PetscFree(link));
  }
  for (int alignment = 0; alignment < 3; alignment++) {
    for (int i = 0; i < 3; i++) PetscCall(MoveDestroy(&grid->transposes[alignment][i]));
    for (int i = 0; i < 2; i++) PetscCall(MoveDestroy(&grid->dmda_moves[alignment].moves[i]));
    for (int i = 0; i < ALL_AXES + 2; i++) PetscCall(ScatterDestroy(&grid->halos[alignment][i]));
    PetscCall(FieldHalosDestroy(&grid->field_halos[alignment]));
    for (int axis = 0; axis < 3; axis++) PetscCall(SplitLinesDestroy(&grid->split_lines[alignment][axis]));
    PetscCall(PetscFree(grid->lengths[alignment]));
  }
  PetscCall(LineFactorsDestroy(&grid->line_work));
  if (grid->point != MPIU_SCALAR) PetscCallMPI(MPI_Type_free(&grid->point));
  PetscCall(PetscCommDestroy(&grid->comm));
  PetscCall(PetscFree(grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PencilGridCreateMove(PencilGrid *grid, const Memory *memory, int alignment, const Layout others[],
                                    bool to_pencils, Move **move)
{
  Layout *pencils;

  PetscFunctionBegin;
  PetscCall(PencilLayouts(&grid->decomposition, alignment, &pencils));
  PetscCall(MoveCreate(grid->comm, grid->backend, memory, grid->decomposition.dof, to_pencils ? others : pencils,
                       to_pencils ? pencils : others, move));
  PetscCall(PetscFree(pencils));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PencilGridGetTranspose(PencilGrid *grid, int from, int to, Move **move)
{
  Layout *sources;

  PetscFunctionBegin;
  if (!grid->transposes[from][to]) {
    PetscCall(PencilLayouts(&grid->decomposition, from, &sources));
    PetscCall(PencilGridCreateMove(grid, grid->ops->space->memory, to, sources, true, &grid->transposes[from][to]));
    PetscCall(PetscFree(sources));
  }
  *move = grid->transposes[from][to];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PencilGridCreateScatter(const PencilGrid *grid, PetscInt width, PetscInt root_count, PetscInt leaf_count,
                                       PetscInt places[], PetscSFNode sources[], Scatter *scatter)
{
  const MoveBackend *backend  = &move_backends[grid->halo_backend];
  ExchangeSettings   settings = default_exchange_settings;
  PetscSF            sf;

  PetscFunctionBegin;
  PetscCall(PetscSFCreate(grid->comm, &sf));
  PetscCall(grid->ops->set_halo_type(sf, backend));
  PetscCall(PetscSFSetGraph(sf, root_count, leaf_count, places, PETSC_OWN_POINTER, sources, PETSC_OWN_POINTER));
  PetscCall(PetscSFSetUp(sf));
  settings.strategy = backend->joins_nodes ? STRATEGY_THREESTEP : STRATEGY_STANDARD;
  *scatter          = (Scatter){.sf           = sf,
                                .width        = width,
                                .transport    = backend->transport,
                                .has_settings = backend->shares_memory,
                                .settings     = settings};
  ScatterSetUp(scatter, grid->ops->space);
  PetscCall(ScatterPlan(scatter, SF_BROADCAST));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateHalo(const PencilGrid *grid, GhostKind kind, Scatter *halo)
{
  const Layout *source = (kind.from_ghosted ? grid->ghosted : grid->layouts) + kind.alignment;
  PetscInt      count, *places;
  PetscSFNode  *sources;

  PetscFunctionBegin;
  PetscCall(GhostsList(&grid->decomposition, kind, grid->rank, &count, &places, &sources));
  PetscCall(
      PencilGridCreateScatter(grid, grid->decomposition.dof, (PetscInt)source->points, count, places, sources, halo));
  if (!kind.from_ghosted) PetscCall(ScatterPlan(halo, SF_REDUCE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PencilGridGetHalo(PencilGrid *grid, GhostKind kind, Scatter **result)
{
  *result = &grid->halos[kind.alignment][kind.axis + !kind.from_ghosted];
  return (*result)->sf ? PETSC_SUCCESS : CreateHalo(grid, kind, *result);
}

PetscErrorCode PencilGridCheckDevice(PencilGrid *grid)
{
  return grid->ops->device ? DeviceAgreeOnShortage(grid->comm, &grid->device_calls) : PETSC_SUCCESS;
}

PetscErrorCode PencilGridGetIdleLink(PencilGrid *grid, TransposeLink **link)
{
  TransposeLink **place = &grid->links;

  while (*place && (*place)->first_target) place = &(*place)->next;
  if (!*place) PetscCall(PetscNew(place));
  *link = *place;
  return PETSC_SUCCESS;
}

PetscErrorCode PencilGridMove(PencilGrid *grid, Move *move, Field from, Field to)
{
  TransposeLink *idle;

  PetscCall(PencilGridGetIdleLink(grid, &idle));
  return MoveField(move, from, to, &idle->request);
}

PetscErrorCode PencilGridMoveVector(PencilGrid *grid, Move *move, Vec from, Vec to)
{
  const PetscScalar *source;
  PetscScalar       *target;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(from, &source));
  PetscCall(VecGetArray(to, &target));
  PetscCall(PencilGridMove(grid, move, (Field){&move->from, (PetscScalar *)source}, (Field){&move->to, target}));
  PetscCall(VecRestoreArray(to, &target));
  PetscCall(VecRestoreArrayRead(from, &source));
  PetscFunctionReturn(PETSC_SUCCESS);
}
