/* The halos of several fields in one exchange. The points that other ranks need are packed with their fields side by
   side, so that one item of a scatter carries them all. */
#include "base/log.h"
#include "dm/pencilimpl.h"

/* What depends on the number of fields. */
typedef struct Batch {
  PetscInt      field_count;
  MPI_Datatype  item;
  Scatter       scatter; /* between the packed arrays; a single field needs none */
  IndexList     slots;   /* where each item starts in a packed array, in points */
  struct Batch *next;
} Batch;

/* The lists hold places in a local vector, in points. */
struct FieldHalos {
  IndexList    sent, received;           /* in the order of the packed arrays, which is by rank */
  IndexList    own_sources, own_targets; /* the ghosts that wrap around to this rank */
  PetscSFNode *origins;                  /* of each received item: its sender, and its number there */
  WorkArray    outgoing, incoming;
  Batch       *batches;
  bool         is_listed;
};

/* A ghost point, as its rank and its owner tell each other of it. */
typedef struct {
  PetscInt sender, source, target;
} Ghost;

static PetscErrorCode IndexListCreate(PetscInt count, IndexList *list)
{
  list->count = count;
  return PetscMalloc1(count, &list->host);
}

static PetscErrorCode IndexListFree(IndexList *list)
{
  PetscCall(PetscFree(list->host));
  return BufferFree(&list->buffer);
}

