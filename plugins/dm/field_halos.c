/* The halos of several fields in one exchange. The points that other ranks need are packed, field after field, and
   one scatter moves them all. */
#include "base/log.h"
#include "dm/pencilimpl.h"

/* What depends on the number of fields. */
typedef struct Batch {
  PetscInt      field_count;
  Scatter       scatter; /* between the packed arrays; a single field needs none */
  struct Batch *next;
} Batch;

/* Where a point lies in its owner's packed array: at `number` in each field's stretch of `length` points. */
typedef struct {
  PetscInt rank, number, length;
} Origin;

struct FieldHalos {
  PointPairs packing,
      unpacking;       /* between a local vector and its stretch of a packed array, which is ordered by rank */
  PointPairs wrapping; /* inside a local vector, to the ghosts that wrap around to this rank */
  Origin    *origins;  /* of each received point */
  WorkArray  outgoing, incoming;
  Batch     *batches;
  bool       is_listed;
};

/* A ghost point, as its rank asks for it, and as its owner answers. */
typedef struct {
  PetscInt sender, source, target;
} Ghost;

typedef struct {
  Origin   origin;
  PetscInt target;
} Answer;

static PetscErrorCode PointPairsCreate(PetscInt count, PointPairs *pairs)
{
  pairs->count = count;
  return PetscMalloc2(count, &pairs->sources, count, &pairs->targets);
}

static PetscErrorCode PointPairsFree(PointPairs *pairs)
{
  PetscCall(PetscFree2(pairs->sources, pairs->targets));
  PetscCall(PetscFree(pairs->runs));
  PetscCall(BufferFree(&pairs->device_sources));
  return BufferFree(&pairs->device_targets);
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
  PetscCall(PointPairsCreate(own_count, &halos->wrapping));
  PetscCall(PetscMalloc2(count - own_count, &ghosts, count - own_count, &owners));
  for (PetscInt i = 0; i < count; i++) {
    if (sources[i].rank == grid->rank) {
      halos->wrapping.sources[i - remote_count] = sources[i].index;
      halos->wrapping.targets[i - remote_count] = places[i];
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
  Ghost   *asked;
  Answer  *given, *answers;

  PetscFunctionBegin;
  PetscCall(AskOwners(grid, alignment, halos, &asked_count, &asked));
  PetscCall(PointPairsCreate(asked_count, &halos->packing));
  PetscCall(PetscMalloc2(asked_count, &askers, asked_count, &given));
  for (PetscInt i = 0; i < asked_count; i++) {
    halos->packing.targets[i] = i;
    halos->packing.sources[i] = asked[i].source;
    askers[i]                 = asked[i].sender;
    given[i]                  = (Answer){{grid->rank, i, asked_count}, asked[i].target};
  }
  PetscCall(SendToRanks(grid->comm, asked_count, askers, sizeof(Answer), given, &answer_count, &answers));
  PetscCall(PointPairsCreate(answer_count, &halos->unpacking));
  PetscCall(PetscMalloc1(answer_count, &halos->origins));
  for (PetscInt i = 0; i < answer_count; i++) {
    halos->unpacking.sources[i] = i;
    halos->unpacking.targets[i] = answers[i].target;
    halos->origins[i]           = answers[i].origin;
  }
  PetscCall(PetscFree(answers));
  PetscCall(PetscFree2(askers, given));
  PetscCall(PetscFree(asked));
  PetscCall(grid->ops->prepare_pairs(&halos->packing));
  PetscCall(grid->ops->prepare_pairs(&halos->unpacking));
  PetscCall(grid->ops->prepare_pairs(&halos->wrapping));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanBatch(const PencilGrid *grid, int alignment, FieldHalos *halos, Batch *batch)
{
  const Memory *memory = grid->ops->space->memory;
  PetscSFNode  *sources;

  PetscFunctionBegin;
  if (!halos->is_listed) PetscCall(ListPoints(grid, alignment, halos));
  halos->is_listed    = true;
  const PetscInt sent = halos->packing.count, received = halos->unpacking.count,
                 most = PetscMax(1, PetscMax(sent, received));
  PetscCall(NodeAwareCheckAll(
      grid->comm, (double)most * (double)batch->field_count * (double)grid->decomposition.dof <= PETSC_MPI_INT_MAX,
      PETSC_ERR_INT_OVERFLOW, "The halos of %" PetscInt_FMT " fields pass 2^31 entries on a rank; update fewer at once",
      batch->field_count));
  const PetscInt width = batch->field_count * grid->decomposition.dof;
  PetscCall(memory->reserve(&halos->outgoing, NULL, (size_t)PetscMax(1, sent) * (size_t)width));
  PetscCall(memory->reserve(&halos->incoming, NULL, (size_t)PetscMax(1, received) * (size_t)width));
  PetscCall(PetscMalloc1(received * batch->field_count, &sources));
  for (PetscInt field = 0; field < batch->field_count; field++) {
    for (PetscInt i = 0; i < received; i++) {
      const Origin origin = halos->origins[i];

      sources[field * received + i] = (PetscSFNode){(PetscMPIInt)origin.rank, field * origin.length + origin.number};
    }
  }
  PetscCall(PencilGridCreateScatter(grid, grid->decomposition.dof, sent * batch->field_count,
                                    received * batch->field_count, NULL, sources, &batch->scatter));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the first call with each count compares the ranks' arguments, so that later ones wait for neighbours alone. */
static PetscErrorCode GetBatch(DM dm, PetscInt count, const Vec locals[], Batch **result)
{
  const DM_Pencil *pencil = dm->data;
  PencilGrid      *grid   = pencil->grid;
  Batch            batch  = {.field_count = count};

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
    PetscCall(PetscFree(batch));
  }
  PetscCall(PointPairsFree(&halos->packing));
  PetscCall(PointPairsFree(&halos->unpacking));
  PetscCall(PointPairsFree(&halos->wrapping));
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
    PetscScalar     *outgoing = halos->outgoing.values + (ptrdiff_t)i * halos->packing.count * dof;
    PetscScalar     *incoming = halos->incoming.values + (ptrdiff_t)i * halos->unpacking.count * dof;
    const ListedCopy copies[] = {[STEP_PACK]   = {&halos->packing, dof, fields[i], outgoing},
                                 [STEP_WRAP]   = {&halos->wrapping, dof, fields[i], fields[i]},
                                 [STEP_UNPACK] = {&halos->unpacking, dof, incoming, fields[i]}};

    PetscCall(grid->ops->copy_listed(copies[step]));
  }
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_copy, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunBatch(const PencilGrid *grid, const FieldHalos *halos, Batch *batch, const Vec locals[])
{
  const SFCall  call = {SF_BROADCAST, grid->point, halos->outgoing.values, halos->incoming.values, MPI_REPLACE};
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
