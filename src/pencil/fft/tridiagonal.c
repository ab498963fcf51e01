#include "pencil/fft/tridiagonal.h"

#include "base/log.h"

#define EACH_LANE for (int lane = 0; lane < LANES; lane++)

static bool LiesSideBySide(const LineGroup *group)
{
  return group->starts[LANES - 1] - group->starts[0] == LANES - 1 && group->count == LANES;
}

void LineGroupGather(const LineGroup *group, const PetscScalar field[], Lanes rows[])
{
  for (PetscInt k = 0; k < group->length; k++) {
    if (LiesSideBySide(group)) memcpy(&rows[k], field + group->starts[0] + k * group->stride, sizeof(Lanes));
    else EACH_LANE rows[k].lane[lane] = field[group->starts[lane] + k * group->stride];
  }
}

static void Scatter(const LineGroup *group, const Lanes rows[], PetscScalar field[])
{
  for (PetscInt k = 0; k < group->length; k++) {
    if (LiesSideBySide(group)) memcpy(field + group->starts[0] + k * group->stride, &rows[k], sizeof(Lanes));
    else
      for (int lane = 0; lane < group->count; lane++)
        field[group->starts[lane] + k * group->stride] = rows[k].lane[lane];
  }
}

static inline void SubtractProduct(Lanes *restrict from, const Lanes *restrict left, const Lanes *restrict right)
{
  EACH_LANE from->lane[lane] -= left->lane[lane] * right->lane[lane];
}

static inline void Multiply(Lanes *restrict values, const Lanes *restrict factors)
{
  EACH_LANE values->lane[lane] *= factors->lane[lane];
}

/* Gives false for a zero, and leaves the pivots as they are. */
static inline bool Invert(Lanes *pivots)
{
  int zeros = 0;

  EACH_LANE zeros += pivots->lane[lane] == 0;
  if (!zeros) EACH_LANE pivots->lane[lane] = 1 / pivots->lane[lane];
  return !zeros;
}

static void Substitute(const LineGroup *group, PetscInt length, Lanes x[])
{
  for (PetscInt k = 0; k < length; k++) {
    if (k) SubtractProduct(&x[k], &group->lower[k], &x[k - 1]);
    Multiply(&x[k], &group->diagonal[k]);
  }
  for (PetscInt k = length - 2; k >= 0; k--) SubtractProduct(&x[k], &group->upper[k], &x[k + 1]);
}

/* The last row of a periodic system, applied to the solution of the others. */
static void EliminateFromLast(const LineGroup *group, const Lanes others[], Lanes *value)
{
  const PetscInt last = group->length - 1;

  if (last) SubtractProduct(value, &group->lower[last], &others[last - 1]);
  if (last) SubtractProduct(value, &group->upper[last], &others[0]);
}

/* A periodic system is the plain one of all rows but the last, with a border. `spike` is its response to that. */
static bool Factor(const LineGroup *group, bool periodic, Lanes spike[])
{
  const PetscInt length = group->length - periodic;

  if (periodic) memset(spike, 0, (size_t)group->length * sizeof(Lanes));
  if (periodic && length) {
    spike[0] = group->lower[0];
    EACH_LANE spike[length - 1].lane[lane] += group->upper[length - 1].lane[lane];
  } else if (periodic) EACH_LANE group->diagonal->lane[lane] += group->lower->lane[lane] + group->upper->lane[lane];
  for (PetscInt k = 0; k < length; k++) {
    if (k) SubtractProduct(&group->diagonal[k], &group->lower[k], &group->upper[k - 1]);
    if (!Invert(&group->diagonal[k])) return false;
    if (k + 1 < length) Multiply(&group->upper[k], &group->diagonal[k]);
  }
  if (!periodic) return true;
  Substitute(group, length, spike);
  EliminateFromLast(group, spike, &group->diagonal[length]);
  return Invert(&group->diagonal[length]);
}

static void Solve(const LineGroup *group, bool periodic, const Lanes spike[], Lanes x[])
{
  const PetscInt length = group->length - periodic;

  Substitute(group, length, x);
  if (!periodic) return;
  EliminateFromLast(group, x, &x[length]);
  Multiply(&x[length], &group->diagonal[length]);
  for (PetscInt k = 0; k < length; k++) SubtractProduct(&x[k], &spike[k], &x[length]);
}

static LineGroup FirstGroup(const LineSystems *systems)
{
  return (LineGroup){.length = systems->layout->box.count[systems->axis],
                     .stride = systems->layout->stride[systems->axis] * systems->dof};
}

/* Lines are numbered in the order of their starts in memory. */
static void FindStarts(const LineSystems *systems, int64_t first, LineGroup *group)
{
  const Layout  *layout = systems->layout;
  const PetscInt fast = layout->order[layout->order[0] == systems->axis], slow = 3 - systems->axis - fast,
                 dof = systems->dof;
  int64_t component = first % dof, along = first / dof % layout->box.count[fast],
          row = first / dof / layout->box.count[fast];

  group->count = (PetscInt)PetscMin(LANES, BoxPoints(layout->box) * dof / group->length - first);
  EACH_LANE
  {
    group->starts[lane] = (along * layout->stride[fast] + row * layout->stride[slow]) * dof + component;
    if (lane + 1 >= group->count || ++component < dof) continue;
    component = 0;
    if (++along < layout->box.count[fast]) continue;
    along = 0;
    row++;
  }
}

PetscErrorCode LineSystemsSolve(const LineSystems *systems, const PetscScalar from[], PetscScalar to[],
                                bool *zero_pivot)
{
  const int64_t unknowns = BoxPoints(systems->layout->box) * systems->dof;
  LineGroup     group    = FirstGroup(systems);
  Lanes        *spike, *x;

  PetscFunctionBegin;
  *zero_pivot = false;
  if (!unknowns) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_line_solve, 0, 0, 0, 0));
  PetscCall(PetscMalloc5(group.length, &group.lower, group.length, &group.diagonal, group.length, &group.upper,
                         group.length, &spike, group.length, &x));
  for (int64_t first = 0; first < unknowns / group.length && !*zero_pivot; first += LANES) {
    FindStarts(systems, first, &group);
    if (!first || !systems->uniform) {
      systems->fill(systems->context, &group);
      *zero_pivot = !Factor(&group, systems->periodic, spike);
    }
    if (*zero_pivot) break;
    LineGroupGather(&group, from, x);
    Solve(&group, systems->periodic, spike, x);
    Scatter(&group, x, to);
  }
  PetscCall(PetscFree5(group.lower, group.diagonal, group.upper, spike, x));
  PetscCall(PetscLogFlops((double)unknowns * (systems->periodic ? 7 : 5) * (systems->uniform ? 1 : 2)));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_line_solve, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LineSystemsGetDiagonals(const LineSystems *systems, PetscScalar field[])
{
  const int64_t unknowns = BoxPoints(systems->layout->box) * systems->dof;
  LineGroup     group    = FirstGroup(systems);

  PetscFunctionBegin;
  PetscCall(PetscMalloc3(group.length, &group.lower, group.length, &group.diagonal, group.length, &group.upper));
  for (int64_t first = 0; first * group.length < unknowns; first += LANES) {
    FindStarts(systems, first, &group);
    systems->fill(systems->context, &group);
    Scatter(&group, group.diagonal, field);
  }
  PetscCall(PetscFree3(group.lower, group.diagonal, group.upper));
  PetscFunctionReturn(PETSC_SUCCESS);
}
