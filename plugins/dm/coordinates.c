#include "dm/pencilimpl.h"

/*@
  DMPencilSetUniformCoordinates - Gives a `DMPENCIL` evenly spaced coordinates

  Collective

  Input Parameters:
+ dm    - a `DMPENCIL` that is set up
. lower - the coordinates of the first point
- upper - the upper ends of the x, y and z axes

  Level: beginner

  Notes:
  As on a `DMDA`, the last point lies at `upper`, or one step before it on a periodic axis. The bounds must be finite.

  Only `dm` gets coordinates, not its siblings.

.seealso: `DMPENCIL`, `DMGetCoordinates()`, `DMDASetUniformCoordinates()`
@*/
PetscErrorCode DMPencilSetUniformCoordinates(DM dm, const PetscReal lower[3], const PetscReal upper[3])
{
  DM_Pencil   *pencil;
  DM           coordinate_dm;
  Vec          coordinates;
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCheck(lower && upper, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The bounds must not be NULL");
  for (int axis = 0; axis < 3; axis++)
    PetscCheck(!PetscIsInfOrNanReal(upper[axis] - lower[axis]), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "The bounds along %c must be finite", "xyz"[axis]);
  const Decomposition *shape  = &pencil->settings.decomposition;
  const Layout        *layout = &pencil->grid->layouts[pencil->alignment];
  PetscCall(DMGetCoordinateDM(dm, &coordinate_dm));
  PetscCall(DMCreateGlobalVector(coordinate_dm, &coordinates));
  PetscCall(VecGetArray(coordinates, &values));
  for (int64_t place = 0; place < layout->points; place++) {
    PetscInt point[3];

    LayoutPoint(layout, place, point);
    for (int axis = 0; BoxHolds(&layout->box, point) && axis < 3; axis++)
      values[3 * place + axis] = lower[axis] + (upper[axis] - lower[axis]) * (PetscReal)point[axis] /
                                                   (PetscReal)PetscMax(1, shape->size[axis] - !shape->periodic[axis]);
  }
  PetscCall(VecRestoreArray(coordinates, &values));
  PetscCall(DMSetCoordinates(dm, coordinates));
  PetscCall(VecDestroy(&coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMGetLocalBoundingBox_Pencil(DM dm, PetscReal lower[], PetscReal upper[] BOUNDING_BOX_INDICES)
{
  DM_Pencil         *pencil;
  Vec                coordinates;
  const PetscScalar *values   = NULL;
  PetscReal          least[3] = {PETSC_MAX_REAL, PETSC_MAX_REAL, PETSC_MAX_REAL},
            most[3]           = {PETSC_MIN_REAL, PETSC_MIN_REAL, PETSC_MIN_REAL};

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  const Layout *layout = &pencil->grid->layouts[pencil->alignment];
  PetscCall(DMGetCoordinates(dm, &coordinates));
  if (coordinates) PetscCall(VecGetArrayRead(coordinates, &values));
  for (int64_t place = 0; place < layout->points; place++) {
    PetscInt point[3];

    LayoutPoint(layout, place, point);
    for (int axis = 0; BoxHolds(&layout->box, point) && axis < 3; axis++) {
      const PetscReal value = values ? PetscRealPart(values[3 * place + axis]) : (PetscReal)point[axis];

      least[axis] = PetscMin(least[axis], value);
      most[axis]  = PetscMax(most[axis], value);
    }
  }
  if (coordinates) PetscCall(VecRestoreArrayRead(coordinates, &values));
  if (lower) PetscCall(PetscArraycpy(lower, least, 3));
  if (upper) PetscCall(PetscArraycpy(upper, most, 3));
  PetscFunctionReturn(PETSC_SUCCESS);
}
