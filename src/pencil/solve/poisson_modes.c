/* The Poisson solver's tridiagonal systems, of which each pair of modes has one. */
#include "base/vectorised.h"
#include "pencil/solve/poissonimpl.h"

static bool EndsStretch(const Separable *model, PetscInt k)
{
  return k + 1 == model->size[model->line_axis] || model->rows[k].upper == 0;
}

void PoissonUpdateSystems(PoissonSolver *solver, bool transposed)
{
  const Separable *model  = &solver->model;
  const PetscInt   length = model->size[model->line_axis];

  if (solver->are_current && solver->are_transposed == transposed) return;
  solver->is_singular = solver->shift == 0 && SeparableIsSingular(model);
  for (PetscInt k = 0; k < length; k++) {
    const LineRow  *row    = &model->rows[k];
    const PetscReal spring = row->diagonal + row->scales[0] + row->scales[1] + row->scales[2];

    solver->bands[BAND_LOWER][k]    = transposed ? model->rows[(k + length - 1) % length].upper : row->lower;
    solver->bands[BAND_DIAGONAL][k] = row->diagonal + solver->shift;
    solver->bands[BAND_UPPER][k]    = transposed ? model->rows[(k + 1) % length].lower : row->upper;
    /* A spring at the end of each connected stretch fixes its constant. It carries no force if b is consistent. */
    solver->springs[k] = !solver->is_singular || !EndsStretch(model, k) ? 0
                         : row->diagonal != 0                           ? row->diagonal
                         : spring != 0                                  ? spring
                                                                        : 1;
  }
  solver->are_current    = true;
  solver->are_transposed = transposed;
  solver->are_factored   = false;
}

VECTORISED static void FillRow(size_t width, PetscScalar diagonal, const PetscReal scales[2],
                               const PetscReal *restrict eigenvalues, PetscScalar *restrict row)
{
  const PetscReal first = scales[0], second = scales[1];

  for (size_t i = 0; i < width; i++) row[i] = diagonal + (first * eigenvalues[i] + second * eigenvalues[width + i]);
}

/* The layout has the line axis slowest. */
static void FillDiagonals(void *context, Field diagonals)
{
  const PoissonSolver *solver = context;
  const Box           *box    = &diagonals.layout->box;
  const PetscInt       fast = diagonals.layout->order[0], slow = diagonals.layout->order[1], dof = solver->mode_dof;
  const size_t         width = (size_t)box->count[fast] * (size_t)box->count[slow] * (size_t)dof;
  PetscReal           *lines = solver->row_eigenvalues;

  for (PetscInt j = box->start[slow]; BoxSpans(box, (int)slow, j); j++) {
    for (PetscInt i = box->start[fast]; BoxSpans(box, (int)fast, i); i++) {
      for (PetscInt c = 0; c < dof; c++, lines++) {
        lines[0]     = solver->eigenvalues[fast][i];
        lines[width] = solver->eigenvalues[slow][j];
      }
    }
  }
  for (PetscInt k = 0; k < box->count[solver->model.line_axis]; k++) {
    const PetscReal *scales = solver->model.rows[k].scales;
    PetscScalar     *row    = diagonals.values + (size_t)k * width;

    FillRow(width, solver->bands[BAND_DIAGONAL][k], (PetscReal[]){scales[fast], scales[slow]}, solver->row_eigenvalues,
            row);
    for (PetscInt c = 0; !box->start[fast] && !box->start[slow] && c < dof; c++) row[c] += solver->springs[k];
  }
}

static LineSystems SystemsOf(const PoissonSolver *solver, Box box, PetscInt dof)
{
  return (LineSystems){.box        = box,
                       .dof        = dof,
                       .axis       = solver->model.line_axis,
                       .periodic   = solver->model.line_is_periodic,
                       .is_regular = true,
                       .bands      = {{NULL, solver->bands[0]}, {NULL, solver->bands[1]}, {NULL, solver->bands[2]}}};
}

static PetscErrorCode SolveModes_Host(PoissonSolver *solver, bool *zero_pivot)
{
  const Field modes   = {&solver->mode_layout, solver->modes.values};
  LineSystems systems = SystemsOf(solver, solver->mode_layout.box, solver->mode_dof);

  systems.fill_diagonals = FillDiagonals;
  systems.context        = solver;
  return LineSystemsSolve(&systems, modes, modes, zero_pivot);
}

static PetscErrorCode FactorModes(PoissonSolver *solver)
{
  const PetscInt *order = solver->mode_layout.order, axis = solver->model.line_axis, fast = order[order[0] == axis];
  const Layout    layout   = LayoutOf(solver->mode_layout.box, (PetscInt[]){fast, 3 - axis - fast, axis}, NULL);
  const size_t    count    = (size_t)(layout.points * solver->mode_dof);
  LineSystems     systems  = SystemsOf(solver, layout.box, solver->mode_dof);
  Buffer          uploaded = {0};
  PetscScalar    *diagonals;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &diagonals));
  FillDiagonals(solver, (Field){&layout, diagonals});
  PetscCall(BufferUpload(&uploaded, diagonals, count * sizeof(PetscScalar)));
  systems.bands[BAND_DIAGONAL] = (Field){&layout, uploaded.memory};
  PetscCall(LineFactorsCompute(&systems, order, &solver->factors, &solver->has_zero_pivot));
  PetscCall(BufferFree(&uploaded));
  PetscCall(PetscFree(diagonals));
  solver->are_factored = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A device keeps the factors. */
