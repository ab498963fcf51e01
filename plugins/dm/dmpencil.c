/* The life of a pencil DM and of its siblings. */
#include <nodeaware.h>

#include "base/arguments.h"
#include "dm/pencilimpl.h"
#include "executor.h"
#include "register.h"

PetscErrorCode DMPencilGetData(DM dm, DM_Pencil **pencil)
{
  PetscBool is_pencil;

  PetscFunctionBegin;
  PetscCall(CheckClass(dm, DM_CLASSID, "DM"));
  PetscCall(HasMark(dm, DM_PENCIL_MARK, &is_pencil));
  PetscCheck(is_pencil, PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_WRONG, "The DM's type is not %s", DMPENCIL);
  *pencil = dm->data;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMPencilGetReady(DM dm, DM_Pencil **pencil)
{
  PetscFunctionBegin;
  PetscCall(DMPencilGetData(dm, pencil));
  PetscCheck((*pencil)->grid, PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_WRONGSTATE, "Call DMSetUp() first");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateAlike(DM dm, const PencilSettings *settings, int alignment, DM *result)
{
  PetscFunctionBegin;
  PetscCall(DMCreate(PetscObjectComm((PetscObject)dm), result));
  PetscCall(DMSetType(*result, DMPENCIL));
  PetscCall(DMSetOptionsPrefix(*result, ((PetscObject)dm)->prefix));
  PetscCall(DMSetVecType(*result, dm->vectype));
  PetscCall(DMSetMatType(*result, dm->mattype));
  *(DM_Pencil *)(*result)->data = (DM_Pencil){.settings = *settings, .alignment = alignment};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMPencilCreateFromSettings(DM dm, const PencilSettings *settings, int alignment, DM *result)
{
  PencilSettings own = *settings;

  /* The new DM may have a narrower halo than the one for which the stencil was set. */
  if (!MatrixStencilIsCovered(&own)) own.matrix_stencil = (MatrixStencil){PETSC_DECIDE, PETSC_DECIDE};
  PetscCall(CreateAlike(dm, &own, alignment, result));
  return DMSetUp(*result);
}

/* With no siblings given, the DM starts a set of its own. */
static PetscErrorCode Join(DM dm, PencilGrid *grid, DM siblings[])
{
  DM_Pencil *pencil = dm->data;
  Scatter   *halo;

  PetscFunctionBegin;
  if (!siblings) PetscCall(PetscCalloc1(3, &siblings));
  grid->references++;
  pencil->grid                = grid;
  pencil->siblings            = siblings;
  siblings[pencil->alignment] = dm;
  dm->bs                      = grid->decomposition.dof;
  dm->setupcalled             = PETSC_TRUE;
  /* Here, since DMGlobalToLocalBegin() must not wait for other ranks. */
  if (HasHalo(&grid->decomposition))
    PetscCall(PencilGridGetHalo(grid, (GhostKind){pencil->alignment, ALL_AXES, false}, &halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A DM owns only siblings that are younger, so there is no cycle. */
static PetscErrorCode MakeSibling(DM dm, int alignment)
{
  DM_Pencil *pencil = dm->data;

  PetscFunctionBegin;
  if (pencil->siblings[alignment]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CreateAlike(dm, &pencil->settings, alignment, &pencil->owned[alignment]));
  PetscCall(Join(pencil->owned[alignment], pencil->grid, pencil->siblings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StartSiblings(DM dm, PencilGrid *grid)
{
  PetscCall(Join(dm, grid, NULL));
  for (int alignment = 0; alignment < 3; alignment++) PetscCall(MakeSibling(dm, alignment));
  return PETSC_SUCCESS;
}

static PetscErrorCode DMSetUp_Pencil(DM dm)
{
  DM_Pencil         *pencil   = dm->data;
  const PetscObject  object   = (PetscObject)dm;
  PencilSettings     settings = pencil->settings;
  const MemorySpace *space    = settings.ops->space;
  PencilGrid        *grid;

  PetscFunctionBegin;
  PetscCall(DecompositionCheck(object->comm, &settings.decomposition));
  PetscCall(MatrixStencilCheck(object->comm, &settings));
  PetscCall(ExecutorReadSpace(object->comm, object->options, NULL, &space));
  PetscCall(ExecutorReadSpace(object->comm, object->options, object->prefix, &space));
  settings.ops = space->memory->on_device ? &device_pencil_ops : &host_pencil_ops;
  PetscCall(DMPencilDecide(dm, &settings));
  PetscCall(PencilGridCreate(object->comm, &settings.decomposition, settings.backend, settings.halo_backend,
                             settings.ops, &grid));
  settings.backend      = grid->backend;
  settings.halo_backend = grid->halo_backend;
  pencil->settings      = settings;
  PetscCall(StartSiblings(dm, grid));
  PetscCall(PencilGridRelease(&grid));
  if (dm->setfromoptionscalled) PetscCall(DMViewFromOptions(dm, NULL, "-dm_view"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DMDestroy_Pencil(DM dm)
{
  DM_Pencil *pencil   = dm->data;
  DM        *siblings = pencil->siblings;

  PetscFunctionBegin;
  for (int alignment = 0; alignment < 3; alignment++) PetscCall(DMDestroy(&pencil->owned[alignment]));
  if (siblings) siblings[pencil->alignment] = NULL;
  if (siblings && !siblings[0] && !siblings[1] && !siblings[2]) PetscCall(PetscFree(siblings));
  PetscCall(PencilGridRelease(&pencil->grid));
  PetscCall(PetscFree(dm->data));
  PetscCall(SetMark(dm, DM_PENCIL_MARK, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DMClone_Pencil(DM dm, DM *clone)
{
  const DM_Pencil *pencil = dm->data;

  PetscFunctionBegin;
  PetscCall(DMSetType(*clone, DMPENCIL));
  PetscCall(DMSetVecType(*clone, dm->vectype));
  *(DM_Pencil *)(*clone)->data = (DM_Pencil){.settings = pencil->settings, .alignment = pencil->alignment};
  if (pencil->grid) PetscCall(StartSiblings(*clone, pencil->grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DMCreateCoordinateDM_Pencil(DM dm, DM *coordinates)
{
  return DMPencilCreateCompatible(dm, 3, coordinates);
}

/* Only one that the program has set. */
static PetscErrorCode ViewMatrixStencil(const PencilSettings *settings, PetscViewer viewer)
{
  PetscInt width[3];
  bool     corners;

  if (settings->matrix_stencil.corners == PETSC_DECIDE && settings->matrix_stencil.width == PETSC_DECIDE)
    return PETSC_SUCCESS;
  MatrixStencilResolve(settings, width, &corners);
  return PetscViewerASCIIPrintf(viewer, "  matrix stencil %s, width %d, %d, %d\n", corners ? "box" : "star",
                                (int)width[0], (int)width[1], (int)width[2]);
}

static PetscErrorCode DMView_Pencil(DM dm, PetscViewer viewer)
{
  const DM_Pencil     *pencil = dm->data;
  const Decomposition *shape  = &pencil->settings.decomposition;
  const PetscInt      *size = shape->size, *order = shape->order[pencil->alignment], *padding = shape->padding,
                 *width = shape->halo_width;
  PetscViewerFormat format;
  PetscBool         is_ascii;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  if (!is_ascii || !pencil->grid) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerASCIIPrintf(viewer, "  %c pencils of a %d x %d x %d grid, dof %d\n", "XYZ"[pencil->alignment],
                                   (int)size[0], (int)size[1], (int)size[2], (int)shape -> dof));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  process grid %d x %d, %s-major; remainder to the %s ranks\n",
                                   (int)shape->grid[0], (int)shape->grid[1], shape->column_major ? "column" : "row",
                                   shape->remainder_last ? "last" : "first"));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  memory order %c, %c, %c, fastest first; padding %d, %d, %d\n",
                                   "xyz"[order[0]], "xyz"[order[1]], "xyz"[order[2]], (int)padding[0], (int)padding[1],
                                   (int)padding[2]));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  halo width %d, %d, %d, %s; periodic %d, %d, %d\n", (int)width[0],
                                   (int)width[1], (int)width[2],
                                   shape->corners ? "with edges and corners" : "faces only", (int)shape->periodic[0],
                                   (int)shape->periodic[1], (int)shape->periodic[2]));
  PetscCall(ViewMatrixStencil(&pencil->settings, viewer));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  back ends: transposes %s, halos %s\n",
                                   move_backends[pencil->settings.backend].name,
                                   move_backends[pencil->settings.halo_backend].name));
  if (pencil->grid->obstacle)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  a back end between devices was ruled out, because %s\n",
                                     pencil->grid->obstacle));
  const OpenDevice *executor = pencil->grid->ops->device;
  if (executor) PetscCall(PetscViewerASCIIPrintf(viewer, "  executor %s (%s)\n", executor->name, executor->info.model));
  PetscCall(PetscViewerGetFormat(viewer, &format));
  for (PetscMPIInt rank = 0; format == PETSC_VIEWER_ASCII_INFO_DETAIL && rank < pencil->grid->size; rank++) {
    const Box box = PencilBox(shape, pencil->alignment, rank);

    PetscCall(PetscViewerASCIIPrintf(viewer, "  rank %d: start %d, %d, %d; count %d, %d, %d\n", rank, (int)box.start[0],
                                     (int)box.start[1], (int)box.start[2], (int)box.count[0], (int)box.count[1],
                                     (int)box.count[2]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*MC
  DMPENCIL - "pencil", a 3-D grid that is cut so that each rank holds whole lines along one axis

  Options Database Keys:
+ -dm_type pencil                   - makes `DMSetFromOptions()` give this type to a `DM` that has none; it must be
                                      among the program's starting options
. -dm_pencil_size x,y,z             - the numbers of points
. -dm_pencil_dof dof                - the number of unknowns at each point
. -dm_pencil_process_grid prow,pcol - the rows and columns of ranks; -1 leaves one free
. -dm_pencil_axis_contiguous x,y,z  - makes each alignment's own axis the fastest in memory
. -dm_pencil_padding x,y,z          - the unused points after each axis in memory
. -dm_pencil_halo_width x,y,z       - the ghost points on each side
. -dm_pencil_periodic x,y,z         - whether each axis is periodic
. -dm_pencil_backend name           - how transposes travel
. -dm_pencil_halo_backend name      - how halos travel
. -dm_pencil_autotune (true|false)  - times the process grids and back ends that are not fixed
- -nodeaware_executor name          - with a device's name, keeps the fields there

  Level: beginner

  Notes:
  The type serves spectral, ADI and compact-scheme codes. One `DM` has one alignment: its pencils are whole along x, y
  or z. `DMPencilGetAligned()` gives its siblings, the `DM`s of the other two alignments, and `DMPencilTranspose()`
  moves fields among them.

  The ranks form a grid of rows and columns. Of a pencil's two split axes, the lower is split over the rows and the
  higher over the columns. A rank's pencil may be empty; that rank still takes part in every collective call.

  Triples are in x, y, z order, and in an option one value stands for all three. The pages of the setters give the
  details and the remaining options.

  `DMGlobalToLocal()`, `DMLocalToGlobal()`, `DMLocalToLocal()`, `DMCreateMatrix()` and `DMCreateColoring()` work as on a
  `DMDA`, with the stencil of the halo or that of `DMPencilSetMatrixStencil()`. A `DM` with padding has no matrix.

  `DMCoarsen()`, `DMRefine()`, `DMCreateInterpolation()` and `DMCreateInjection()` serve `PCMG`. Coarsening takes an
  axis of n points to (n + 1) / 2, unless n is under 3. Between walls, an odd n counts vertices and an even n cells, and
  all levels keep that choice. Interpolation is linear.

  `VecView()` and `VecLoad()` use the natural order, so that a file does not depend on the ranks or the alignment. A
  file records the sizes and the unknowns at each point, and `VecLoad()` refuses a field of another shape.

.seealso: `DM`, `DMDA`, `VECPENCIL`, `DMPencilCreate()`, `DMPencilSetSizes()`, `DMPencilSetProcessGrid()`,
          `DMPencilSetDistribution()`, `DMPencilSetMemoryOrder()`, `DMPencilSetPadding()`, `DMPencilSetHalo()`,
          `DMPencilSetBackends()`, `DMPencilSetAutotune()`, `DMPencilTranspose()`, `DMPencilCreateFFT()`
M*/
static PetscErrorCode DMCreate_Pencil(DM dm)
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(PetscNew(&pencil));
  pencil->settings = (PencilSettings){.decomposition  = DecompositionDefault(),
                                      .ops            = &host_pencil_ops,
                                      .matrix_stencil = {PETSC_DECIDE, PETSC_DECIDE},
                                      .tuning = {.warmups = 2, .timings = 5, .weights = {1, 1, 1, 1}, .cutoff = 1.5}};
  dm->data         = pencil;
  PetscCall(SetMark(dm, DM_PENCIL_MARK, true));
  PetscCall(DMSetDimension(dm, 3));
  if (!strcmp(dm->vectype, VECSTANDARD)) PetscCall(DMSetVecType(dm, VECPENCIL));
  dm->ops->setfromoptions          = DMSetFromOptions_Pencil;
  dm->ops->setup                   = DMSetUp_Pencil;
  dm->ops->clone                   = DMClone_Pencil;
  dm->ops->view                    = DMView_Pencil;
  dm->ops->destroy                 = DMDestroy_Pencil;
  dm->ops->createglobalvector      = DMCreateGlobalVector_Pencil;
  dm->ops->createlocalvector       = DMCreateLocalVector_Pencil;
  dm->ops->creatematrix            = DMCreateMatrix_Pencil;
  dm->ops->getlocaltoglobalmapping = DMGetLocalToGlobalMapping_Pencil;
  dm->ops->createcoordinatedm      = DMCreateCoordinateDM_Pencil;
  dm->ops->getcoloring             = DMCreateColoring_Pencil;
  dm->ops->getlocalboundingbox     = DMGetLocalBoundingBox_Pencil;
  dm->ops->getneighbors            = DMGetNeighbors_Pencil;
  DMSetHaloOps_Pencil(dm);
  DMSetHierarchyOps_Pencil(dm);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeAwareRegisterPencil(void)
{
  PetscFunctionBegin;
  PetscCall(VecRegister(VECPENCIL, VecCreate_Pencil));
  PetscCall(DMRegister(DMPENCIL, DMCreate_Pencil));
  PetscCall(DMPencilWatchTypeOption());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilCreate - Creates a `DMPENCIL` that holds the X pencils of a 3-D grid

  Collective

  Input Parameters:
+ comm - the communicator
. size - the global number of points along x, y and z
. dof  - the number of unknowns at each point
. prow - the number of rows of ranks, or `PETSC_DECIDE`
- pcol - the number of columns of ranks, or `PETSC_DECIDE`

  Output Parameter:
. dm - the new `DM`

  Level: beginner

  Notes:
  Call any setters and `DMSetFromOptions()` next, and then `DMSetUp()`, which checks the values. `DMPENCIL` lists the
  options.

  This function calls `NodeAwareInitializePackage()`.

.seealso: `DMPENCIL`, `DMSetUp()`, `DMDestroy()`, `DMPencilGetAligned()`, `DMPencilSetHalo()`,
          `DMPencilCreateCompatible()`
@*/
PetscErrorCode DMPencilCreate(MPI_Comm comm, const PetscInt size[3], PetscInt dof, PetscInt prow, PetscInt pcol, DM *dm)
{
  PetscFunctionBegin;
  PetscCheck(size && dm, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The sizes and the output argument must not be NULL");
  PetscCall(NodeAwareInitializePackage());
  PetscCall(CheckCommunicator(comm));
  PetscCall(DMCreate(comm, dm));
  PetscCall(DMSetType(*dm, DMPENCIL));
  PetscCall(DMPencilSetSizes(*dm, size, dof));
  PetscCall(DMPencilSetProcessGrid(*dm, prow, pcol));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilCreateCompatible - Creates a `DMPENCIL` with the same pencils as another, and a different number of unknowns
  at each point

  Collective

  Input Parameters:
+ dm  - a `DMPENCIL` that is set up
- dof - the number of unknowns at each point of the new `DM`

  Output Parameter:
. compatible - the new `DM`, already set up

  Level: intermediate

  Note:
  The new `DM` has the alignment, process grid, memory order, padding, halo and back ends of `dm`, and is not tuned
  again. It has siblings of its own. Free it with `DMDestroy()`.

.seealso: `DMPENCIL`, `DMPencilCreate()`, `DMClone()`
@*/
PetscErrorCode DMPencilCreateCompatible(DM dm, PetscInt dof, DM *compatible)
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCheck(compatible, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  PencilSettings settings    = pencil->settings;
  settings.decomposition.dof = dof;
  settings.tuning.target     = TUNE_NOTHING;
  PetscCall(DMPencilCreateFromSettings(dm, &settings, pencil->alignment, compatible));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilGetAligned - Gets the sibling of a `DMPENCIL` whose pencils are whole along a given axis

  Not Collective while the `DM` that was set up exists; Collective afterwards

  Input Parameters:
+ dm        - a `DMPENCIL` that is set up, of any alignment
- direction - `DM_X`, `DM_Y` or `DM_Z`

  Output Parameter:
. sibling - the `DM` of that alignment, which may be `dm` itself

  Level: beginner

  Note:
  The reference is borrowed from the `DM` that was set up, so do not destroy it. A vector of the sibling keeps the
  sibling alive. A sibling that no longer exists is created again, and `dm` then owns it.

.seealso: `DMPENCIL`, `DMPencilGetAlignment()`, `DMPencilTranspose()`
@*/
PetscErrorCode DMPencilGetAligned(DM dm, DMDirection direction, DM *sibling)
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCheck(sibling, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  PetscCheck((unsigned)direction < 3, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMDirection",
             (int)direction);
  PetscCall(MakeSibling(dm, (int)direction));
  *sibling = pencil->siblings[direction];
  PetscFunctionReturn(PETSC_SUCCESS);
}
