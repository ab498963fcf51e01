/* The steps of an application on the host, which reads the coefficients where the set-up left them. */
#include "pc/poisson/poissonimpl.h"

static PetscErrorCode TakeCoefficients(PC_PencilPoisson *poisson)
{
  return PETSC_SUCCESS;
}

static PetscErrorCode ScaleRows(PC_PencilPoisson *poisson, const PetscScalar b[], PetscScalar x[])
{
  for (size_t row = 0, count = PoissonRowCount(poisson); row < count; row++)
    x[row] = b[row] * poisson->grid.row_factors[row];
  return PETSC_SUCCESS;
}

static PetscErrorCode SolvePlanes(PC_PencilPoisson *poisson, const PetscScalar b[], PetscScalar x[])
{
  const GridOperator *grid   = &poisson->grid;
  const Layout       *layout = &grid->layouts[grid->rank];
  const Box           inside = BoxIntersection(layout->box, grid->active);
  const PetscInt      fast = layout->order[0], length = layout->box.count[fast];

  for (int64_t first = 0; first < layout->points; first += length) {
    PetscInt point[3];

    LayoutPoint(layout, first, point);
    for (int64_t row = first; row < first + length; row++, point[fast]++)
      x[row] = BoxHolds(&inside, point) ? 0 : b[row] * grid->row_factors[row];
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode SolvePins(PC_PencilPoisson *poisson, const PetscScalar b[], PetscScalar x[])
{
  const Pin *pins = poisson->grid.pins;

  for (PetscInt i = 0; i < poisson->grid.pin_count; i++) x[pins[i].row] = b[pins[i].row] * pins[i].inverse_diagonal;
  return PETSC_SUCCESS;
}

static PetscErrorCode ScaleColumns(PC_PencilPoisson *poisson, PetscScalar x[])
{
  const PetscScalar *factors = poisson->grid.column_factors;

  for (size_t row = 0, count = PoissonRowCount(poisson); row < count; row++)
    if (factors[row] != 0) x[row] *= factors[row];
  return PETSC_SUCCESS;
}

static PetscErrorCode SolveModes(PC_PencilPoisson *poisson, bool *zero_pivot)
{
  const LineSystems systems = PoissonModeSystems(poisson);

  return LineSystemsSolve(&systems, poisson->plan.modes.values, poisson->plan.modes.values, zero_pivot);
}

const PoissonOps host_poisson_ops = {&host_pencil_ops, TakeCoefficients, ScaleRows, SolvePlanes,
                                     SolvePins,        ScaleColumns,     SolveModes};
