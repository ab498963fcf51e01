/* Colours for a Jacobian by differences: points of one colour lie more than two halo widths apart along some axis. */
#include "dm/pencilimpl.h"

/* The points up to here repeat their colours. On a periodic axis the rest would meet the first, and get their own. */
static PetscInt RepeatingLength(const Decomposition *shape, int axis)
{
  return shape->size[axis] - (shape->periodic[axis] ? shape->size[axis] % (2 * shape->halo_width[axis] + 1) : 0);
}

static PetscInt AxisColor(const Decomposition *shape, int axis, PetscInt place)
{
  const PetscInt period = 2 * shape->halo_width[axis] + 1, length = RepeatingLength(shape, axis);

  return place < length ? place % period : PetscMin(period, length) + place - length;
}

static PetscInt AxisColorCount(const Decomposition *shape, int axis)
{
  const PetscInt length = RepeatingLength(shape, axis);

  return PetscMin(2 * shape->halo_width[axis] + 1, length) + shape->size[axis] - length;
}

PetscErrorCode DMCreateColoring_Pencil(DM dm, ISColoringType type, ISColoring *coloring)
{
  const MPI_Comm   comm = PetscObjectComm((PetscObject)dm);
  DM_Pencil       *pencil;
  ISColoringValue *colors;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  const Decomposition *shape     = &pencil->settings.decomposition;
  const Layout        *layout    = &pencil->grid->layouts[pencil->alignment];
  const PetscInt       counts[3] = {AxisColorCount(shape, 0), AxisColorCount(shape, 1), AxisColorCount(shape, 2)},
                 dof = shape->dof, total = counts[0] * counts[1] * counts[2] * dof;
  PetscCheck(type == IS_COLORING_GLOBAL && !HasPadding(shape), comm, PETSC_ERR_SUP,
             "A pencil DM has only a global colouring, and none with padding");
  PetscCheck(total <= IS_COLORING_MAX, comm, PETSC_ERR_SUP,
             "The halo needs %" PetscInt_FMT " colours, more than PETSc allows", total);
  PetscCall(PetscMalloc1(layout->points * dof, &colors));
  for (int64_t place = 0; place < layout->points; place++) {
    PetscInt point[3], color = 0;

    LayoutPoint(layout, place, point);
    for (int axis = 0; axis < 3; axis++) color = color * counts[axis] + AxisColor(shape, axis, point[axis]);
    for (PetscInt component = 0; component < dof; component++)
      colors[place * dof + component] = (ISColoringValue)(color * dof + component);
  }
  PetscCall(ISColoringCreate(comm, total, (PetscInt)layout->points * dof, colors, PETSC_OWN_POINTER, coloring));
  PetscFunctionReturn(PETSC_SUCCESS);
}
