/* The steps of an application on a device. Each scaling is a field there, and the lines are factored once. */
#include "pc/poisson/poissonimpl.h"

/* The host's own steps give the factors, from a field of ones. */
static PetscErrorCode UploadScalings(PC_PencilPoisson *poisson, PoissonResident *resident)
{
  const GridOperator *grid  = &poisson->grid;
  const size_t        count = PoissonRowCount(poisson), bytes = count * sizeof(PetscScalar);
  PetscScalar        *ones, *factors;

  PetscFunctionBegin;
  PetscCall(BufferUpload(&resident->row_factors, grid->row_factors, bytes));
  PetscCall(PetscMalloc2(count, &ones, count, &factors));
  for (size_t row = 0; row < count; row++) ones[row] = 1;
  if (PoissonKnowsRows(grid)) {
    PetscCall(host_poisson_ops.solve_planes(poisson, ones, factors));
    PetscCall(BufferUpload(&resident->plane_factors, factors, bytes));
  }
  if (grid->column_factors) {
    PetscCall(host_poisson_ops.scale_columns(poisson, ones));
    PetscCall(BufferUpload(&resident->column_factors, ones, bytes));
  }
  PetscCall(PetscFree2(ones, factors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UploadPins(const GridOperator *grid, PoissonResident *resident)
{
  const size_t count = (size_t)grid->pin_count;
  PetscScalar *factors;
  PetscInt    *rows;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(count, &rows, count, &factors));
  for (size_t i = 0; i < count; i++) {
    rows[i]    = (PetscInt)grid->pins[i].row;
    factors[i] = grid->pins[i].inverse_diagonal;
  }
  PetscCall(BufferUpload(&resident->pin_rows, rows, count * sizeof(*rows)));
  PetscCall(BufferUpload(&resident->pin_factors, factors, count * sizeof(*factors)));
  PetscCall(BufferReserve(&resident->pin_values, count * sizeof(*factors)));
  PetscCall(PetscFree2(rows, factors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The diagonals pass through the array of the modes. */
static PetscErrorCode FactorModes(PC_PencilPoisson *poisson, PoissonResident *resident)
{
  const Separable  *model   = &poisson->grid.model;
  const LineSystems systems = PoissonModeSystems(poisson);
  const size_t      count = (size_t)systems.layout->points, length = (size_t)model->size[model->line_axis];
  PetscScalar      *lower, *diagonals, *upper, *modes = poisson->plan.modes.values;

  PetscFunctionBegin;
  PetscCall(PetscMalloc3(length, &lower, count, &diagonals, length, &upper));
  for (size_t k = 0; k < length; k++) {
    lower[k] = model->rows[k].lower;
    upper[k] = model->rows[k].upper;
  }
  PetscCall(LineSystemsGetDiagonals(&systems, diagonals));
  PetscCall(DeviceUpload(modes, diagonals, count * sizeof(PetscScalar)));
  PetscCall(LineFactorsCompute(&systems, (LineValues[]){{lower, false}, {modes, true}, {upper, false}},
                               &resident->lines, &resident->has_zero_pivot));
  PetscCall(PetscFree3(lower, diagonals, upper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeCoefficients(PC_PencilPoisson *poisson)
{
  PetscCall(UploadScalings(poisson, &poisson->plan.resident));
  PetscCall(UploadPins(&poisson->grid, &poisson->plan.resident));
  return FactorModes(poisson, &poisson->plan.resident);
}

static PetscErrorCode Scale(size_t count, const Buffer *factors, const PetscScalar from[], PetscScalar to[])
{
  DeviceLaunch(pointwise, count, &(Pointwise){count, to, from, factors->memory, false});
  return PETSC_SUCCESS;
}

static PetscErrorCode ScaleRows(PC_PencilPoisson *poisson, const PetscScalar b[], PetscScalar x[])
{
  return Scale(PoissonRowCount(poisson), &poisson->plan.resident.row_factors, b, x);
}

static PetscErrorCode SolvePlanes(PC_PencilPoisson *poisson, const PetscScalar b[], PetscScalar x[])
{
  return Scale(PoissonRowCount(poisson), &poisson->plan.resident.plane_factors, b, x);
}

static PetscErrorCode SolvePins(PC_PencilPoisson *poisson, const PetscScalar b[], PetscScalar x[])
{
  const PoissonResident *resident = &poisson->plan.resident;
  const size_t           count    = (size_t)poisson->grid.pin_count;
  PetscScalar           *values   = resident->pin_values.memory;

  DeviceLaunch(route, count, &(Routing){count, 1, NULL, NULL, resident->pin_rows.memory, b, values, false});
  PetscCall(Scale(count, &resident->pin_factors, values, values));
  DeviceLaunch(route, count, &(Routing){count, 1, resident->pin_rows.memory, NULL, NULL, values, x, false});
  return PETSC_SUCCESS;
}

static PetscErrorCode ScaleColumns(PC_PencilPoisson *poisson, PetscScalar x[])
{
  return Scale(PoissonRowCount(poisson), &poisson->plan.resident.column_factors, x, x);
}

static PetscErrorCode SolveModes(PC_PencilPoisson *poisson, bool *zero_pivot)
{
  *zero_pivot = poisson->plan.resident.has_zero_pivot;
  return LineFactorsSolve(&poisson->plan.resident.lines, poisson->plan.modes.values, poisson->plan.modes.values);
}

const PoissonOps device_poisson_ops = {&device_pencil_ops, TakeCoefficients, ScaleRows, SolvePlanes,
                                       SolvePins,          ScaleColumns,     SolveModes};

PetscErrorCode PoissonResidentDestroy(PoissonResident *resident)
{
  Buffer *buffers[] = {&resident->row_factors, &resident->column_factors, &resident->plane_factors,
                       &resident->pin_rows,    &resident->pin_factors,    &resident->pin_values};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(buffers); i++) PetscCall(BufferFree(buffers[i]));
  return LineFactorsDestroy(&resident->lines);
}
