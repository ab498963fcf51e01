/* The public transposes: checks of the vectors, and a move between their arrays. */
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
      const Layout *layout;
      int           alignment;

      PetscCall(DMPencilGetVecAlignment(dm, (side ? to : from)[i], &alignment, &layout));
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

static TransposeLink *FindLink(const PencilGrid *grid, Vec first_target)
{
  TransposeLink *link = grid->links;

  while (link && link->first_target != first_target) link = link->next;
  return link;
}

/* Gets each array, and suspends it until the End. */
static PetscErrorCode GetFields(DM dm, PetscInt count, const Vec vectors[], bool are_targets, Field fields[])
{
  const PencilOps *ops = ((DM_Pencil *)dm->data)->grid->ops;

  for (PetscInt i = 0; i < count; i++) {
    PetscScalar *array;
    int          alignment;

    PetscCall(DMPencilGetVecAlignment(dm, vectors[i], &alignment, &fields[i].layout));
    const Access access = are_targets ? TargetAccess(ops, fields[i].layout) : ACCESS_READ;
    PetscCall(ops->space->get_array(vectors[i], access, &array));
    fields[i].values = array;
    PetscCall(ops->space->suspend_array(vectors[i], access, &array));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode RestoreFields(const MemorySpace *space, PetscInt count, const Vec vectors[], Access access)
{
  for (PetscInt i = 0; i < count; i++) {
    PetscScalar *array;

    PetscCall(space->resume_array(vectors[i], access, &array));
    PetscCall(space->restore_array(vectors[i], access, &array));
  }
  return PETSC_SUCCESS;
}

/*@
  DMPencilTransposeFieldsBegin - Starts to transpose several fields in one exchange

  Collective

  Input Parameters:
+ dm    - a `DMPENCIL` that is set up, of any alignment
. count - the number of fields, at least 1
- from  - the sources: global or local vectors of one sibling

  Output Parameter:
. to - the targets: different global or local vectors of one sibling

  Level: intermediate

  Notes:
  Do not change the sources, or use the targets, until `DMPencilTransposeFieldsEnd()` returns.

  Several transposes may run at once, into different targets. All ranks must begin them in the same order, and end them
  in the same order. Either call may wait for other ranks.

.seealso: `DMPENCIL`, `DMPencilTransposeFieldsEnd()`, `DMPencilTransposeFields()`, `DMPencilTransposeBegin()`
@*/
PetscErrorCode DMPencilTransposeFieldsBegin(DM dm, PetscInt count, const Vec from[], const Vec to[])
{
  Field         *sources, *targets;
  DM_Pencil     *pencil;
  TransposeLink *link;
  Move          *move;
  int            alignments[2];

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(FindAlignments(dm, count, from, to, alignments));
  PetscCheck(!FindLink(pencil->grid, to[0]), PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_WRONGSTATE,
             "A transpose into this vector has begun and not ended");
  PetscCall(PetscLogEventBegin(nodeaware_events.transpose_begin, dm, 0, 0, 0));
  PetscCall(PencilGridGetTranspose(pencil->grid, alignments[0], alignments[1], &move));
  PetscCall(PencilGridGetIdleLink(pencil->grid, &link));
  PetscCall(PetscMalloc2(count, &sources, count, &targets));
  /* All sources come first, since a target may lie on one. */
  PetscCall(GetFields(dm, count, from, false, sources));
  PetscCall(GetFields(dm, count, to, true, targets));
  const PetscErrorCode status = MoveBegin(move, count, sources, targets, &link->request);
  PetscCall(PetscFree2(sources, targets));
  /* No End will follow, and a program may go on after a full heap. */
  if (status) PetscCall(RestoreFields(pencil->grid->ops->space, count, from, ACCESS_READ));
  if (status) PetscCall(RestoreFields(pencil->grid->ops->space, count, to, ACCESS_UPDATE));
  PetscCall(status);
  link->first_target = to[0];
  PetscCall(PetscLogEventEnd(nodeaware_events.transpose_begin, dm, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilTransposeFieldsEnd - Completes a transpose that `DMPencilTransposeFieldsBegin()` started

  Collective

  Input Parameters:
+ dm    - a `DMPENCIL` that is set up, of any alignment
. count - the number of fields, at least 1
- from  - the sources: global or local vectors of one sibling

  Output Parameter:
. to - the targets: different global or local vectors of one sibling

  Level: intermediate

  Note:
  The arguments must be those of the call that started it.

.seealso: `DMPENCIL`, `DMPencilTransposeFieldsBegin()`, `DMPencilTransposeFields()`
@*/
PetscErrorCode DMPencilTransposeFieldsEnd(DM dm, PetscInt count, const Vec from[], const Vec to[])
{
  DM_Pencil *pencil;
  int        alignments[2];

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(FindAlignments(dm, count, from, to, alignments));
  TransposeLink *link = FindLink(pencil->grid, to[0]);
  PetscCheck(link, PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_WRONGSTATE,
             "No transpose into this vector has begun");
  PetscCall(PetscLogEventBegin(nodeaware_events.transpose_end, dm, 0, 0, 0));
  PetscCall(MoveEnd(link->request));
  link->first_target       = NULL;
  const MemorySpace *space = pencil->grid->ops->space;
  PetscCall(RestoreFields(space, count, from, ACCESS_READ));
  PetscCall(RestoreFields(space, count, to, ACCESS_UPDATE));
  PetscCall(PetscLogEventEnd(nodeaware_events.transpose_end, dm, 0, 0, 0));
  PetscCall(PencilGridCheckDevice(pencil->grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilTransposeFields - Moves several fields from one alignment to another in one exchange

  Collective

  Input Parameters:
+ dm    - a `DMPENCIL` that is set up, of any alignment
. count - the number of fields, at least 1
- from  - the sources: global or local vectors of one sibling

  Output Parameter:
. to - the targets: different global or local vectors of one sibling

  Level: intermediate

  Note:
  The fields share their messages, so this sends fewer than one `DMPencilTranspose()` for each. Any target may share
  memory with any source.

.seealso: `DMPENCIL`, `DMPencilTranspose()`, `DMPencilTransposeFieldsBegin()`, `DMPencilTransposeFieldsEnd()`
@*/
PetscErrorCode DMPencilTransposeFields(DM dm, PetscInt count, const Vec from[], const Vec to[])
{
  PetscCall(DMPencilTransposeFieldsBegin(dm, count, from, to));
  return DMPencilTransposeFieldsEnd(dm, count, from, to);
}

/*@
  DMPencilTranspose - Moves a field from one alignment to another

  Collective

  Input Parameters:
+ dm   - a `DMPENCIL` that is set up, of any alignment
- from - the source: a global or local vector of any sibling

  Output Parameter:
. to - the target: a global or local vector of any sibling

  Options Database Key:
. -dm_pencil_backend name - how the data travels; see `DMPencilSetBackends()`

  Level: beginner

  Notes:
  The vectors tell the two alignments, so they must come from `dm`, its siblings or their clones. A vector from
  `MatCreateVecs()` needs `VecSetDM()` first.

  The two may share memory, as those of `DMPencilCreateInPlaceVectors()` do. The target's padding and ghost points
  are not written.

.seealso: `DMPENCIL`, `DMPencilGetAligned()`, `DMPencilTransposeBegin()`, `DMPencilTransposeFields()`,
          `DMPencilSetBackends()`
@*/
PetscErrorCode DMPencilTranspose(DM dm, Vec from, Vec to)
{
  return DMPencilTransposeFields(dm, 1, &from, &to);
}

/*@
  DMPencilTransposeBegin - Starts to move a field from one alignment to another

  Collective

  Input Parameters:
+ dm   - a `DMPENCIL` that is set up, of any alignment
- from - the source: a global or local vector of any sibling

  Output Parameter:
. to - the target: a global or local vector of any sibling

  Level: intermediate

  Note:
  Do not change the source, or use the target, until `DMPencilTransposeEnd()` returns. `DMPencilTransposeFieldsBegin()`
  has the rules for several transposes at once.

.seealso: `DMPENCIL`, `DMPencilTransposeEnd()`, `DMPencilTranspose()`, `DMPencilTransposeFieldsBegin()`
@*/
PetscErrorCode DMPencilTransposeBegin(DM dm, Vec from, Vec to)
{
  return DMPencilTransposeFieldsBegin(dm, 1, &from, &to);
}

/*@
  DMPencilTransposeEnd - Completes a transpose that `DMPencilTransposeBegin()` started

  Collective

  Input Parameters:
+ dm   - a `DMPENCIL` that is set up, of any alignment
- from - the source: a global or local vector of any sibling

  Output Parameter:
. to - the target: a global or local vector of any sibling

  Level: intermediate

  Note:
  The arguments must be those of the call that started it.

.seealso: `DMPENCIL`, `DMPencilTransposeBegin()`, `DMPencilTranspose()`
@*/
PetscErrorCode DMPencilTransposeEnd(DM dm, Vec from, Vec to)
{
  return DMPencilTransposeFieldsEnd(dm, 1, &from, &to);
}

/*@
  DMPencilGetWorkBytes - Gets the size of the work space that this rank keeps for the transposes of a `DMPENCIL` and its
  siblings

  Not Collective

  Input Parameter:
. dm - a `DMPENCIL` that is set up, of any alignment

  Output Parameter:
. bytes - the size, in the host's and the device's memory together

  Level: advanced

  Note:
  Transposes allocate the work space as they need it, and keep it for the next. It is about two pencils at most for each
  field that moves at one time; a device, or a shortage of shared memory, adds to that.

.seealso: `DMPENCIL`, `DMPencilTranspose()`, `DMPencilSetBackends()`
@*/
PetscErrorCode DMPencilGetWorkBytes(DM dm, size_t *bytes)
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCheck(bytes, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  *bytes = 0;
  for (const TransposeLink *link = pencil->grid->links; link; link = link->next)
    *bytes += MoveRequestWorkBytes(link->request);
  PetscFunctionReturn(PETSC_SUCCESS);
}
