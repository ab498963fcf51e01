#include "pencil/family.h"

#include "sf/sfnodeawareimpl.h"

PetscErrorCode FamilyCreate(MPI_Comm comm, const Decomposition *decomposition, Backend backend, Backend halo_backend,
                            Family **result)
{
  Topology *topology = NULL;
  Family   *family;

  PetscFunctionBegin;
  PetscCall(DecompositionCheckSizes(comm, decomposition));
  PetscCall(PetscNew(&family));
  *family = (Family){.references    = 1,
                     .decomposition = *decomposition,
                     .backend       = backend == BACKEND_AUTO ? BACKEND_SHARED : backend,
                     .halo_backend  = halo_backend == BACKEND_AUTO ? BACKEND_SHARED : halo_backend};
  *result = family;
  PetscCall(PetscCommDuplicate(comm, &family->comm, NULL));
  PetscCallMPI(MPI_Comm_rank(comm, &family->rank));
  PetscCallMPI(MPI_Comm_size(comm, &family->size));
  /* The basic SF cannot add units that are a run of one scalar. */
  family->point = MPIU_SCALAR;
  if (decomposition->dof > 1) {
    PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)decomposition->dof, MPIU_SCALAR, &family->point));
    PetscCallMPI(MPI_Type_commit(&family->point));
  }
  if (family->size > 1 && family->backend == BACKEND_SHARED) PetscCall(TopologyGet(family->comm, &topology));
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
    for (int i = 0; i < ALL_AXES + 2; i++) PetscCall(PetscSFDestroy(&family->halos[alignment][i]));
  }
  if (family->point != MPIU_SCALAR) PetscCallMPI(MPI_Type_free(&family->point));
  PetscCall(PetscCommDestroy(&family->comm));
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
  if (backend == BACKEND_P2P || backend == BACKEND_PIPELINED) PetscCall(PetscSFSetTypeStockBasic(*sf));
  else PetscCall(PetscSFSetType(*sf, backend == BACKEND_ALLTOALLV ? PETSCSFNEIGHBOR : PETSCSFNODEAWARE));
  if (backend == BACKEND_AGGREGATED) PetscCall(PetscSFNodeAwareSetStrategy(*sf, PETSCSF_NODEAWARE_THREESTEP));
  PetscCall(
      PetscSFSetGraph(*sf, (PetscInt)source->points, count, places, PETSC_OWN_POINTER, sources, PETSC_OWN_POINTER));
  PetscCall(PetscSFSetUp(*sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FamilyGetHalo(Family *family, GhostKind kind, PetscSF *sf)
{
  PetscSF *kept = &family->halos[kind.alignment][kind.axis + !kind.from_ghosted];

  if (!*kept) PetscCall(CreateHalo(family, kind, kept));
  *sf = *kept;
  return PETSC_SUCCESS;
}

PetscErrorCode FamilyFindIdle(Family *family, Pending **pending)
{
  Pending **link = &family->pending;

  while (*link && (*link)->first_target) link = &(*link)->next;
  if (!*link) PetscCall(PetscNew(link));
  *pending = *link;
  return PETSC_SUCCESS;
}

PetscErrorCode FamilyMove(Family *family, Move *move, const PetscScalar from[], PetscScalar to[])
{
  Pending *idle;

  PetscCall(FamilyFindIdle(family, &idle));
  return MoveField(move, from, to, &idle->transit);
}
