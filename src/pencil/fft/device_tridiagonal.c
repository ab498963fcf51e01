#include "pencil/fft/device_tridiagonal.h"

#include "base/log.h"

enum {
  COEFFICIENTS = 3,
  LINE_ARRAYS  = 5 /* with the two of the factors */
};

static LineSolve ShapeOf(const LineSystems *systems)
{
  const Layout  *layout = systems->layout;
  const PetscInt fast = layout->order[layout->order[0] == systems->axis], slow = 3 - systems->axis - fast;
  const size_t   dof = (size_t)systems->dof;

  return (LineSolve){.length         = (size_t)layout->box.count[systems->axis],
                     .stride         = (size_t)layout->stride[systems->axis] * dof,
                     .unknowns       = dof,
                     .lines_in_plane = (size_t)layout->box.count[fast],
                     .strides        = {(size_t)layout->stride[fast] * dof, (size_t)layout->stride[slow] * dof},
                     .periodic       = systems->periodic};
}

/* Uploads the arrays that all lines share. If all do, the host factors them, since one thread of a device is slow. */
static PetscErrorCode UploadSharedRows(const LineValues coefficients[3], LineFactors *factors, int *zero_pivot)
{
  LineSolve   *task                = &factors->task;
  LineValues  *arrays[LINE_ARRAYS] = {&task->lower, &task->diagonal, &task->upper, &task->inverse_pivots, &task->spike};
  PetscScalar *rows;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(LINE_ARRAYS * task->length, &rows));
  for (size_t i = 0; i < LINE_ARRAYS; i++) {
    if (i < COEFFICIENTS) *arrays[i] = coefficients[i];
    if (arrays[i]->varies) continue;
    if (i < COEFFICIENTS) PetscCall(PetscArraycpy(rows + i * task->length, coefficients[i].values, task->length));
    arrays[i]->values = rows + i * task->length;
  }
  task->found_zero_pivot = zero_pivot;
  if (!task->inverse_pivots.varies) FactorLine(task, 0);
  task->found_zero_pivot = NULL;
  PetscCall(BufferUpload(&factors->shared_rows, rows, LINE_ARRAYS * task->length * sizeof(*rows)));
  for (size_t i = 0; i < LINE_ARRAYS; i++)
    if (!arrays[i]->varies) arrays[i]->values = (PetscScalar *)factors->shared_rows.memory + i * task->length;
  PetscCall(PetscFree(rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LineFactorsCompute(const LineSystems *systems, const LineValues coefficients[3], LineFactors *factors,
                                  bool *zero_pivot)
{
  const bool   varies = coefficients[0].varies || coefficients[1].varies || coefficients[2].varies;
  const size_t bytes  = (size_t)(systems->layout->points * systems->dof) * sizeof(PetscScalar);
  LineSolve   *task   = &factors->task;
  int          found  = false;

  PetscFunctionBegin;
  *task               = ShapeOf(systems);
  *zero_pivot         = false;
  factors->line_count = task->length ? (size_t)(BoxPoints(systems->layout->box) * systems->dof) / task->length : 0;
  if (!factors->line_count) PetscFunctionReturn(PETSC_SUCCESS);
  if (varies) {
    PetscCall(BufferReserve(&factors->inverse_pivots, bytes));
    PetscCall(BufferReserve(&factors->spike, systems->periodic ? bytes : 0));
    PetscCall(BufferUpload(&factors->found_zero_pivot, &found, sizeof(found)));
    task->inverse_pivots = (LineValues){factors->inverse_pivots.memory, true};
    task->spike          = (LineValues){factors->spike.memory, true};
  }
  PetscCall(UploadSharedRows(coefficients, factors, &found));
  if (varies) {
    task->found_zero_pivot = factors->found_zero_pivot.memory;
    DeviceLaunch(factor_lines, factors->line_count, task);
    PetscCall(DeviceDownload(&found, task->found_zero_pivot, sizeof(found)));
  }
  *zero_pivot = found;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LineFactorsSolve(LineFactors *factors, const PetscScalar from[], PetscScalar to[])
{
  LineSolve *task = &factors->task;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_line_solve, 0, 0, 0, 0));
  task->from = (LineValues){(PetscScalar *)from, true};
  task->to   = (LineValues){to, true};
  DeviceLaunch(solve_lines, factors->line_count, task);
  PetscCall(DeviceLogFlops((double)(factors->line_count * task->length) * (task->periodic ? 9 : 7)));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_line_solve, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LineFactorsDestroy(LineFactors *factors)
{
  PetscCall(BufferFree(&factors->shared_rows));
  PetscCall(BufferFree(&factors->inverse_pivots));
  PetscCall(BufferFree(&factors->spike));
  return BufferFree(&factors->found_zero_pivot);
}
