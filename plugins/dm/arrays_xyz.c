/* Access to the vectors of a pencil DM by x, y and z, whatever their memory order. */
#include "dm/pencilimpl.h"

/* Checks the arguments, and fills in all but the values. */
static PetscErrorCode Describe(DM dm, Vec v, DMPencilArray *array)
{
  const Layout *layout;

  PetscFunctionBegin;
  PetscCall(DMPencilGetVecLayout(dm, v, &layout));
  PetscCheck(array, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The array's address must not be NULL");
  const PetscInt dof = ((DM_Pencil *)dm->data)->settings.decomposition.dof;
  array->offset      = (ptrdiff_t)(LayoutOffset(layout, (PetscInt[]){0, 0, 0}) * dof);
  for (int axis = 0; axis < 3; axis++) array->stride[axis] = (ptrdiff_t)(layout->stride[axis] * dof);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@C
  DMPencilVecGetArrayXYZ - Gets this rank's part of a `DMPENCIL` vector, indexed by x, y and z in any memory order

  Logically Collective

  Input Parameters:
+ dm - the `DMPENCIL`, set up
- v  - a global or local vector of `dm`

  Output Parameter:
. array - the array, for `DMPencilAt()` and `DMPencilAtDOF()`

  Level: beginner

  Notes:
  The indices are global. Their ranges are those of `DMPencilGetCorners()` for a global vector, and of
  `DMPencilGetGhostCorners()` for a local one.
.vb
  DMPencilArray u;

  PetscCall(DMPencilGetCorners(dm, start, count));
  PetscCall(DMPencilVecGetArrayXYZ(dm, v, &u));
  for (PetscInt k = start[2]; k < start[2] + count[2]; k++)
    for (PetscInt j = start[1]; j < start[1] + count[1]; j++)
      for (PetscInt i = start[0]; i < start[0] + count[0]; i++) DMPencilAt(u, i, j, k) = i + j + k;
  PetscCall(DMPencilVecRestoreArrayXYZ(dm, v, &u));
.ve

  Such a loop is right under every memory order and padding. It is fastest when its inner index is the first axis of
  `DMPencilGetMemoryOrder()`.

.seealso: `DMPENCIL`, `DMPencilArray`, `DMPencilVecRestoreArrayXYZ()`, `DMPencilVecGetArrayXYZRead()`,
          `DMPencilVecGetArray()`
@*/
PetscErrorCode DMPencilVecGetArrayXYZ(DM dm, Vec v, DMPencilArray *array)
{
  PetscFunctionBegin;
  PetscCall(Describe(dm, v, array));
  PetscCall(VecGetArray(v, &array->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@C
  DMPencilVecRestoreArrayXYZ - Gives back the array from `DMPencilVecGetArrayXYZ()`

  Logically Collective

  Input Parameters:
+ dm    - the `DMPENCIL`
. v     - the vector
- array - the address of the array, which must not be used afterwards

  Level: beginner

.seealso: `DMPENCIL`, `DMPencilArray`, `DMPencilVecGetArrayXYZ()`
@*/
PetscErrorCode DMPencilVecRestoreArrayXYZ(DM dm, Vec v, DMPencilArray *array)
{
  PetscFunctionBegin;
  PetscCall(Describe(dm, v, array));
  PetscCall(VecRestoreArray(v, &array->values));
  *array = (DMPencilArray){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@C
  DMPencilVecGetArrayXYZRead - Gets this rank's part of a `DMPENCIL` vector, for reading only, indexed by x, y and z

  Not Collective

  Input Parameters:
+ dm - the `DMPENCIL`, set up
- v  - a global or local vector of `dm`

  Output Parameter:
. array - the array, for `DMPencilAt()` and `DMPencilAtDOF()`

  Level: beginner

  Note:
  The indices are those of `DMPencilVecGetArrayXYZ()`. Do not assign to the entries, although the compiler allows it.
  Call `DMPencilVecRestoreArrayXYZRead()` afterwards.

.seealso: `DMPENCIL`, `DMPencilArray`, `DMPencilVecRestoreArrayXYZRead()`, `DMPencilVecGetArrayXYZ()`
@*/
PetscErrorCode DMPencilVecGetArrayXYZRead(DM dm, Vec v, DMPencilArray *array)
{
  PetscFunctionBegin;
  PetscCall(Describe(dm, v, array));
  PetscCall(VecGetArrayRead(v, (const PetscScalar **)&array->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@C
  DMPencilVecRestoreArrayXYZRead - Gives back the array from `DMPencilVecGetArrayXYZRead()`

  Not Collective

  Input Parameters:
+ dm    - the `DMPENCIL`
. v     - the vector
- array - the address of the array, which must not be used afterwards

  Level: beginner

.seealso: `DMPENCIL`, `DMPencilArray`, `DMPencilVecGetArrayXYZRead()`
@*/
PetscErrorCode DMPencilVecRestoreArrayXYZRead(DM dm, Vec v, DMPencilArray *array)
{
  PetscFunctionBegin;
  PetscCall(Describe(dm, v, array));
  PetscCall(VecRestoreArrayRead(v, (const PetscScalar **)&array->values));
  *array = (DMPencilArray){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
