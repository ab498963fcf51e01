#include "pencil/solve/device_tridiagonal.h"

#include "base/log.h"

enum {
  LINE_ARRAYS = BANDS + 2 /* with the two of the factors */
};

static LineValues ValuesOf(const LineFactors *factors, Field field)
{
  const size_t dof = factors->task.unknowns;

  if (!field.layout) return (LineValues){.values = field.values, .along = 1};
  const int64_t *stride = field.layout->stride;
  return (LineValues){field.values + (size_t)field.layout->origin * dof,
                      (size_t)stride[factors->axes[0]] * dof,
                      1,
                      {(size_t)stride[factors->axes[1]] * dof, (size_t)stride[factors->axes[2]] * dof}};
}

/* Uploads the arrays that all lines share. If all do, the host factors them, since one thread of a device is slow. */
static PetscErrorCode UploadSharedRows(const Field bands[BANDS], LineFactors *factors, int *zero_pivot)
{
  LineSolve   *task                = &factors->task;
  LineValues  *arrays[LINE_ARRAYS] = {&task->lower, &task->diagonal, &task->upper, &task->inverse_pivots, &task->spike};
  PetscScalar *rows;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(LINE_ARRAYS * task->length, &rows));
  for (size_t i = 0; i < LINE_ARRAYS; i++) {
    if (i < BANDS) *arrays[i] = ValuesOf(factors, bands[i]);
    if (arrays[i]->of_unknown) continue;
    if (i < BANDS) PetscCall(PetscArraycpy(rows + i * task->length, bands[i].values, task->length));
    *arrays[i] = (LineValues){.values = rows + i * task->length, .along = 1};
  }
  task->found_zero_pivot = zero_pivot;
  if (!task->inverse_pivots.of_unknown) FactorLine(task, 0);
  task->found_zero_pivot = NULL;
  PetscCall(BufferUpload(&factors->shared_rows, rows, LINE_ARRAYS * task->length * sizeof(*rows)));
  for (size_t i = 0; i < LINE_ARRAYS; i++)
    if (!arrays[i]->of_unknown) arrays[i]->values = (PetscScalar *)factors->shared_rows.memory + i * task->length;
  PetscCall(PetscFree(rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LineFactorsCompute(const LineSystems *systems, const PetscInt order[3], LineFactors *factors,
                                  bool *zero_pivot)
{
  const bool   varies = systems->bands[0].layout || systems->bands[1].layout || systems->bands[2].layout;
  const Layout layout = LayoutOf(systems->box, order, NULL);
  const size_t bytes  = (size_t)(layout.points * systems->dof) * sizeof(PetscScalar);
  const int    axis = systems->axis, fast = (int)order[order[0] == axis];
  LineSolve   *task  = &factors->task;
  int          found = false;

  PetscFunctionBegin;
  memcpy(factors->axes, (int[]){axis, fast, 3 - axis - fast}, sizeof(factors->axes));
  *task               = (LineSolve){.length         = (size_t)systems->box.count[axis],
                                    .unknowns       = (size_t)systems->dof,
                                    .lines_in_plane = (size_t)systems->box.count[fast],
                                    .periodic       = systems->periodic,
                                    .is_regular     = systems->is_regular};
  *zero_pivot         = false;
  factors->line_count = task->length ? (size_t)(layout.points * systems->dof) / task->length : 0;
  if (!factors->line_count) PetscFunctionReturn(PETSC_SUCCESS);
  if (varies) {
    PetscCall(BufferReserve(&factors->inverse_pivots, bytes));
    PetscCall(BufferReserve(&factors->spike, systems->periodic ? bytes : 0));
    PetscCall(BufferUpload(&factors->found_zero_pivot, &found, sizeof(found)));
    task->inverse_pivots = ValuesOf(factors, (Field){&layout, factors->inverse_pivots.memory});
    task->spike          = ValuesOf(factors, (Field){&layout, factors->spike.memory});
  }
  PetscCall(UploadSharedRows(systems->bands, factors, &found));
  if (varies) {
    task->found_zero_pivot = factors->found_zero_pivot.memory;
    DeviceLaunch(factor_lines, factors->line_count, task);
    PetscCall(DeviceDownload(&found, task->found_zero_pivot, sizeof(found)));
  }
  *zero_pivot = found;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LineFactorsSolve(LineFactors *factors, Field from, Field to)
{
  LineSolve *task = &factors->task;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_line_solve, 0, 0, 0, 0));
  task->from = ValuesOf(factors, from);
  task->to   = ValuesOf(factors, to);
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
