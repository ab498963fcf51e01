/* Moves fields to and from a DMDA. */
#include "dm/pencilimpl.h"

/* A DMDA composes nothing of its own, but a subtype keeps its parent's halo or its parent's destructor. */
PetscErrorCode DMIsDA(DM dm, PetscBool *is_da)
{
  DM plain;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)dm, DMDA, is_da));
  if (*is_da || !dm) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMDACreate(PETSC_COMM_SELF, &plain));
  *is_da = (PetscBool)(dm->ops->globaltolocalbegin == plain->ops->globaltolocalbegin ||
                       dm->ops->destroy == plain->ops->destroy);
  PetscCall(DMDestroy(&plain));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckDMDA(const PencilGrid *grid, DM da)
{
  const Decomposition *shape = &grid->decomposition;
  PetscInt             size[3], dof;
  PetscMPIInt          likeness;
  PetscBool            is_da;

  PetscFunctionBegin;
  PetscCall(DMIsDA(da, &is_da));
  PetscCheck(is_da, grid->comm, PETSC_ERR_ARG_WRONG, "The vector does not come from a DMDA");
  PetscCallMPI(MPI_Comm_compare(grid->comm, PetscObjectComm((PetscObject)da), &likeness));
  PetscCheck(likeness == MPI_IDENT || likeness == MPI_CONGRUENT, grid->comm, PETSC_ERR_ARG_NOTSAMECOMM,
             "The DMDA has other ranks than the pencil DM");
  PetscCall(DMDAGetInfo(da, NULL, &size[0], &size[1], &size[2], NULL, NULL, NULL, &dof, NULL, NULL, NULL, NULL, NULL));
  PetscCheck(!memcmp(size, shape->size, sizeof(size)) && dof == shape->dof, grid->comm, PETSC_ERR_ARG_SIZ,
             "The DMDA has %d x %d x %d points of %d unknowns, but the pencil DM has %d x %d x %d of %d", (int)size[0],
             (int)size[1], (int)size[2], (int)dof, (int)shape->size[0], (int)shape->size[1], (int)shape->size[2],
             (int)shape->dof);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The move is kept until another DMDA comes. */
static PetscErrorCode GetMove(PencilGrid *grid, int alignment, DM da, bool to_pencils, Move **move)
{
  DMDAMoves *kept = &grid->dmda_moves[alignment];
  Layout    *layouts;
  Box        box;

  PetscFunctionBegin;
  PetscCall(CheckDMDA(grid, da));
  for (int i = 0; kept->id != ((PetscObject)da)->id && i < 2; i++) PetscCall(MoveDestroy(&kept->moves[i]));
  kept->id = ((PetscObject)da)->id;
  if (!kept->moves[to_pencils]) {
    PetscCall(
        DMDAGetCorners(da, &box.start[0], &box.start[1], &box.start[2], &box.count[0], &box.count[1], &box.count[2]));
    const Layout mine = LayoutOf(box, natural_order, NULL);
    PetscCall(PetscMalloc1(grid->size, &layouts));
    PetscCallMPI(MPI_Allgather(&mine, sizeof(Layout), MPI_BYTE, layouts, sizeof(Layout), MPI_BYTE, grid->comm));
    PetscCall(PencilGridCreateMove(grid, &host_memory, alignment, layouts, to_pencils, &kept->moves[to_pencils]));
    PetscCall(PetscFree(layouts));
  }
  *move = kept->moves[to_pencils];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyField(DM dm, Vec field, Vec other, bool to_pencils)
{
  Move         *move = NULL;
  DM            da;
  PetscInt      size;
  PetscMPIInt   ranks;
  int           alignment;
  const Layout *layout;

  PetscFunctionBegin;
  PetscCall(DMPencilGetVecAlignment(dm, field, &alignment, &layout));
  PetscCall(VecCheckUsable(other));
  PencilGrid *grid = ((DM_Pencil *)dm->data)->grid;
  PetscCheck(layout == &grid->layouts[alignment], grid->comm, PETSC_ERR_ARG_WRONG,
             "Expected a global vector of the DM");
  PetscCall(VecGetDM(other, &da));
  PetscCall(GetMove(grid, alignment, da, to_pencils, &move));
  PetscCall(VecGetLocalSize(other, &size));
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)other), &ranks));
  const bool fits = ranks == grid->size && size == (to_pencils ? &move->from : &move->to)->points * move->dof;
  PetscCall(NodeAwareCheckAll(grid->comm, fits, PETSC_ERR_ARG_WRONG, "Expected a global vector of the DMDA"));
  PetscCall(PencilGridMoveVector(grid, move, to_pencils ? other : field, to_pencils ? field : other));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilCopyToDMDA - Copies a field from a `DMPENCIL` to a `DMDA`

  Collective

  Input Parameters:
+ dm   - a `DMPENCIL` that is set up, of any alignment
- from - a global vector of `dm` or of a sibling

  Output Parameter:
