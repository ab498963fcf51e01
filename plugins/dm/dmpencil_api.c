/* The settings of a pencil DM. A getter skips any output that is NULL. */
#include "base/arguments.h"
#include "dm/pencilimpl.h"

_Static_assert((int)DM_PENCIL_BACKEND_NVSHMEM_PIPELINED == (int)BACKEND_NVSHMEM_PIPELINED &&
                   (int)DM_PENCIL_AUTOTUNE_HALOS == (int)TUNE_HALOS,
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

/*@
  DMPencilSetSizes - Sets the size of the grid of a `DMPENCIL`, and the number of unknowns at each point

  Logically Collective

  Input Parameters:
+ dm   - the `DM`
. size - the global number of points along x, y and z, each positive; there is no default
- dof  - the number of unknowns at each point; the default is 1

  Options Database Keys:
+ -dm_pencil_size x,y,z - the numbers of points; one value stands for all three
- -dm_pencil_dof dof    - the number of unknowns at each point

  Level: beginner

  Note:
  Call this before `DMSetUp()`. A `DM` of another type ignores it. `DMSetUp()` checks the values, and refuses a grid
  whose vectors do not fit PETSc's indices.

.seealso: `DMPENCIL`, `DMPencilGetSizes()`, `DMPencilCreate()`, `DMPencilSetProcessGrid()`
@*/
PetscErrorCode DMPencilSetSizes(DM dm, const PetscInt size[3], PetscInt dof)
{
  PencilSettings *settings;

  PetscCall(Edit(dm, &settings));
  CopyTriple(settings->decomposition.size, size);
  settings->decomposition.dof = dof;
  return PETSC_SUCCESS;
}

/*@
  DMPencilGetSizes - Gets the size of the grid of a `DMPENCIL`, and the number of unknowns at each point

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`

  Output Parameters:
+ size - the global number of points along x, y and z, or pass `NULL`
- dof  - the number of unknowns at each point, or pass `NULL`

  Level: beginner

.seealso: `DMPENCIL`, `DMPencilSetSizes()`, `DMPencilGetCorners()`
@*/
PetscErrorCode DMPencilGetSizes(DM dm, PetscInt size[3], PetscInt *dof)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  CopyTriple(size, pencil->settings.decomposition.size);
  Give(dof, pencil->settings.decomposition.dof);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetProcessGrid - Sets how the ranks of a `DMPENCIL` are arranged in rows and columns

  Logically Collective

  Input Parameters:
+ dm   - the `DM`
. prow - the number of rows, or `PETSC_DECIDE`, which is the default
- pcol - the number of columns, or `PETSC_DECIDE`, which is the default

  Options Database Key:
. -dm_pencil_process_grid prow,pcol - the numbers of rows and columns; -1 is `PETSC_DECIDE`

  Level: intermediate

  Notes:
  `prow` times `pcol` must be the number of ranks. X pencils split y over the rows and z over the columns, Y pencils
  split x and z, and Z pencils split x and y. A single row or column gives slabs.

  `DMSetUp()` chooses what is left to it by timing, under `DMPencilSetAutotune()`. Otherwise it prefers a grid with few
  empty pencils, and then one that keeps transposes inside the nodes.

  Call this before `DMSetUp()`. A `DM` of another type ignores it.

.seealso: `DMPENCIL`, `DMPencilGetProcessGrid()`, `DMPencilSetDistribution()`, `DMPencilSetAutotune()`
@*/
PetscErrorCode DMPencilSetProcessGrid(DM dm, PetscInt prow, PetscInt pcol)
{
  PencilSettings *settings;

  PetscCall(Edit(dm, &settings));
  settings->decomposition.grid[0] = prow;
  settings->decomposition.grid[1] = pcol;
  return PETSC_SUCCESS;
}

/*@
  DMPencilGetProcessGrid - Gets how the ranks of a `DMPENCIL` are arranged in rows and columns

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`

  Output Parameters:
+ prow - the number of rows, or pass `NULL`
- pcol - the number of columns, or pass `NULL`

  Level: intermediate

  Note:
  Before `DMSetUp()` either may be `PETSC_DECIDE`. Afterwards they are the numbers in use.

.seealso: `DMPENCIL`, `DMPencilSetProcessGrid()`
@*/
PetscErrorCode DMPencilGetProcessGrid(DM dm, PetscInt *prow, PetscInt *pcol)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  Give(prow, pencil->settings.decomposition.grid[0]);
  Give(pcol, pencil->settings.decomposition.grid[1]);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetDistribution - Sets which points of a `DMPENCIL` go to which rank

  Logically Collective

  Input Parameters:
+ dm               - the `DM`
. column_major     - `PETSC_TRUE` to number the ranks down the columns of the process grid, not along its rows
. remainder_last   - `PETSC_TRUE` to give the extra points of an uneven split to the last ranks, not to the first
- distributed_size - split x, y and z as if they had these sizes; 0 for an axis's own size, or `NULL` for all three

  Options Database Keys:
+ -dm_pencil_column_major (true|false)   - numbers the ranks down the columns
. -dm_pencil_remainder_last (true|false) - gives the extra points to the last ranks
- -dm_pencil_distributed_size x,y,z      - the sizes by which the axes are split

  Level: advanced

  Notes:
  The defaults are `PETSC_FALSE`, `PETSC_FALSE` and `NULL`. The first ranks then get the extra points, as in cuDecomp;
  2DECOMP&FFT gives them to the last.

  `distributed_size` lets grids of different sizes share their cuts, as a field and its staggered twin may. Points
  beyond it go to the last rank that has any.

  Call this before `DMSetUp()`. A `DM` of another type ignores it.

.seealso: `DMPENCIL`, `DMPencilGetDistribution()`, `DMPencilSetProcessGrid()`, `DMPencilGetCorners()`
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

/*@
  DMPencilGetDistribution - Gets the settings that decide which points of a `DMPENCIL` go to which rank

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`

  Output Parameters:
+ column_major     - whether the ranks are numbered down the columns of the process grid, or pass `NULL`
. remainder_last   - whether the last ranks get the extra points of an uneven split, or pass `NULL`
- distributed_size - the sizes by which x, y and z are split, with 0 for an axis's own size, or pass `NULL`

  Level: advanced

.seealso: `DMPENCIL`, `DMPencilSetDistribution()`
@*/
PetscErrorCode DMPencilGetDistribution(DM dm, PetscBool *column_major, PetscBool *remainder_last,
                                       PetscInt distributed_size[3])
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  Give(column_major, (PetscBool)pencil->settings.decomposition.column_major);
  Give(remainder_last, (PetscBool)pencil->settings.decomposition.remainder_last);
  CopyTriple(distributed_size, pencil->settings.decomposition.distributed_size);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetMemoryOrder - Sets the order in which the axes of the X, Y or Z pencils lie in memory

  Logically Collective

  Input Parameters:
+ dm        - the `DM`
. alignment - the pencils to which the order applies: `DM_X`, `DM_Y` or `DM_Z`
- order     - the axes, fastest first, with 0 for x, 1 for y and 2 for z; the default is 0, 1, 2

  Options Database Keys:
+ -dm_pencil_order_x a,b,c         - the order of the X pencils
. -dm_pencil_order_y a,b,c         - the order of the Y pencils
. -dm_pencil_order_z a,b,c         - the order of the Z pencils
- -dm_pencil_axis_contiguous x,y,z - a flag for each alignment, or none for all three, that makes its own axis the
                                     fastest: the orders become 0,1,2 and 1,2,0 and 2,0,1

  Level: advanced

  Notes:
  The unknowns of a point lie side by side in every order. The indices of `DMPencilVecGetArray()` follow the order,
  slowest axis first.

  Call this before `DMSetUp()`. A `DM` of another type ignores it.

.seealso: `DMPENCIL`, `DMPencilGetMemoryOrder()`, `DMPencilSetPadding()`, `DMPencilGetStrides()`,
          `DMPencilVecGetArray()`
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

/*@
  DMPencilGetMemoryOrder - Gets the order in which the axes of the X, Y or Z pencils lie in memory

  Not Collective

  Input Parameters:
+ dm        - the `DMPENCIL`
- alignment - `DM_X`, `DM_Y` or `DM_Z`, which need not be the alignment of `dm`

  Output Parameter:
. order - the axes, fastest first, with 0 for x, 1 for y and 2 for z

  Level: advanced

.seealso: `DMPENCIL`, `DMPencilSetMemoryOrder()`, `DMPencilGetStrides()`
@*/
PetscErrorCode DMPencilGetMemoryOrder(DM dm, DMDirection alignment, PetscInt order[3])
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(DMPencilGetData(dm, &pencil));
  PetscCheck((unsigned)alignment < 3, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMDirection",
             (int)alignment);
  CopyTriple(order, pencil->settings.decomposition.order[alignment]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilSetPadding - Sets the number of unused points that follow each axis of a pencil in memory

  Logically Collective

  Input Parameters:
+ dm      - the `DM`
- padding - the unused points after x, y and z, or `NULL` for none, which is the default

  Options Database Key:
. -dm_pencil_padding x,y,z - the unused points; one value stands for all three

  Level: advanced

  Notes:
  Padding is part of every global and local vector, so `VecSet()` and norms include it. Transposes, halos and files
  leave it out. `DMCreateMatrix()` refuses a `DM` with padding.

  Call this before `DMSetUp()`. A `DM` of another type ignores it.

.seealso: `DMPENCIL`, `DMPencilGetPadding()`, `DMPencilSetMemoryOrder()`, `DMPencilGetStrides()`
@*/
PetscErrorCode DMPencilSetPadding(DM dm, const PetscInt padding[3])
{
  PencilSettings *settings;

  PetscCall(Edit(dm, &settings));
  CopyTriple(settings->decomposition.padding, padding);
  return PETSC_SUCCESS;
}

/*@
  DMPencilGetPadding - Gets the number of unused points that follow each axis of a pencil in memory

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`

  Output Parameter:
. padding - the unused points after x, y and z

  Level: advanced

.seealso: `DMPENCIL`, `DMPencilSetPadding()`, `DMPencilGetStrides()`
@*/
PetscErrorCode DMPencilGetPadding(DM dm, PetscInt padding[3])
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  CopyTriple(padding, pencil->settings.decomposition.padding);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetHalo - Sets the ghost points that the local vectors of a `DMPENCIL` have around each pencil

  Logically Collective

  Input Parameters:
+ dm       - the `DM`
. width    - the ghost points on each side along x, y and z, or `NULL` for none, which is the default
. periodic - whether x, y and z are periodic, or `NULL` if none is, which is the default
. stencil  - `DMDA_STENCIL_BOX`, the default, to fill edges and corners too, or `DMDA_STENCIL_STAR` for faces only
- ghosted  - `PETSC_TRUE` to keep ghost points beyond a boundary that is not periodic; the default is `PETSC_FALSE`

  Options Database Keys:
+ -dm_pencil_halo_width x,y,z     - the widths; one value stands for all three
. -dm_pencil_periodic x,y,z       - a flag for each axis; one value stands for all three
. -dm_pencil_stencil (box|star)   - the shape of the halo
- -dm_pencil_ghosted (true|false) - keeps ghost points beyond the boundary

  Level: beginner

  Notes:
  The settings hold for the X, Y and Z pencils alike. A halo may be wider than the neighbouring pencils, or than the
  grid. The program fills ghost points beyond a boundary that is not periodic, as under `DM_BOUNDARY_GHOSTED`.

  Call this before `DMSetUp()`. A `DM` of another type ignores it.

.seealso: `DMPENCIL`, `DMPencilGetHalo()`, `DMPencilGetGhostCorners()`, `DMPencilUpdateAxisHalo()`,
          `DMPencilSetBackends()`, `DMGlobalToLocal()`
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

/*@
  DMPencilGetHalo - Gets the settings of the halo of a `DMPENCIL`

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`

  Output Parameters:
+ width    - the ghost points on each side along x, y and z, or pass `NULL`
. periodic - whether x, y and z are periodic, or pass `NULL`
. stencil  - `DMDA_STENCIL_BOX` or `DMDA_STENCIL_STAR`, or pass `NULL`
- ghosted  - whether there are ghost points beyond a boundary that is not periodic, or pass `NULL`

  Level: beginner

.seealso: `DMPENCIL`, `DMPencilSetHalo()`, `DMPencilGetGhostCorners()`
@*/
PetscErrorCode DMPencilGetHalo(DM dm, PetscInt width[3], PetscBool periodic[3], DMDAStencilType *stencil,
                               PetscBool *ghosted)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  CopyTriple(width, pencil->settings.decomposition.halo_width);
  for (int axis = 0; periodic && axis < 3; axis++)
    periodic[axis] = (PetscBool)pencil->settings.decomposition.periodic[axis];
  Give(stencil, pencil->settings.decomposition.corners ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR);
  Give(ghosted, (PetscBool)pencil->settings.decomposition.ghosted);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetBackends - Sets how the transposes and the halos of a `DMPENCIL` communicate

  Logically Collective

  Input Parameters:
+ dm         - the `DM`
. transposes - the back end of transposes; the default is `DM_PENCIL_BACKEND_AUTO`
- halos      - the back end of halos; the default is `DM_PENCIL_BACKEND_AUTO`

  Options Database Keys:
+ -dm_pencil_backend name      - the back end of transposes: auto, shared, alltoallv, p2p, pipelined, aggregated,
                                 gpumpi, nccl, nvshmem or nvshmem_pipelined
- -dm_pencil_halo_backend name - the back end of halos, from the same list

  Level: intermediate

  Notes:
  An aggregated halo passes data through other ranks, so the program must keep the rules in
  `PetscSFNodeAwareSetRelay()`.

  The back ends from `gpumpi` on are an error unless the executor is a device's. Where they cannot serve the ranks,
  `DMSetUp()` falls back to another, which `DMPencilGetBackends()` gives.

  Call this before `DMSetUp()`. A `DM` of another type ignores it.

.seealso: `DMPENCIL`, `DMPencilBackend`, `DMPencilGetBackends()`, `DMPencilSetAutotune()`, `DMPencilTranspose()`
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

/*@
  DMPencilGetBackends - Gets how the transposes and the halos of a `DMPENCIL` communicate

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`

  Output Parameters:
+ transposes - the back end of transposes, or pass `NULL`
- halos      - the back end of halos, or pass `NULL`

  Level: intermediate

  Note:
  Before `DMSetUp()` either may be `DM_PENCIL_BACKEND_AUTO`. Afterwards they are the back ends in use.

.seealso: `DMPENCIL`, `DMPencilBackend`, `DMPencilSetBackends()`
@*/
PetscErrorCode DMPencilGetBackends(DM dm, DMPencilBackend *transposes, DMPencilBackend *halos)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  Give(transposes, (DMPencilBackend)pencil->settings.backend);
  Give(halos, (DMPencilBackend)pencil->settings.halo_backend);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetAutotune - Makes `DMSetUp()` choose the process grid and a back end of a `DMPENCIL` by timing them

  Logically Collective

  Input Parameters:
+ dm     - the `DM`
. target - what is timed; the default is `DM_PENCIL_AUTOTUNE_NONE`
- cache  - the path of a file that keeps the choice for later runs, or `NULL` for none, which is the default

  Options Database Keys:
+ -dm_pencil_autotune (true|false)           - turns tuning on or off
. -dm_pencil_autotune_for (transposes|halos) - what is timed, if tuning is on; the default is transposes
. -dm_pencil_autotune_cache file             - the file that keeps the choice
- -dm_pencil_autotune_view [viewer]          - prints the table of candidates

  Level: intermediate

  Notes:
  What `DMPencilSetProcessGrid()` or `DMPencilSetBackends()` has fixed stays fixed. All ranks take the same winner. The
  aggregated back end is a candidate for halos only under `-sf_nodeaware_relay`.

  Nothing is timed if the cache has a choice for the same settings and the same layout of ranks on nodes. A damaged
  cache causes a warning, never an error.

  Call this before `DMSetUp()`. A `DM` of another type ignores it.

.seealso: `DMPENCIL`, `DMPencilAutotune`, `DMPencilGetAutotune()`, `DMPencilSetAutotuneEffort()`,
          `DMPencilGetProcessGrid()`, `DMPencilGetBackends()`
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

/*@C
  DMPencilGetAutotune - Gets what `DMSetUp()` times for a `DMPENCIL`, and where it keeps its choice

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`

  Output Parameters:
+ target - what is timed, or pass `NULL`
- cache  - the path of the cache, which is empty if there is none, or pass `NULL`; the string belongs to `dm`

  Level: intermediate

.seealso: `DMPENCIL`, `DMPencilAutotune`, `DMPencilSetAutotune()`
@*/
PetscErrorCode DMPencilGetAutotune(DM dm, DMPencilAutotune *target, const char *cache[])
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  Give(target, (DMPencilAutotune)pencil->settings.tuning.target);
  Give(cache, pencil->settings.tuning.cache);
  return PETSC_SUCCESS;
}

/*@
  DMPencilSetAutotuneEffort - Sets how the tuning of a `DMPENCIL` times each process grid and back end

  Logically Collective

  Input Parameters:
+ dm      - the `DM`
. warmups - the untimed runs of each candidate, from 0 to 10000; the default is 2
. trials  - its timed runs, of which the median counts, from 1 to 10000; the default is 5
. weights - the weights of the transposes XY, YZ, ZY and YX, or of the halos of the X, Y and Z pencils and an unused
            fourth; `NULL` makes all 1, which is the default
- cutoff  - a candidate this many times slower than the best so far gets no further runs; at least 1, and by default 1.5

  Options Database Keys:
+ -dm_pencil_autotune_warmups n       - the untimed runs
. -dm_pencil_autotune_trials n        - the timed runs
. -dm_pencil_autotune_weights a,b,c,d - the weights; three are enough for halos
- -dm_pencil_autotune_cutoff factor   - the cutoff

  Level: advanced

  Notes:
  A run's time is the weighted sum over the operations, each on its slowest rank. One of weight 0 is not run. No weight
  may be negative, and one must be positive.

  This does not turn tuning on. Call this before `DMSetUp()`. A `DM` of another type ignores it.

.seealso: `DMPENCIL`, `DMPencilGetAutotuneEffort()`, `DMPencilSetAutotune()`
@*/
PetscErrorCode DMPencilSetAutotuneEffort(DM dm, PetscInt warmups, PetscInt trials, const PetscReal weights[4],
                                         PetscReal cutoff)
{
  PencilSettings *settings;

  PetscCall(Edit(dm, &settings));
  settings->tuning.warmups = warmups;
  settings->tuning.timings = trials;
  settings->tuning.cutoff  = cutoff;
  for (int i = 0; i < TUNE_OPERATIONS; i++) settings->tuning.weights[i] = weights ? weights[i] : 1;
  return PETSC_SUCCESS;
}

/*@
  DMPencilGetAutotuneEffort - Gets how the tuning of a `DMPENCIL` times each process grid and back end

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`

  Output Parameters:
+ warmups - the untimed runs of each candidate, or pass `NULL`
. trials  - its timed runs, or pass `NULL`
. weights - the four weights of the timed operations, or pass `NULL`
- cutoff  - how many times slower than the best a candidate must be to get no further runs, or pass `NULL`

  Level: advanced

.seealso: `DMPENCIL`, `DMPencilSetAutotuneEffort()`
@*/
PetscErrorCode DMPencilGetAutotuneEffort(DM dm, PetscInt *warmups, PetscInt *trials, PetscReal weights[4],
                                         PetscReal *cutoff)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  Give(warmups, pencil->settings.tuning.warmups);
  Give(trials, pencil->settings.tuning.timings);
  Give(cutoff, pencil->settings.tuning.cutoff);
  for (int i = 0; weights && i < TUNE_OPERATIONS; i++) weights[i] = pencil->settings.tuning.weights[i];
  return PETSC_SUCCESS;
}