static PetscErrorCode SolveModes_Device(PoissonSolver *solver, bool *zero_pivot)
{
  const Field modes = {&solver->mode_layout, solver->modes.values};

  if (!solver->are_factored) PetscCall(FactorModes(solver));
  *zero_pivot = solver->has_zero_pivot;
  return LineFactorsSolve(&solver->factors, modes, modes);
}

static PetscErrorCode Transfer_Host(PetscScalar to[], const PetscScalar from[], size_t count)
{
  return PetscArraycpy(to, from, count);
}

static PetscErrorCode Transfer_Device(PetscScalar to[], const PetscScalar from[], size_t count)
{
  return DeviceStage(to, from, count * sizeof(PetscScalar), STREAM_MAIN, true);
}

static PetscErrorCode Multiply_Host(size_t count, const PetscScalar factors[], PetscScalar values[])
{
  for (size_t i = 0; i < count; i++) values[i] *= factors[i];
  return PETSC_SUCCESS;
}

static PetscErrorCode Multiply_Device(size_t count, const PetscScalar factors[], PetscScalar values[])
{
  DeviceLaunch(pointwise, count, &(Pointwise){count, values, values, factors, false});
  return PETSC_SUCCESS;
}

const PoissonOps host_poisson_ops   = {CopyRegionOnHost, Transfer_Host, Multiply_Host, SolveModes_Host};
const PoissonOps device_poisson_ops = {CopyRegionOnDevice, Transfer_Device, Multiply_Device, SolveModes_Device};

/* Two solutions of the line of the means: for what is removed from a right-hand side, and the null vector. */
typedef struct {
  PetscScalar response, null;
} MeanRow;

/* The forward solve removes a constant and takes a weighted mean. The transposed one does it the other way round. */
static PetscReal WeightIn(const PoissonSolver *solver, bool solution, PetscInt k)
{
  return solution != solver->are_transposed ? solver->model.rows[k].weight : 1;
}

static PetscErrorCode SolveMeanRows(const PoissonSolver *solver, const Layout *line, MeanRow rows[],
                                    PetscScalar diagonal[])
{
  const Field field   = {line, (PetscScalar *)rows};
  LineSystems systems = SystemsOf(solver, line->box, 2);
  bool        zero_pivot;

  for (PetscInt k = 0; k < line->points; k++) {
    rows[k]     = (MeanRow){WeightIn(solver, false, k), solver->springs[k]};
    diagonal[k] = solver->bands[BAND_DIAGONAL][k] + solver->springs[k];
  }
  systems.bands[BAND_DIAGONAL].values = diagonal;
  return LineSystemsSolve(&systems, field, field, &zero_pivot);
}

/* Takes away the response that stretches the spring, and then the mean. Gives the multiple of the first. */
static PetscScalar ProjectStretch(const PoissonSolver *solver, const MeanRow rows[], PetscInt first, PetscInt last,
                                  PetscScalar x[])
{
  const ptrdiff_t   dof     = solver->mode_dof;
  const PetscScalar removed = x[last * dof] / rows[last].response;
  PetscScalar       mean = 0, of_null = 0;

  for (PetscInt k = first; k <= last; k++) {
    x[k * dof] -= removed * rows[k].response;
    mean += WeightIn(solver, true, k) * x[k * dof];
    of_null += WeightIn(solver, true, k) * rows[k].null;
  }
  for (PetscInt k = first; k <= last; k++) x[k * dof] -= mean / of_null * rows[k].null;
  return removed;
}

PetscErrorCode PoissonProject(PoissonSolver *solver, PetscScalar means[], PetscScalar *square)
{
  const Separable *model  = &solver->model;
  const PetscInt   length = model->size[model->line_axis], dof = solver->mode_dof;
  const size_t     count = (size_t)length * (size_t)dof;
  Box              box   = {{0}, {1, 1, 1}};
  PetscReal        norm  = 1;
  PetscScalar     *x, *diagonal;
  MeanRow         *rows;

  PetscFunctionBegin;
  box.count[model->line_axis] = length;
  const Layout line           = LayoutOf(box, solver->mode_layout.order, NULL);
  for (int axis = 0; axis < 3; axis++) norm *= (PetscReal)LineNorm(model->kinds[axis], model->size[axis]);
  PetscCall(PetscMalloc3(count, &x, length, &diagonal, length, &rows));
  PetscCall(SolveMeanRows(solver, &line, rows, diagonal));
  PetscCall(solver->memory->reserve(&solver->mean_line, NULL, count));
  PetscCall(solver->ops->copy(
      (RegionCopy){box, dof, &solver->mode_layout, &line, solver->modes.values, solver->mean_line.values},
      COPY_CACHED));
  PetscCall(solver->ops->transfer(x, solver->mean_line.values, count));
  for (PetscInt first = 0, last = 0; last < length; last++) {
    PetscReal share = 0;

    if (!EndsStretch(model, last)) continue;
    for (PetscInt k = first; k <= last; k++) share += WeightIn(solver, false, k) / (PetscReal)length;
    /* The imaginary parts of real data are 0. */
    for (PetscInt c = 0; c < solver->dof; c++) {
      const PetscScalar removed =
          ProjectStretch(solver, rows, first, last, x + (ptrdiff_t)c * (dof / solver->dof)) / norm;

      means[c] += share * removed;
      *square += share * removed * PetscConj(removed) / (PetscReal)solver->dof;
    }
    first = last + 1;
  }
  PetscCall(solver->ops->transfer(solver->mean_line.values, x, count));
  PetscCall(solver->ops->copy(
      (RegionCopy){box, dof, &line, &solver->mode_layout, solver->mean_line.values, solver->modes.values},
      COPY_CACHED));
  PetscCall(PetscFree3(x, diagonal, rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}
