/* Indexed access to the vectors of a pencil DM. */
#include "dm/pencilimpl.h"

typedef PetscErrorCode Access3d(Vec, PetscInt, PetscInt, PetscInt, PetscInt, PetscInt, PetscInt, PetscScalar ****);
typedef PetscErrorCode Access4d(Vec, PetscInt, PetscInt, PetscInt, PetscInt, PetscInt, PetscInt, PetscInt, PetscInt,
                                PetscScalar *****);

/* One of the two functions is NULL. A vector is ghosted if it has more entries than the pencil. */
static PetscErrorCode IndexArray(DM dm, Vec v, Access3d *points, Access4d *components, void *array)
{
  DM_Pencil *pencil;
  PetscInt   size;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(VecCheckUsable(v));
  PetscCheck(array, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The array's address must not be NULL");
  PetscCall(VecGetLocalSize(v, &size));
  const PetscInt dof     = pencil->settings.decomposition.dof;
  const bool     ghosted = size != pencil->grid->layouts[pencil->alignment].points * dof;
  PetscMPIInt    ranks;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)v), &ranks));
  PetscCall(DMPencilCheckVec(dm, v, ghosted || ranks < pencil->grid->size));

  const Layout   *layout = (ghosted ? pencil->grid->ghosted : pencil->grid->layouts) + pencil->alignment;
  const PetscInt *extent = layout->extent, *start = layout->box.start, fast = layout->order[0],
                 middle = layout->order[1], slow = layout->order[2];
  /* PETSc's tables of pointers do not allow an extent of 0 beside others. */
  const PetscInt planes = size ? extent[slow] : 0, rows = size ? extent[middle] : 0;
  if (points)
    PetscCall(points(v, planes, rows, extent[fast] * dof, start[slow], start[middle], start[fast] * dof, array));
  else PetscCall(components(v, planes, rows, extent[fast], dof, start[slow], start[middle], start[fast], 0, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@C
  DMPencilVecGetArray - Gives a global or local vector as `array[z][y][x]`, with global indices, as `DMDAVecGetArray()` does

  Logically Collective

  Note:
  The indices run from the slowest axis in memory to the fastest. With several unknowns a point, the elements are
  structs of that many scalars. `DMPencilVecGetArrayDOF()` gives them a fourth index instead. Each has a form that only
  reads, and each must be restored.
@*/
PetscErrorCode DMPencilVecGetArray(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, VecGetArray3d, NULL, array);
}

PetscErrorCode DMPencilVecRestoreArray(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, VecRestoreArray3d, NULL, array);
}

PetscErrorCode DMPencilVecGetArrayRead(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, VecGetArray3dRead, NULL, array);
}

PetscErrorCode DMPencilVecRestoreArrayRead(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, VecRestoreArray3dRead, NULL, array);
}

PetscErrorCode DMPencilVecGetArrayDOF(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, NULL, VecGetArray4d, array);
}

PetscErrorCode DMPencilVecRestoreArrayDOF(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, NULL, VecRestoreArray4d, array);
}

PetscErrorCode DMPencilVecGetArrayDOFRead(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, NULL, VecGetArray4dRead, array);
}

PetscErrorCode DMPencilVecRestoreArrayDOFRead(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, NULL, VecRestoreArray4dRead, array);
}
