/* Views one plane of a field, as the field of a pencil DM that is one point thick. */
#include "base/arguments.h"
#include "dm/pencilimpl.h"

typedef struct {
  PetscInt axis, index;
} Plane;

/* The part of an array that lies in the plane, with the plane moved to index 0. */
static Layout PlanePart(const Layout *layout, Plane plane)
{
  Box box = layout->box;

  box.count[plane.axis]      = BoxSpans(&box, (int)plane.axis, plane.index);
  box.start[plane.axis]      = plane.index;
  Layout part                = LayoutPart(layout, box);
  part.box.start[plane.axis] = 0;
  return part;
}

/* Its pencils run across the plane, so that all ranks get a share. */
static PetscErrorCode CreatePlaneDM(DM dm, Plane plane, DM *flat)
{
  PencilSettings settings = ((DM_Pencil *)dm->data)->settings;
  Decomposition *shape    = &settings.decomposition;

  shape->size[plane.axis]     = 1;
  shape->periodic[plane.axis] = false;
  CopyTriple(shape->distributed_size, NULL);
  CopyTriple(shape->halo_width, NULL);
  CopyTriple(shape->padding, NULL);
  settings.tuning.target = TUNE_NOTHING;
  return DMPencilCreateFromSettings(dm, &settings, (int)plane.axis, flat);
}

