#include "base/log.h"
#include "dm/pencilimpl.h"

static PetscErrorCode FindAlignments(DM dm, PetscInt count, const Vec from[], const Vec to[], int alignments[2])
{
  const MPI_Comm comm = PetscObjectComm((PetscObject)dm);

  PetscFunctionBegin;
  PetscCheck(count > 0, comm, PETSC_ERR_ARG_OUTOFRANGE, "The number of fields must be positive, not %" PetscInt_FMT,
             count);
  PetscCheck(from && to, comm, PETSC_ERR_ARG_NULL, "The lists of vectors must not be NULL");
  for (int side = 0; side < 2; side++) {
    for (PetscInt i = 0; i < count; i++) {
      int alignment;

      PetscCall(DMPencilGetVecAlignment(dm, (side ? to : from)[i], &alignment));
      PetscCheck(!i || alignment == alignments[side], comm, PETSC_ERR_ARG_INCOMP, "All %s must have one alignment",
                 side ? "targets" : "sources");
      alignments[side] = alignment;
    }
  }
  for (PetscInt i = 0; i < count; i++)
    for (PetscInt j = 0; j < i; j++)
      PetscCheck(to[i] != to[j], comm, PETSC_ERR_ARG_IDN, "A vector is the target of two fields");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Pending *FindPending(const PencilGrid *grid, Vec first_target)
{
  Pending *pending = grid->pending;

  while (pending && pending->first_target != first_target) pending = pending->next;
  return pending;
}

/* The arrays go back at once, as in PETSc's own halos, and stay where they are. Each call marks the targets changed. */
static PetscErrorCode PeekArrays(PetscInt count, const Vec from[], const Vec to[], const PetscScalar *sources[],
                                 PetscScalar *targets[])
{
  PetscFunctionBegin;
  for (PetscInt i = 0; i < count; i++) {
    const PetscScalar *source;
    PetscScalar       *target;

    PetscCall(VecGetArrayRead(from[i], &source));
    if (sources) sources[i] = source;
    PetscCall(VecRestoreArrayRead(from[i], &source));
    PetscCall(VecGetArray(to[i], &target));
    if (targets) targets[i] = target;
    PetscCall(VecRestoreArray(to[i], &target));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* All sources come first, since a target may lie on one. */
static PetscErrorCode GetDeviceArrays(PetscInt count, const Vec from[], const Vec to[], Access access,
                                      const PetscScalar *sources[], PetscScalar *targets[])
{
  for (PetscInt i = 0; i < count; i++) PetscCall(VecGetDeviceArray(from[i], ACCESS_READ, (PetscScalar **)&sources[i]));
  for (PetscInt i = 0; i < count; i++) PetscCall(VecGetDeviceArray(to[i], access, &targets[i]));
  return PETSC_SUCCESS;
}

/*@
  DMPencilTransposeFieldsBegin - Starts to transpose several fields in one exchange

  Collective

  Note:
  The sources are global vectors of one sibling, and the targets of another. None is touched until
  `DMPencilTransposeFieldsEnd()`. Several transposes may be in flight, and all ranks end them in the same order.
@*/
PetscErrorCode DMPencilTransposeFieldsBegin(DM dm, PetscInt count, const Vec from[], const Vec to[])
{
  const PetscScalar **sources;
  PetscScalar       **targets;
  DM_Pencil          *pencil;
  Pending            *pending;
  Move               *move;
  int                 alignments[2];

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(FindAlignments(dm, count, from, to, alignments));
  PetscCheck(!FindPending(pencil->grid, to[0]), PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_WRONGSTATE,
             "A transpose into this vector has begun and not ended");
  PetscCall(PetscLogEventBegin(nodeaware_events.transpose_begin, dm, 0, 0, 0));
  PetscCall(PencilGridGetTranspose(pencil->grid, alignments[0], alignments[1], &move));
  PetscCall(PencilGridFindIdle(pencil->grid, &pending));
  PetscCall(PetscMalloc2(count, &sources, count, &targets));
  if (pencil->grid->on_device)
    PetscCall(GetDeviceArrays(count, from, to, TargetAccess(pencil, alignments[1]), sources, targets));
  else PetscCall(PeekArrays(count, from, to, sources, targets));
  PetscCall(MoveBegin(move, pencil->grid->on_device, count, sources, targets, &pending->transit));
  PetscCall(PetscFree2(sources, targets));
  pending->first_target = to[0];
  PetscCall(PetscLogEventEnd(nodeaware_events.transpose_begin, dm, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilTransposeFieldsEnd - Ends the transpose that began with these arguments

  Collective
@*/
PetscErrorCode DMPencilTransposeFieldsEnd(DM dm, PetscInt count, const Vec from[], const Vec to[])
{
  DM_Pencil *pencil;
  int        alignments[2];

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(FindAlignments(dm, count, from, to, alignments));
  Pending *pending = FindPending(pencil->grid, to[0]);
  PetscCheck(pending, PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_WRONGSTATE,
             "No transpose into this vector has begun");
  PetscCall(PetscLogEventBegin(nodeaware_events.transpose_end, dm, 0, 0, 0));
  PetscCall(MoveEnd(pending->transit));
  pending->first_target = NULL;
  for (PetscInt i = 0; pencil->grid->on_device && i < count; i++) PetscCall(VecRestoreDeviceArray(to[i]));
  if (!pencil->grid->on_device) PetscCall(PeekArrays(count, from, to, NULL, NULL));
  PetscCall(PetscLogEventEnd(nodeaware_events.transpose_end, dm, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilTransposeFields - Transposes several fields in one exchange

  Collective
@*/
PetscErrorCode DMPencilTransposeFields(DM dm, PetscInt count, const Vec from[], const Vec to[])
{
  PetscCall(DMPencilTransposeFieldsBegin(dm, count, from, to));
  return DMPencilTransposeFieldsEnd(dm, count, from, to);
}

/*@
  DMPencilTranspose - Moves a field between global vectors of any two siblings, which may share their memory

  Collective

.seealso: `DMPencilTransposeFieldsBegin()`, whose rules `DMPencilTransposeBegin()` and `DMPencilTransposeEnd()` follow
@*/
PetscErrorCode DMPencilTranspose(DM dm, Vec from, Vec to)
{
  return DMPencilTransposeFields(dm, 1, &from, &to);
}

PetscErrorCode DMPencilTransposeBegin(DM dm, Vec from, Vec to)
{
  return DMPencilTransposeFieldsBegin(dm, 1, &from, &to);
}

PetscErrorCode DMPencilTransposeEnd(DM dm, Vec from, Vec to)
{
  return DMPencilTransposeFieldsEnd(dm, 1, &from, &to);
}

/*@
  DMPencilGetWorkBytes - Gives the work space that this rank keeps for the transposes of the DM and its siblings

  Not Collective
@*/
PetscErrorCode DMPencilGetWorkBytes(DM dm, size_t *bytes)
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCheck(bytes, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  *bytes = 0;
  for (const Pending *pending = pencil->grid->pending; pending; pending = pending->next)
    *bytes += TransitWorkBytes(pending->transit);
  PetscFunctionReturn(PETSC_SUCCESS);
}
