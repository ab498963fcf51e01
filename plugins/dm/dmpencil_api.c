/* The settings of a pencil DM, and its geometry. A getter skips any output that is NULL. */
#include "base/arguments.h"
#include "dm/pencilimpl.h"

_Static_assert((int)DM_PENCIL_BACKEND_NCCL == (int)BACKEND_NCCL && (int)DM_PENCIL_AUTOTUNE_HALOS == (int)TUNE_HALOS,
               "The public choices are the engine's, in its order");

/* A DM of another type gets settings that nothing reads. */
static PetscErrorCode Edit(DM dm, PencilSettings **settings)
{
  static _Thread_local PencilSettings ignored;
  PetscBool                           is_pencil;

  PetscFunctionBegin;
  *settings = &ignored;
  PetscCall(CheckClass(dm, DM_CLASSID, "DM"));
  PetscCall(HasMark(dm, DM_PENCIL_MARK, &is_pencil));
  PetscCheck(!is_pencil || !dm->setupcalled, PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_WRONGSTATE,
             "A pencil DM cannot change after DMSetUp()");
  if (is_pencil) *settings = &((DM_Pencil *)dm->data)->settings;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Read(DM dm, const PencilSettings **settings)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  *settings = &pencil->settings;
  return PETSC_SUCCESS;
}

static void CopyTriple(PetscInt to[3], const PetscInt from[3])
{
  for (int axis = 0; to && axis < 3; axis++) to[axis] = from ? from[axis] : 0;
}

#define Give(output, value) ((output) ? (void)(*(output) = (value)) : (void)0)

/*@
  DMPencilSetSizes - Sets the points along each axis, and the unknowns a point

  Logically Collective
@*/
PetscErrorCode DMPencilSetSizes(DM dm, const PetscInt size[3], PetscInt dof)
{
  PencilSettings *settings;

  PetscCall(Edit(dm, &settings));
  CopyTriple(settings->decomposition.size, size);
  settings->decomposition.dof = dof;
  return PETSC_SUCCESS;
}

