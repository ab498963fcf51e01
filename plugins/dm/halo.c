/* Halos. A rank's own points move by a copy of their box, and the ghost points through a scatter. */
#include "base/log.h"
#include "dm/pencilimpl.h"

typedef struct {
  bool from_local, to_local;
  int  axis;
} Update;

static const Update global_to_local = {false, true, ALL_AXES}, local_to_global = {true, false, ALL_AXES},
                    local_to_local = {true, true, ALL_AXES};

static PetscErrorCode MoveOwnPoints(const DM_Pencil *pencil, Update update, InsertMode mode, const PetscScalar from[],
                                    PetscScalar to[])
{
  const Layout *plain = &pencil->grid->layouts[pencil->alignment], *ghosted = &pencil->grid->ghosted[pencil->alignment];
  const RegionCopy copy = {plain->box,
                           pencil->settings.decomposition.dof,
                           update.from_local ? ghosted : plain,
                           update.to_local ? ghosted : plain,
                           from,
                           to};

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_copy, 0, 0, 0, 0));
  if (from != to || mode == ADD_VALUES)
    PetscCall(pencil->grid->ops->copy_points(copy, mode == ADD_VALUES ? COPY_ADDING : COPY_CACHED));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_copy, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MoveGhosts(const DM_Pencil *pencil, Update update, InsertMode mode, bool begins,
                                 const PetscScalar from[], PetscScalar to[])
{
  const SFCall    call = {update.to_local ? SF_BROADCAST : SF_REDUCE, pencil->grid->point, from, to,
                       mode == ADD_VALUES ? MPIU_SUM : MPI_REPLACE};
  const GhostKind kind = {pencil->alignment, update.axis, update.from_local && update.to_local};
  Scatter        *halo;

  PetscFunctionBegin;
  /* As on a DMDA, inserting into a global vector leaves the ghosts out. */
  if (!HasHalo(&pencil->settings.decomposition) || (!update.to_local && mode == INSERT_VALUES))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(PencilGridGetHalo(pencil->grid, kind, &halo));
  PetscCall((begins ? ScatterBegin : ScatterEnd)(halo, call));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunUpdate(DM dm, Update update, bool begins, Vec from, InsertMode mode, Vec to)
{
  PetscScalar *source, *target;

  PetscFunctionBegin;
  PetscCall(DMPencilCheckVec(dm, from, update.from_local));
  PetscCall(DMPencilCheckVec(dm, to, update.to_local));
  PetscCheck(mode == INSERT_VALUES || (mode == ADD_VALUES && from != to), PetscObjectComm((PetscObject)dm),
             PETSC_ERR_SUP, "A pencil DM takes INSERT_VALUES, or ADD_VALUES between two different vectors");
  const MemorySpace *space = ((DM_Pencil *)dm->data)->grid->ops->space;
  ArrayAccessFn     *get   = begins ? space->get_array : space->resume_array;
  ArrayAccessFn     *put   = begins ? space->suspend_array : space->restore_array;
  PetscCall(get(to, ACCESS_UPDATE, &target));
  if (from != to) PetscCall(get(from, ACCESS_READ, &source));
  else source = target;
  PetscCall(MoveGhosts(dm->data, update, mode, begins, source, target));
  if (begins) PetscCall(MoveOwnPoints(dm->data, update, mode, source, target));
  if (from != to) PetscCall(put(from, ACCESS_READ, &source));
  PetscCall(put(to, ACCESS_UPDATE, &target));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DMGlobalToLocalBegin_Pencil(DM dm, Vec from, InsertMode mode, Vec to)
{
  return RunUpdate(dm, global_to_local, true, from, mode, to);
}

static PetscErrorCode DMGlobalToLocalEnd_Pencil(DM dm, Vec from, InsertMode mode, Vec to)
{
  return RunUpdate(dm, global_to_local, false, from, mode, to);
}

static PetscErrorCode DMLocalToGlobalBegin_Pencil(DM dm, Vec from, InsertMode mode, Vec to)
{
  return RunUpdate(dm, local_to_global, true, from, mode, to);
}

static PetscErrorCode DMLocalToGlobalEnd_Pencil(DM dm, Vec from, InsertMode mode, Vec to)
{
  return RunUpdate(dm, local_to_global, false, from, mode, to);
}

static PetscErrorCode DMLocalToLocalBegin_Pencil(DM dm, Vec from, InsertMode mode, Vec to)
{
  return RunUpdate(dm, local_to_local, true, from, mode, to);
}

static PetscErrorCode DMLocalToLocalEnd_Pencil(DM dm, Vec from, InsertMode mode, Vec to)
{
  return RunUpdate(dm, local_to_local, false, from, mode, to);
}

void DMSetHaloOps_Pencil(DM dm)
{
  dm->ops->globaltolocalbegin = DMGlobalToLocalBegin_Pencil;
  dm->ops->globaltolocalend   = DMGlobalToLocalEnd_Pencil;
  dm->ops->localtoglobalbegin = DMLocalToGlobalBegin_Pencil;
  dm->ops->localtoglobalend   = DMLocalToGlobalEnd_Pencil;
  dm->ops->localtolocalbegin  = DMLocalToLocalBegin_Pencil;
  dm->ops->localtolocalend    = DMLocalToLocalEnd_Pencil;
}

/*@
  DMPencilUpdateAxisHalo - Fills the ghost points of a local vector along one axis, from the local vectors of their
  owners

  Collective

  Input Parameters:
+ dm    - a `DMPENCIL` that is set up
. axis  - `DM_X`, `DM_Y` or `DM_Z`
- local - a local vector of `dm` whose owned points hold the field; it is updated in place

  Level: intermediate

  Note:
  With a box stencil the ghost points of the other two axes travel too, so that one call for each axis also fills the
  edges and corners.

.seealso: `DMPENCIL`, `DMPencilSetHalo()`, `DMPencilUpdateHalos()`, `DMLocalToLocalBegin()`, `DMGlobalToLocal()`
@*/
PetscErrorCode DMPencilUpdateAxisHalo(DM dm, DMDirection axis, Vec local)
{
  const Update update = {true, true, (int)axis};

  PetscFunctionBegin;
  PetscCheck((unsigned)axis < 3, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMDirection", (int)axis);
  PetscCall(RunUpdate(dm, update, true, local, INSERT_VALUES, local));
  PetscCall(RunUpdate(dm, update, false, local, INSERT_VALUES, local));
  PetscFunctionReturn(PETSC_SUCCESS);
}