/* Lists the ghosts that this rank fills itself, and asks the owners of the others. Gives what it was asked. */
static PetscErrorCode AskOwners(const PencilGrid *grid, int alignment, FieldHalos *halos, PetscInt *asked_count,
                                Ghost **asked)
{
  PetscInt     count, own_count = 0, remote_count = 0, *places, *owners;
  PetscSFNode *sources;
  Ghost       *ghosts;

  PetscFunctionBegin;
  PetscCall(
      GhostsList(&grid->decomposition, (GhostKind){alignment, ALL_AXES, true}, grid->rank, &count, &places, &sources));
  for (PetscInt i = 0; i < count; i++) own_count += sources[i].rank == grid->rank;
  PetscCall(IndexListCreate(own_count, &halos->own_sources));
  PetscCall(IndexListCreate(own_count, &halos->own_targets));
  PetscCall(PetscMalloc2(count - own_count, &ghosts, count - own_count, &owners));
  for (PetscInt i = 0; i < count; i++) {
    if (sources[i].rank == grid->rank) {
      halos->own_sources.host[i - remote_count] = sources[i].index;
      halos->own_targets.host[i - remote_count] = places[i];
    } else {
      owners[remote_count]   = sources[i].rank;
      ghosts[remote_count++] = (Ghost){grid->rank, sources[i].index, places[i]};
    }
  }
  PetscCall(SendToRanks(grid->comm, remote_count, owners, sizeof(Ghost), ghosts, asked_count, asked));
  PetscCall(PetscFree2(ghosts, owners));
  PetscCall(PetscFree(places));
  PetscCall(PetscFree(sources));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An owner packs the points in the order in which they were asked for, and answers with their numbers. */
static PetscErrorCode ListPoints(const PencilGrid *grid, int alignment, FieldHalos *halos)
{
  PetscInt asked_count, answer_count, *askers;
  Ghost   *asked, *answers;

  PetscFunctionBegin;
  PetscCall(AskOwners(grid, alignment, halos, &asked_count, &asked));
  PetscCall(IndexListCreate(asked_count, &halos->sent));
  PetscCall(PetscMalloc1(asked_count, &askers));
  for (PetscInt i = 0; i < asked_count; i++) {
    halos->sent.host[i] = asked[i].source;
    askers[i]           = asked[i].sender;
    asked[i]            = (Ghost){grid->rank, i, asked[i].target};
  }
  PetscCall(SendToRanks(grid->comm, asked_count, askers, sizeof(Ghost), asked, &answer_count, &answers));
  PetscCall(IndexListCreate(answer_count, &halos->received));
  PetscCall(PetscMalloc1(answer_count, &halos->origins));
  for (PetscInt i = 0; i < answer_count; i++) {
    halos->received.host[i] = answers[i].target;
    halos->origins[i].rank  = (PetscMPIInt)answers[i].sender;
    halos->origins[i].index = answers[i].source;
  }
  PetscCall(PetscFree(answers));
  PetscCall(PetscFree(askers));
  PetscCall(PetscFree(asked));
  PetscCall(grid->ops->place_list(&halos->sent));
  PetscCall(grid->ops->place_list(&halos->received));
  PetscCall(grid->ops->place_list(&halos->own_sources));
  PetscCall(grid->ops->place_list(&halos->own_targets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanBatch(const PencilGrid *grid, int alignment, FieldHalos *halos, Batch *batch)
{
  const Memory *memory = grid->ops->space->memory;
  PetscSFNode  *origins;

  PetscFunctionBegin;
  if (!halos->is_listed) PetscCall(ListPoints(grid, alignment, halos));
  halos->is_listed    = true;
  const PetscInt sent = halos->sent.count, received = halos->received.count,
                 most = PetscMax(1, PetscMax(sent, received));
  PetscCall(NodeAwareCheckAll(
      grid->comm, (double)most * (double)batch->field_count * (double)grid->decomposition.dof <= PETSC_MPI_INT_MAX,
      PETSC_ERR_INT_OVERFLOW, "The halos of %" PetscInt_FMT " fields pass 2^31 entries on a rank; update fewer at once",
      batch->field_count));
  const PetscInt width = batch->field_count * grid->decomposition.dof;
  PetscCall(memory->reserve(&halos->outgoing, NULL, (size_t)PetscMax(1, sent) * (size_t)width));
  PetscCall(memory->reserve(&halos->incoming, NULL, (size_t)PetscMax(1, received) * (size_t)width));
  PetscCall(IndexListCreate(most, &batch->slots));
  for (PetscInt i = 0; i < most; i++) batch->slots.host[i] = i * batch->field_count;
  PetscCall(grid->ops->place_list(&batch->slots));
  PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)width, MPIU_SCALAR, &batch->item));
  PetscCallMPI(MPI_Type_commit(&batch->item));
  PetscCall(PetscMalloc1(received, &origins));
  PetscCall(PetscArraycpy(origins, halos->origins, received));
  PetscCall(PencilGridCreateScatter(grid, width, sent, received, NULL, origins, &batch->scatter));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the first call with a number of fields compares the ranks' arguments, so that later ones wait for neighbours alone. */
static PetscErrorCode GetBatch(DM dm, PetscInt count, const Vec locals[], Batch **result)
{
  const DM_Pencil *pencil = dm->data;
  PencilGrid      *grid   = pencil->grid;
  Batch            batch  = {.field_count = count, .item = MPI_DATATYPE_NULL};

  PetscFunctionBegin;
  if (!grid->field_halos[pencil->alignment]) PetscCall(PetscNew(&grid->field_halos[pencil->alignment]));
  FieldHalos *halos = grid->field_halos[pencil->alignment];
  for (*result = halos->batches; *result; *result = (*result)->next)
    if ((*result)->field_count == count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CheckSameOnAllRanks(grid->comm, &count, sizeof(count), "The ranks gave a different number of fields"));
  for (PetscInt i = 0; i < count; i++) PetscCall(DMPencilAgreeOnVec(dm, locals[i]));
  if (count > 1 && HasHalo(&grid->decomposition)) PetscCall(PlanBatch(grid, pencil->alignment, halos, &batch));
  batch.next = halos->batches;
  PetscCall(PetscNew(&halos->batches));
  *halos->batches = batch;
  *result         = halos->batches;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FieldHalosDestroy(FieldHalos **address)
{
  FieldHalos *halos = *address;

  PetscFunctionBegin;
  if (!halos) PetscFunctionReturn(PETSC_SUCCESS);
  while (halos->batches) {
    Batch *batch = halos->batches;

    halos->batches = batch->next;
    PetscCall(ScatterDestroy(&batch->scatter));
    PetscCall(IndexListFree(&batch->slots));
    if (batch->item != MPI_DATATYPE_NULL) PetscCallMPI(MPI_Type_free(&batch->item));
    PetscCall(PetscFree(batch));
  }
  PetscCall(IndexListFree(&halos->sent));
  PetscCall(IndexListFree(&halos->received));
  PetscCall(IndexListFree(&halos->own_sources));
  PetscCall(IndexListFree(&halos->own_targets));
  PetscCall(WorkArrayFree(&halos->outgoing));
  PetscCall(WorkArrayFree(&halos->incoming));
  PetscCall(PetscFree(halos->origins));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum {
  STEP_PACK,
  STEP_WRAP,
  STEP_UNPACK
} CopyStep;

static PetscErrorCode CopyFields(const PencilGrid *grid, const FieldHalos *halos, const Batch *batch, CopyStep step,
                                 PetscScalar *const fields[])
{
  const PetscInt dof = grid->decomposition.dof;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_copy, 0, 0, 0, 0));
  for (PetscInt i = 0; i < batch->field_count; i++) {
    const size_t     shift    = (size_t)i * (size_t)dof;
    const ListedCopy copies[] = {[STEP_PACK]   = {halos->sent.count, dof, batch->slots.items, halos->sent.items,
                                                  fields[i], halos->outgoing.values + shift},
                                 [STEP_WRAP]   = {halos->own_targets.count, dof, halos->own_targets.items,
                                                  halos->own_sources.items, fields[i], fields[i]},
                                 [STEP_UNPACK] = {halos->received.count, dof, halos->received.items, batch->slots.items,
                                                  halos->incoming.values + shift, fields[i]}};

    PetscCall(grid->ops->copy_listed(copies[step]));
  }
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_copy, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunBatch(const PencilGrid *grid, const FieldHalos *halos, Batch *batch, const Vec locals[])
{
  const SFCall  call = {SF_BROADCAST, batch->item, halos->outgoing.values, halos->incoming.values, MPI_REPLACE};
  PetscScalar **fields;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(batch->field_count, &fields));
  for (PetscInt i = 0; i < batch->field_count; i++)
    PetscCall(grid->ops->space->get_array(locals[i], ACCESS_UPDATE, &fields[i]));
  PetscCall(CopyFields(grid, halos, batch, STEP_PACK, fields));
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(ScatterBegin(&batch->scatter, call));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(CopyFields(grid, halos, batch, STEP_WRAP, fields));
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(ScatterEnd(&batch->scatter, call));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(CopyFields(grid, halos, batch, STEP_UNPACK, fields));
  for (PetscInt i = 0; i < batch->field_count; i++)
    PetscCall(grid->ops->space->restore_array(locals[i], ACCESS_UPDATE, &fields[i]));
  PetscCall(PetscFree(fields));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilUpdateHalos - Fills the ghost points of several local vectors in one exchange

  Collective

  Input Parameters:
+ dm     - a `DMPENCIL` that is set up
. count  - the number of fields, at least 1, and the same on all ranks
- locals - different local vectors of `dm` whose owned points hold the fields; they are updated in place

  Level: intermediate

  Notes:
  The result is that of `DMLocalToLocalBegin()` and `DMLocalToLocalEnd()` from each vector to itself, but the number of
  messages does not grow with `count`. Only the points that some halo needs are read, so a program that keeps its fields
  in local vectors never copies their interiors.

  The first call with each `count` makes a plan, which the `DM` keeps.

.seealso: `DMPENCIL`, `DMPencilSetHalo()`, `DMPencilUpdateAxisHalo()`, `DMLocalToLocalBegin()`, `DMGlobalToLocal()`
@*/
PetscErrorCode DMPencilUpdateHalos(DM dm, PetscInt count, const Vec locals[])
{
  DM_Pencil *pencil;
  Batch     *batch;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  const PencilGrid *grid = pencil->grid;
  PetscCheck(count > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The number of fields must be positive, not %" PetscInt_FMT, count);
  PetscCheck(locals, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The list of vectors must not be NULL");
  PetscCall(GetBatch(dm, count, locals, &batch));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(DMPencilCheckVec(dm, locals[i], true));
    for (PetscInt j = 0; j < i; j++)
      PetscCheck(locals[i] != locals[j], PETSC_COMM_SELF, PETSC_ERR_ARG_IDN, "A vector is in the list twice");
  }
  if (!HasHalo(&grid->decomposition)) PetscFunctionReturn(PETSC_SUCCESS);
  if (count > 1) PetscCall(RunBatch(grid, grid->field_halos[pencil->alignment], batch, locals));
  else {
    PetscCall(DMLocalToLocalBegin(dm, locals[0], INSERT_VALUES, locals[0]));
    PetscCall(DMLocalToLocalEnd(dm, locals[0], INSERT_VALUES, locals[0]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