static PetscErrorCode CreateSlice(DM dm, Vec v, Plane plane, DM flat, Vec *slice)
{
  const DM_Pencil   *pencil = dm->data;
  PencilGrid        *grid   = ((DM_Pencil *)flat->data)->grid;
  const Layout      *layout;
  Layout            *parts;
  Move              *move;
  const PetscScalar *from;
  PetscScalar       *to;

  PetscFunctionBegin;
  PetscCall(DMPencilGetVecLayout(dm, v, &layout));
  PetscCall(PencilLayouts(&pencil->settings.decomposition, pencil->alignment, &parts));
  for (PetscMPIInt rank = 0; rank < grid->size; rank++)
    parts[rank] = LayoutOf(PlanePart(&parts[rank], plane).box, layout->order, NULL);
  PetscCall(PencilGridCreateMove(grid, &host_memory, (int)plane.axis, parts, true, &move));
  PetscCall(PetscFree(parts));
  const Layout part = PlanePart(layout, plane);
  PetscCall(DMCreateGlobalVector(flat, slice));
  PetscCall(VecGetArrayRead(v, &from));
  PetscCall(VecGetArray(*slice, &to));
  PetscCall(PencilGridMove(grid, move, (Field){&part, (PetscScalar *)from}, (Field){&move->to, to}));
  PetscCall(VecRestoreArray(*slice, &to));
  PetscCall(VecRestoreArrayRead(v, &from));
  PetscCall(MoveDestroy(&move));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SliceCoordinates(DM dm, Plane plane, DM flat)
{
  DM  from_dm, to_dm;
  Vec from, to;

  PetscFunctionBegin;
  PetscCall(DMGetCoordinates(dm, &from));
  if (!from) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMGetCoordinateDM(dm, &from_dm));
  PetscCall(DMGetCoordinateDM(flat, &to_dm));
  PetscCall(CreateSlice(from_dm, from, plane, to_dm, &to));
  PetscCall(DMSetCoordinates(flat, to));
  PetscCall(VecDestroy(&to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Local vectors may have a different name on each rank, but a file needs one. */
static PetscErrorCode NameSlice(Vec v, Vec slice)
{
  char        name[PETSC_MAX_PATH_LEN];
  const char *own;

  PetscFunctionBegin;
  PetscCall(PetscObjectGetName((PetscObject)v, &own));
  PetscCall(PetscStrncpy(name, own, sizeof(name)));
  PetscCallMPI(MPI_Bcast(name, sizeof(name), MPI_CHAR, 0, PetscObjectComm((PetscObject)slice)));
  PetscCall(PetscObjectSetName((PetscObject)slice, name));
  PetscCall(PetscObjectSetOptionsPrefix((PetscObject)slice, ((PetscObject)v)->prefix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintHeading(DM flat, Plane plane, PetscViewer viewer)
{
  const Decomposition *shape = &((DM_Pencil *)flat->data)->settings.decomposition;
  PetscViewerFormat    format;

  PetscFunctionBegin;
  PetscCall(PetscViewerGetFormat(viewer, &format));
  PetscCall(PetscViewerASCIIPrintf(viewer, "%c slice at %c = %d: %d x %d x %d points, dof %d\n",
                                   format == PETSC_VIEWER_ASCII_MATLAB ? '%' : '#', "xyz"[plane.axis], (int)plane.index,
                                   (int)shape->size[0], (int)shape->size[1], (int)shape->size[2], (int)shape->dof));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckPlane(const PencilGrid *grid, Plane plane)
{
  PetscFunctionBegin;
  PetscCall(CheckSameOnAllRanks(grid->comm, &plane, sizeof(plane), "The ranks asked for different planes"));
  PetscCheck(plane.axis >= 0 && plane.axis < 3, grid->comm, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMDirection",
             (int)plane.axis);
  const PetscInt size = grid->decomposition.size[plane.axis];
  PetscCheck(plane.index >= 0 && plane.index < size, grid->comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The plane %c = %" PetscInt_FMT " lies outside the grid, which has %" PetscInt_FMT
             " points along that axis",
             "xyz"[plane.axis], plane.index, size);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilViewSlice - Writes one plane of a field on a `DMPENCIL`

  Collective

  Input Parameters:
+ dm     - a `DMPENCIL` that is set up
. v      - a global or local vector of `dm`
. axis   - the axis across the plane: `DM_X`, `DM_Y` or `DM_Z`
. index  - the plane's global index along that axis
- viewer - a viewer with the ranks of `dm`, such as a binary, HDF5, ASCII or VTK one

  Level: intermediate

  Notes:
  The plane is written as `VecView()` writes the field of a grid that has one point along `axis`: in natural order, with
  its shape, and under the name of `v`. So `VecLoad()` reads it into a `DMPENCIL` of that size. To keep several planes
  in one HDF5 file, give each its own name, group or time step.

  ASCII output starts with a comment that gives the plane and its shape. VTK output has the plane's coordinates if `dm`
  has any. It goes through a `DMDA`, so the plane must be large enough to give each rank a part.

.seealso: `DMPENCIL`, `DMPencilAverage()`, `VecView()`, `VecLoad()`, `DMPencilCreateDMDA()`
@*/
PetscErrorCode DMPencilViewSlice(DM dm, Vec v, DMDirection axis, PetscInt index, PetscViewer viewer)
{
  const Plane   plane = {(PetscInt)axis, index};
  const Layout *layout;
  PetscMPIInt   likeness;
  PetscBool     is_ascii, is_vtk;
  DM            flat;
  Vec           slice;

  PetscFunctionBegin;
  PetscCall(DMPencilAgreeOnVec(dm, v));
  PetscCall(DMPencilGetVecLayout(dm, v, &layout));
  const PencilGrid *grid = ((DM_Pencil *)dm->data)->grid;
  PetscCall(CheckPlane(grid, plane));
  PetscCall(CheckClass(viewer, PETSC_VIEWER_CLASSID, "viewer"));
  PetscCallMPI(MPI_Comm_compare(grid->comm, PetscObjectComm((PetscObject)viewer), &likeness));
  PetscCheck(likeness == MPI_IDENT || likeness == MPI_CONGRUENT, grid->comm, PETSC_ERR_ARG_NOTSAMECOMM,
             "The viewer has other ranks than the pencil DM");
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERVTK, &is_vtk));

  PetscCall(CreatePlaneDM(dm, plane, &flat));
  PetscCall(CreateSlice(dm, v, plane, flat, &slice));
  PetscCall(NameSlice(v, slice));
  if (is_vtk) PetscCall(SliceCoordinates(dm, plane, flat));
  if (is_ascii) PetscCall(PrintHeading(flat, plane, viewer));
  const PetscErrorCode status = VecView_Pencil(slice, viewer);
  PetscCall(VecDestroy(&slice));
  PetscCall(DMDestroy(&flat));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
