/* Where a rank's pencil lies: in the grid, in memory and among the ranks. A getter skips any output that is NULL. */
#include "dm/pencilimpl.h"

/*@
  DMPencilGetAlignment - Gets the axis along which the pencils of a `DMPENCIL` hold whole lines

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`

  Output Parameter:
. alignment - `DM_X`, `DM_Y` or `DM_Z`

  Level: beginner

  Note:
  A new `DMPENCIL` has X pencils. `DMPencilGetAligned()` gives the other two.

.seealso: `DMPENCIL`, `DMPencilGetAligned()`, `DMPencilGetCorners()`
@*/
PetscErrorCode DMPencilGetAlignment(DM dm, DMDirection *alignment)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetData(dm, &pencil));
  Give(alignment, (DMDirection)pencil->alignment);
  return PETSC_SUCCESS;
}

/*@
  DMPencilGetCorners - Gets the box of grid points that this rank owns

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`, set up

  Output Parameters:
+ start - the global x, y and z indices of its first point, or pass `NULL`
- count - its number of points along x, y and z, without padding, or pass `NULL`

  Level: beginner

  Note:
  The triples are in x, y, z order whatever the memory order. A rank's pencil may be empty, and then a count is 0.

.seealso: `DMPENCIL`, `DMPencilGetGhostCorners()`, `DMPencilGetStrides()`, `DMPencilVecGetArray()`, `DMDAGetCorners()`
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
  DMPencilGetGhostCorners - Gets the box of grid points that a local vector holds on this rank: its pencil and the halo

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`, set up

  Output Parameters:
+ start - the global x, y and z indices of its first point, or pass `NULL`
- count - its number of points along x, y and z, without padding, or pass `NULL`

  Level: beginner

  Note:
  At a periodic or ghosted boundary the box reaches outside the grid, so a start may be negative. At any other it stops.
  An empty pencil has no halo.

.seealso: `DMPENCIL`, `DMPencilGetCorners()`, `DMPencilSetHalo()`, `DMPencilGetStrides()`, `DMDAGetGhostCorners()`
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
  DMPencilGetStrides - Gets the distance in memory from a grid point to the next along each axis

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`, set up

  Output Parameters:
+ global - the distances along x, y and z in a global vector, counted in `PetscScalar`, or pass `NULL`
- local  - the same in a local vector, or pass `NULL`

  Level: intermediate

  Notes:
  The strides allow for the memory order, the padding and the unknowns of a point. With `start` from
  `DMPencilGetCorners()`, this is unknown `c` of point (i, j, k) in the array that `VecGetArray()` gives for a global
  vector. For a local vector, use `local` and `DMPencilGetGhostCorners()`.
.vb
  array[(i - start[0]) * global[0] + (j - start[1]) * global[1] + (k - start[2]) * global[2] + c]
.ve

.seealso: `DMPENCIL`, `DMPencilGetCorners()`, `DMPencilSetMemoryOrder()`, `DMPencilSetPadding()`,
          `DMPencilVecGetArray()`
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

/* The owner of the points one step of -1, 0 or 1 beyond this rank's pencil along each axis. */
static PetscMPIInt FindNeighbor(const DM_Pencil *pencil, const int step[3], PetscMPIInt none)
{
  const Decomposition *shape = &pencil->settings.decomposition;
  const Box            box   = pencil->grid->layouts[pencil->alignment].box;
  PetscInt             point[3];

  if (!BoxPoints(box)) return none;
  for (int axis = 0; axis < 3; axis++) {
    const PetscInt size = shape->size[axis], place = box.start[axis] + (step[axis] > 0 ? box.count[axis] : step[axis]);

    point[axis] = place < 0 ? size - 1 : place == size ? 0 : place;
    if (point[axis] != place && !shape->periodic[axis]) return none;
  }
  return PencilOwner(shape, pencil->alignment, point);
}

/*@
  DMPencilGetNeighbors - Gets the ranks that own the points just beyond this rank's pencil along each axis

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`, set up

  Output Parameters:
+ lower - the ranks before the pencil along x, y and z, or pass `NULL`
- upper - the ranks after it, or pass `NULL`

  Level: intermediate

  Notes:
  A periodic axis wraps around, so a rank may be its own neighbour. There is `MPI_PROC_NULL` at any other boundary, and
  on all sides of an empty pencil. A rank with an empty pencil is nobody's neighbour.

  `DMGetNeighbors()` also gives the ranks across edges and corners. As for a `DMDA`, it has 27 entries with x fastest,
  this rank in the middle, and a negative number where there is no neighbour.

.seealso: `DMPENCIL`, `DMPencilGetCorners()`, `DMPencilSetHalo()`, `DMGetNeighbors()`
@*/
PetscErrorCode DMPencilGetNeighbors(DM dm, PetscMPIInt lower[3], PetscMPIInt upper[3])
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  for (int axis = 0; axis < 3; axis++) {
    int down[3] = {0}, up[3] = {0};

    down[axis] = -1;
    up[axis]   = 1;
    if (lower) lower[axis] = FindNeighbor(pencil, down, MPI_PROC_NULL);
    if (upper) upper[axis] = FindNeighbor(pencil, up, MPI_PROC_NULL);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMGetNeighbors_Pencil(DM dm, PetscInt *count, const PetscMPIInt *ranks[])
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  for (int i = 0; i < NEIGHBORS; i++)
    pencil->neighbors[i] = FindNeighbor(pencil, (int[]){i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}, -1);
  pencil->neighbors[NEIGHBORS / 2] = pencil->grid->rank;
  Give(count, NEIGHBORS);
  Give(ranks, pencil->neighbors);
  PetscFunctionReturn(PETSC_SUCCESS);
}
