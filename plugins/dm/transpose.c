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

static TransposeLink *FindLink(const PencilGrid *grid, Vec first_target)
{
  TransposeLink *link = grid->links;

  while (link && link->first_target != first_target) link = link->next;
  return link;
}

/* Gets each array and gives it back; `arrays` may be NULL. */
static PetscErrorCode VisitArrays(ArrayAccessFn *get, ArrayAccessFn *put, PetscInt count, const Vec vectors[],
                                  Access access, PetscScalar *arrays[])
{
  for (PetscInt i = 0; i < count; i++) {
    PetscScalar *array;

    PetscCall(get(vectors[i], access, &array));
    if (arrays) arrays[i] = array;
    PetscCall(put(vectors[i], access, &array));
  }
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
  PetscScalar  **sources, **targets;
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
  const MemorySpace *space  = pencil->grid->ops->space;
  const Access       access = TargetAccess(pencil->grid->ops, &move->to);
  /* All sources come first, since a target may lie on one. */
  PetscCall(VisitArrays(space->get_array, space->suspend_array, count, from, ACCESS_READ, sources));
  PetscCall(VisitArrays(space->get_array, space->suspend_array, count, to, access, targets));
  PetscCall(MoveBegin(move, count, (const PetscScalar *const *)sources, targets, &link->request));
  PetscCall(PetscFree2(sources, targets));
  link->first_target = to[0];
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
  TransposeLink *link = FindLink(pencil->grid, to[0]);
  PetscCheck(link, PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_WRONGSTATE,
             "No transpose into this vector has begun");
  PetscCall(PetscLogEventBegin(nodeaware_events.transpose_end, dm, 0, 0, 0));
  PetscCall(MoveEnd(link->request));
  link->first_target       = NULL;
  const MemorySpace *space = pencil->grid->ops->space;
  PetscCall(VisitArrays(space->resume_array, space->restore_array, count, from, ACCESS_READ, NULL));
  PetscCall(VisitArrays(space->resume_array, space->restore_array, count, to, ACCESS_UPDATE, NULL));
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
  for (const TransposeLink *link = pencil->grid->links; link; link = link->next)
    *bytes += MoveRequestWorkBytes(link->request);
  PetscFunctionReturn(PETSC_SUCCESS);
}
