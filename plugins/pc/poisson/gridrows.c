/* Reads one row of a matrix on a grid as a star. */
#include <petsc/private/matimpl.h>

#include "pc/poisson/gridoperator.h"

/* Any entry. One beyond the star counts along each axis by its square distance, which keeps a Laplacian's strength. */
static PetscErrorCode AddFarEntry(const GridOperator *grid, Mat A, const PetscInt point[3], PetscInt column,
                                  PetscReal value, RowReading *row)
{
  PetscInt    other[3], distance = 0;
  PetscMPIInt owner;

  PetscFunctionBegin;
  PetscCall(PetscLayoutFindOwner(A->cmap, column, &owner));
  LayoutPoint(&grid->layouts[owner], (column - A->rmap->range[owner]) / grid->dof, other);
  for (int axis = 0; axis < 3; axis++) {
    const PetscInt size = grid->size[axis];
    PetscInt       step = other[axis] - point[axis];

    if (grid->periodic[axis] && 2 * PetscAbsInt(step) > size) step += step > 0 ? -size : size;
    const PetscReal share = value * (PetscReal)step * (PetscReal)step;
    /* Half way round, both neighbours are the same point. */
    const PetscReal upper = grid->periodic[axis] && 2 * PetscAbsInt(step) == size ? 0.5 : step > 0;
    row->star.sides[axis][0] += share * (1 - upper);
    row->star.sides[axis][1] += share * upper;
    row->star.diagonal -= share;
    distance += PetscAbsInt(step);
  }
  row->star.diagonal += value;
  row->is_seven_point &= distance == 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool AddNearEntry(const Layout *layout, PetscInt dof, const PetscInt point[3], PetscInt shift, PetscReal value,
                         Star *star)
{
  for (int axis = 0; axis < 3; axis++) {
    if (PetscAbsInt(shift) != layout->stride[axis] * dof ||
        !BoxSpans(&layout->box, axis, point[axis] + (shift > 0 ? 1 : -1)))
      continue;
    star->sides[axis][shift > 0] += value;
    return true;
  }
  return false;
}

PetscErrorCode GridReadRow(const GridOperator *grid, Mat A, PetscInt unknown, const PetscInt point[3], RowReading *row)
{
  const Layout  *layout = &grid->layouts[grid->rank];
  const Box     *active = &grid->unknowns[unknown].active;
  const PetscInt number = A->rmap->rstart + (PetscInt)LayoutOffset(layout, point) * grid->dof + unknown;
  const bool     tiny   = (grid->periodic[0] && grid->size[0] == 2) || (grid->periodic[1] && grid->size[1] == 2) ||
                    (grid->periodic[2] && grid->size[2] == 2);
  const PetscInt    *columns;
  const PetscScalar *values;
  PetscInt           count;

  PetscFunctionBegin;
  *row = (RowReading){.is_seven_point = true};
  PetscCall(MatGetRow(A, number, &count, &columns, &values));
  for (PetscInt i = 0; i < count; i++) {
    const PetscReal value = PetscRealPart(values[i]);

    if (values[i] == 0) continue;
    row->is_seven_point &= PetscImaginaryPart(values[i]) == 0;
    row->has_couplings |= columns[i] != number;
    if (columns[i] == number) {
      row->diagonal = values[i];
      row->star.diagonal += value;
    } else if (grid->dof > 1 && columns[i] % grid->dof != unknown) row->is_seven_point = false;
    else if (tiny || !AddNearEntry(layout, grid->dof, point, columns[i] - number, value, &row->star))
      PetscCall(AddFarEntry(grid, A, point, columns[i], value, row));
  }
  PetscCall(MatRestoreRow(A, number, &count, &columns, &values));
  if (!BoxHolds(active, point)) PetscFunctionReturn(PETSC_SUCCESS);
  for (int axis = 0; axis < 3; axis++) {
    for (int side = 0; active->count[axis] < grid->size[axis] && side < 2; side++) {
      if (BoxSpans(active, axis, point[axis] + 2 * side - 1)) continue;
      row->couples_to_known |= row->star.sides[axis][side] != 0;
      row->star.sides[axis][side] = 0;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