PetscErrorCode DMPencilGetSizes(DM dm, PetscInt size[3], PetscInt *dof)
{
  const PencilSettings *settings = NULL;

  PetscCall(Read(dm, &settings));
  CopyTriple(size, settings->decomposition.size);
  Give(dof, settings->decomposition.dof);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetProcessGrid - Sets the rows and columns of ranks; after the set-up, the getter gives those chosen

  Logically Collective
@*/
PetscErrorCode DMPencilSetProcessGrid(DM dm, PetscInt prow, PetscInt pcol)
{
  PencilSettings *settings;

  PetscCall(Edit(dm, &settings));
  settings->decomposition.grid[0] = prow;
  settings->decomposition.grid[1] = pcol;
  return PETSC_SUCCESS;
}

PetscErrorCode DMPencilGetProcessGrid(DM dm, PetscInt *prow, PetscInt *pcol)
{
  const PencilSettings *settings = NULL;

  PetscCall(Read(dm, &settings));
  Give(prow, settings->decomposition.grid[0]);
  Give(pcol, settings->decomposition.grid[1]);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetDistribution - Sets the order of the ranks, who gets a remainder, and a size to cut by; NULL or 0 for the grid's own

  Logically Collective
@*/
PetscErrorCode DMPencilSetDistribution(DM dm, PetscBool column_major, PetscBool remainder_last,
                                       const PetscInt distributed_size[3])
{
  PencilSettings *settings;

  PetscCall(Edit(dm, &settings));
  settings->decomposition.column_major   = column_major;
  settings->decomposition.remainder_last = remainder_last;
  CopyTriple(settings->decomposition.distributed_size, distributed_size);
  return PETSC_SUCCESS;
}

PetscErrorCode DMPencilGetDistribution(DM dm, PetscBool *column_major, PetscBool *remainder_last,
                                       PetscInt distributed_size[3])
{
  const PencilSettings *settings = NULL;

  PetscCall(Read(dm, &settings));
  Give(column_major, (PetscBool)settings->decomposition.column_major);
  Give(remainder_last, (PetscBool)settings->decomposition.remainder_last);
  CopyTriple(distributed_size, settings->decomposition.distributed_size);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetMemoryOrder - Sets the axes of one alignment as they lie in memory, fastest first

  Logically Collective
@*/
PetscErrorCode DMPencilSetMemoryOrder(DM dm, DMDirection alignment, const PetscInt order[3])
{
  PencilSettings *settings;

  PetscFunctionBegin;
  PetscCall(Edit(dm, &settings));
  PetscCheck((unsigned)alignment < 3, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMDirection",
             (int)alignment);
  CopyTriple(settings->decomposition.order[alignment], order);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMPencilGetMemoryOrder(DM dm, DMDirection alignment, PetscInt order[3])
{
  const PencilSettings *settings = NULL;

  PetscFunctionBegin;
  PetscCall(Read(dm, &settings));
  PetscCheck((unsigned)alignment < 3, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMDirection",
             (int)alignment);
  CopyTriple(order, settings->decomposition.order[alignment]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilSetPadding - Sets the unused points that follow each axis in memory

  Logically Collective
@*/
PetscErrorCode DMPencilSetPadding(DM dm, const PetscInt padding[3])
{
  PencilSettings *settings;

  PetscCall(Edit(dm, &settings));
  CopyTriple(settings->decomposition.padding, padding);
  return PETSC_SUCCESS;
}

PetscErrorCode DMPencilGetPadding(DM dm, PetscInt padding[3])
{
  const PencilSettings *settings = NULL;

  PetscCall(Read(dm, &settings));
  CopyTriple(padding, settings->decomposition.padding);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetHalo - Sets each axis's halo width and periodicity, and whether the halo is a box or has faces only

  Logically Collective

  Note:
  With `ghosted`, local vectors also have ghost points beyond a boundary that is not periodic, which the program fills.
@*/
PetscErrorCode DMPencilSetHalo(DM dm, const PetscInt width[3], const PetscBool periodic[3], DMDAStencilType stencil,
                               PetscBool ghosted)
{
  PencilSettings *settings;

  PetscCall(Edit(dm, &settings));
  PetscCheck(stencil == DMDA_STENCIL_BOX || stencil == DMDA_STENCIL_STAR, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "%d is no DMDAStencilType", (int)stencil);
  CopyTriple(settings->decomposition.halo_width, width);
  for (int axis = 0; axis < 3; axis++) settings->decomposition.periodic[axis] = periodic && periodic[axis];
  settings->decomposition.corners = stencil == DMDA_STENCIL_BOX;
  settings->decomposition.ghosted = ghosted;
  return PETSC_SUCCESS;
}

PetscErrorCode DMPencilGetHalo(DM dm, PetscInt width[3], PetscBool periodic[3], DMDAStencilType *stencil,
                               PetscBool *ghosted)
{
  const PencilSettings *settings = NULL;

  PetscCall(Read(dm, &settings));
  CopyTriple(width, settings->decomposition.halo_width);
  for (int axis = 0; periodic && axis < 3; axis++) periodic[axis] = (PetscBool)settings->decomposition.periodic[axis];
  Give(stencil, settings->decomposition.corners ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR);
  Give(ghosted, (PetscBool)settings->decomposition.ghosted);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetBackends - Sets how transposes and halos travel; after the set-up, the getter gives those chosen

  Logically Collective
@*/
PetscErrorCode DMPencilSetBackends(DM dm, DMPencilBackend transposes, DMPencilBackend halos)
{
  PencilSettings *settings;

  PetscFunctionBegin;
  PetscCall(Edit(dm, &settings));
  PetscCheck((unsigned)transposes < BACKEND_COUNT && (unsigned)halos < BACKEND_COUNT, PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE, "%d or %d is no DMPencilBackend", (int)transposes, (int)halos);
  settings->backend      = (Backend)transposes;
  settings->halo_backend = (Backend)halos;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMPencilGetBackends(DM dm, DMPencilBackend *transposes, DMPencilBackend *halos)
{
  const PencilSettings *settings = NULL;

  PetscCall(Read(dm, &settings));
  Give(transposes, (DMPencilBackend)settings->backend);
  Give(halos, (DMPencilBackend)settings->halo_backend);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetAutotune - Has `DMSetUp()` time the process grids and back ends that are not fixed; the cache file may be NULL

  Logically Collective
@*/
PetscErrorCode DMPencilSetAutotune(DM dm, DMPencilAutotune target, const char cache[])
{
  PencilSettings *settings;

  PetscFunctionBegin;
  PetscCall(Edit(dm, &settings));
  PetscCheck((unsigned)target <= TUNE_HALOS, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMPencilAutotune",
             (int)target);
  PetscCheck(!cache || strlen(cache) < sizeof(settings->tuning.cache), PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The path of the tuning cache is too long");
  settings->tuning.target = (TuneTarget)target;
  PetscCall(PetscStrncpy(settings->tuning.cache, cache ? cache : "", sizeof(settings->tuning.cache)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMPencilGetAutotune(DM dm, DMPencilAutotune *target, const char *cache[])
{
  const PencilSettings *settings = NULL;

  PetscCall(Read(dm, &settings));
  Give(target, (DMPencilAutotune)settings->tuning.target);
  Give(cache, settings->tuning.cache);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetAutotuneEffort - Sets the runs that each candidate gets, the weights of the operations or NULL, and the slowness that ends a candidate's trials

  Logically Collective
@*/
PetscErrorCode DMPencilSetAutotuneEffort(DM dm, PetscInt warmups, PetscInt trials, const PetscReal weights[4],
                                         PetscReal cutoff)
{
  PencilSettings *settings;

  PetscCall(Edit(dm, &settings));
  settings->tuning.warmups = warmups;
  settings->tuning.trials  = trials;
  settings->tuning.cutoff  = cutoff;
  for (int i = 0; i < TUNE_OPERATIONS; i++) settings->tuning.weights[i] = weights ? weights[i] : 1;
  return PETSC_SUCCESS;
}

PetscErrorCode DMPencilGetAutotuneEffort(DM dm, PetscInt *warmups, PetscInt *trials, PetscReal weights[4],
                                         PetscReal *cutoff)
{
  const PencilSettings *settings = NULL;

  PetscCall(Read(dm, &settings));
  Give(warmups, settings->tuning.warmups);
  Give(trials, settings->tuning.trials);
  Give(cutoff, settings->tuning.cutoff);
  for (int i = 0; weights && i < TUNE_OPERATIONS; i++) weights[i] = settings->tuning.weights[i];
  return PETSC_SUCCESS;
}

/*@
  DMPencilGetAlignment - Gives the axis along which this DM's pencils are whole

  Not Collective
@*/
PetscErrorCode DMPencilGetAlignment(DM dm, DMDirection *alignment)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  Give(alignment, (DMDirection)pencil->alignment);
  return PETSC_SUCCESS;
}

/*@
  DMPencilGetCorners - Gives the first point and the counts of this rank's pencil; an empty one has a count of 0

  Not Collective
@*/
PetscErrorCode DMPencilGetCorners(DM dm, PetscInt start[3], PetscInt count[3])
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetReady(dm, &pencil));
  CopyTriple(start, pencil->grid->layouts[pencil->alignment].box.start);
  CopyTriple(count, pencil->grid->layouts[pencil->alignment].box.count);
  return PETSC_SUCCESS;
}

/*@
  DMPencilGetGhostCorners - Gives the first point and the counts of this rank's pencil with its halo

  Not Collective
@*/
PetscErrorCode DMPencilGetGhostCorners(DM dm, PetscInt start[3], PetscInt count[3])
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetReady(dm, &pencil));
  CopyTriple(start, pencil->grid->ghosted[pencil->alignment].box.start);
  CopyTriple(count, pencil->grid->ghosted[pencil->alignment].box.count);
  return PETSC_SUCCESS;
}

/*@
  DMPencilGetStrides - Gives the scalars from a point to the next along each axis, in a global and in a local vector

  Not Collective
@*/
PetscErrorCode DMPencilGetStrides(DM dm, PetscInt global[3], PetscInt local[3])
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetReady(dm, &pencil));
  for (int axis = 0; axis < 3; axis++) {
    const PetscInt dof = pencil->settings.decomposition.dof;

    if (global) global[axis] = (PetscInt)pencil->grid->layouts[pencil->alignment].stride[axis] * dof;
    if (local) local[axis] = (PetscInt)pencil->grid->ghosted[pencil->alignment].stride[axis] * dof;
  }
  return PETSC_SUCCESS;
}