. to - a global vector of the `DMDA`

  Level: intermediate

  Note:
  The `DMDA` must have the sizes, the unknowns at each point and the ranks of `dm`, and may be cut in any way. The plan
  is kept until this alignment meets another `DMDA`. The copy runs on the host.

.seealso: `DMPENCIL`, `DMDA`, `DMPencilCopyFromDMDA()`, `DMPencilCreateDMDA()`
@*/
PetscErrorCode DMPencilCopyToDMDA(DM dm, Vec from, Vec to)
{
  return CopyField(dm, from, to, false);
}

/*@
  DMPencilCopyFromDMDA - Copies a field from a `DMDA` to a `DMPENCIL`

  Collective

  Input Parameters:
+ dm   - a `DMPENCIL` that is set up, of any alignment
- from - a global vector of the `DMDA`

  Output Parameter:
. to - a global vector of `dm` or of a sibling

  Level: intermediate

  Note:
  The `DMDA` must have the sizes, the unknowns at each point and the ranks of `dm`, and may be cut in any way. The plan
  is kept until this alignment meets another `DMDA`. The copy runs on the host.

.seealso: `DMPENCIL`, `DMDA`, `DMPencilCopyToDMDA()`, `DMPencilCreateDMDA()`
@*/
PetscErrorCode DMPencilCopyFromDMDA(DM dm, Vec from, Vec to)
{
  return CopyField(dm, to, from, true);
}

static PetscErrorCode CopyCoordinates(DM dm, DM da)
{
  DM  from_dm, to_dm;
  Vec from, to;

  PetscFunctionBegin;
  PetscCall(DMGetCoordinates(dm, &from));
  if (!from) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecGetDM(from, &from_dm));
  PetscCall(DMGetCoordinateDM(da, &to_dm));
  PetscCall(DMCreateGlobalVector(to_dm, &to));
  PetscCall(DMPencilCopyToDMDA(from_dm, from, to));
  PetscCall(DMSetCoordinates(da, to));
  PetscCall(VecDestroy(&to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The DMDA's own choice fails on some grids that have room. This takes the one with the least surface that fits. */
static bool ChooseDMDAGrid(const PetscInt size[3], PetscMPIInt ranks, PetscInt grid[3])
{
  double best = 0;

  for (PetscInt x = 1; x <= PetscMin(ranks, size[0]); x++) {
    for (PetscInt y = 1; ranks % x == 0 && y <= PetscMin(ranks / x, size[1]); y++) {
      const PetscInt z       = ranks / x / y;
      const double   surface = (double)x / (double)size[0] + (double)y / (double)size[1] + (double)z / (double)size[2];

      if (x * y * z != ranks || z > size[2] || (best > 0 && surface >= best)) continue;
      best = surface;
      memcpy(grid, (PetscInt[]){x, y, z}, 3 * sizeof(PetscInt));
    }
  }
  return best > 0;
}

/*@
  DMPencilCreateDMDA - Creates a `DMDA` over the grid of a `DMPENCIL`

  Collective

  Input Parameter:
. dm - a `DMPENCIL` that is set up

  Output Parameter:
. da - the new `DMDA`, already set up

  Level: intermediate

  Notes:
  The `DMDA` has the sizes, the unknowns at each point, the periodicity and any coordinates of `dm`. Its stencil width
  is 0, and its boxes are not the pencils. Free it with `DMDestroy()`.

  A `DMDA` allows no empty rank, so a grid that cannot give each rank a box is an error.

.seealso: `DMPENCIL`, `DMDA`, `DMPencilCopyToDMDA()`, `DMPencilCopyFromDMDA()`
@*/
PetscErrorCode DMPencilCreateDMDA(DM dm, DM *da)
{
  DM_Pencil     *pencil;
  DMBoundaryType sides[3];
  PetscInt       grid[3] = {0};

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCheck(da, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  const Decomposition *shape = &pencil->settings.decomposition;
  PetscCheck(ChooseDMDAGrid(shape->size, pencil->grid->size, grid), PetscObjectComm((PetscObject)dm), PETSC_ERR_SUP,
             "A DMDA cannot give each of %d ranks a part of this grid", pencil->grid->size);
  for (int axis = 0; axis < 3; axis++) sides[axis] = shape->periodic[axis] ? DM_BOUNDARY_PERIODIC : DM_BOUNDARY_NONE;
  PetscCall(DMDACreate3d(PetscObjectComm((PetscObject)dm), sides[0], sides[1], sides[2], DMDA_STENCIL_STAR,
                         shape->size[0], shape->size[1], shape->size[2], grid[0], grid[1], grid[2], shape->dof, 0, NULL,
                         NULL, NULL, da));
  PetscCall(DMSetUp(*da));
  PetscCall(CopyCoordinates(dm, *da));
  PetscFunctionReturn(PETSC_SUCCESS);
}
