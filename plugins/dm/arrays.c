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
  DMPencilVecGetArray - Gets this rank's part of a `DMPENCIL` vector as an array that takes global grid indices

  Logically Collective

  Input Parameters:
+ dm - the `DMPENCIL`, set up
- v  - a global or local vector of `dm`

  Output Parameter:
. array - the array; pass the address of a `PetscScalar ***`

  Level: beginner

  Notes:
  The indices run from the slowest axis in memory to the fastest, which by default is `array[z][y][x]`. Their ranges are
  those of `DMPencilGetCorners()` for a global vector, and of `DMPencilGetGhostCorners()` for a local one.
.vb
  PetscScalar ***u;

  PetscCall(DMPencilGetCorners(dm, start, count));
  PetscCall(DMPencilVecGetArray(dm, v, &u));
  for (PetscInt k = start[2]; k < start[2] + count[2]; k++)
    for (PetscInt j = start[1]; j < start[1] + count[1]; j++)
      for (PetscInt i = start[0]; i < start[0] + count[0]; i++) u[k][j][i] = i + j + k;
  PetscCall(DMPencilVecRestoreArray(dm, v, &u));
.ve

  With several unknowns at a point, declare the elements as a struct of that many `PetscScalar`, or use
  `DMPencilVecGetArrayDOF()`.

.seealso: `DMPENCIL`, `DMPencilVecRestoreArray()`, `DMPencilVecGetArrayRead()`, `DMPencilVecGetArrayDOF()`,
          `DMPencilSetMemoryOrder()`, `DMDAVecGetArray()`
@*/
PetscErrorCode DMPencilVecGetArray(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, VecGetArray3d, NULL, array);
}

/*@C
  DMPencilVecRestoreArray - Gives back the array from `DMPencilVecGetArray()`

  Logically Collective

  Input Parameters:
+ dm    - the `DMPENCIL`
. v     - the vector
- array - the address of the array, which must not be used afterwards

  Level: beginner

.seealso: `DMPENCIL`, `DMPencilVecGetArray()`
@*/
PetscErrorCode DMPencilVecRestoreArray(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, VecRestoreArray3d, NULL, array);
}

/*@C
  DMPencilVecGetArrayRead - Gets this rank's part of a `DMPENCIL` vector, for reading only, with global grid indices

  Not Collective

  Input Parameters:
+ dm - the `DMPENCIL`, set up
- v  - a global or local vector of `dm`

  Output Parameter:
. array - the array; pass the address of a `const PetscScalar ***`

  Level: beginner

  Note:
  The indices are those of `DMPencilVecGetArray()`. Call `DMPencilVecRestoreArrayRead()` afterwards.

.seealso: `DMPENCIL`, `DMPencilVecRestoreArrayRead()`, `DMPencilVecGetArray()`, `DMPencilVecGetArrayDOFRead()`,
          `DMDAVecGetArrayRead()`
@*/
PetscErrorCode DMPencilVecGetArrayRead(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, VecGetArray3dRead, NULL, array);
}

/*@C
  DMPencilVecRestoreArrayRead - Gives back the array from `DMPencilVecGetArrayRead()`

  Not Collective

  Input Parameters:
+ dm    - the `DMPENCIL`
. v     - the vector
- array - the address of the array, which must not be used afterwards

  Level: beginner

.seealso: `DMPENCIL`, `DMPencilVecGetArrayRead()`
@*/
PetscErrorCode DMPencilVecRestoreArrayRead(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, VecRestoreArray3dRead, NULL, array);
}

/*@C
  DMPencilVecGetArrayDOF - Gets this rank's part of a `DMPENCIL` vector as an array with a fourth index for the unknown

  Logically Collective

  Input Parameters:
+ dm - the `DMPENCIL`, set up
- v  - a global or local vector of `dm`

  Output Parameter:
. array - the array; pass the address of a `PetscScalar ****`

  Level: intermediate

  Note:
  The first three indices are those of `DMPencilVecGetArray()`, and the last counts the unknowns of a point from 0. By
  default that is `array[z][y][x][c]`. Call `DMPencilVecRestoreArrayDOF()` afterwards.

.seealso: `DMPENCIL`, `DMPencilVecRestoreArrayDOF()`, `DMPencilVecGetArrayDOFRead()`, `DMPencilVecGetArray()`,
          `DMDAVecGetArrayDOF()`
@*/
PetscErrorCode DMPencilVecGetArrayDOF(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, NULL, VecGetArray4d, array);
}

/*@C
  DMPencilVecRestoreArrayDOF - Gives back the array from `DMPencilVecGetArrayDOF()`

  Logically Collective

  Input Parameters:
+ dm    - the `DMPENCIL`
. v     - the vector
- array - the address of the array, which must not be used afterwards

  Level: intermediate

.seealso: `DMPENCIL`, `DMPencilVecGetArrayDOF()`
@*/
PetscErrorCode DMPencilVecRestoreArrayDOF(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, NULL, VecRestoreArray4d, array);
}

/*@C
  DMPencilVecGetArrayDOFRead - Gets this rank's part of a `DMPENCIL` vector, for reading only, with a fourth index

  Not Collective

  Input Parameters:
+ dm - the `DMPENCIL`, set up
- v  - a global or local vector of `dm`

  Output Parameter:
. array - the array; pass the address of a `const PetscScalar ****`

  Level: intermediate

  Note:
  The indices are those of `DMPencilVecGetArrayDOF()`. Call `DMPencilVecRestoreArrayDOFRead()` afterwards.

.seealso: `DMPENCIL`, `DMPencilVecRestoreArrayDOFRead()`, `DMPencilVecGetArrayDOF()`, `DMPencilVecGetArrayRead()`,
          `DMDAVecGetArrayDOFRead()`
@*/
PetscErrorCode DMPencilVecGetArrayDOFRead(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, NULL, VecGetArray4dRead, array);
}

/*@C
  DMPencilVecRestoreArrayDOFRead - Gives back the array from `DMPencilVecGetArrayDOFRead()`

  Not Collective

  Input Parameters:
+ dm    - the `DMPENCIL`
. v     - the vector
- array - the address of the array, which must not be used afterwards

  Level: intermediate

.seealso: `DMPENCIL`, `DMPencilVecGetArrayDOFRead()`
@*/
PetscErrorCode DMPencilVecRestoreArrayDOFRead(DM dm, Vec v, void *array)
{
  return IndexArray(dm, v, NULL, VecRestoreArray4dRead, array);
}
