/* The reference kernels for packed triangles. */
#include <math.h>

#include "kernels/reference/reference.h"

/* What one row of a triangle has gathered so far. */
typedef struct {
  KernelIndex  row;
  KernelScalar scale, sum;
} RowSolution;

static void AddEntry(RowSolution *solution, Substitution task, KernelIndex column, KernelScalar value)
{
  if (column != solution->row) solution->sum += value * task.x[column];
  else if (task.scale == 0) solution->scale = value;
}

static void AddSliceRow(RowSolution *solution, Substitution task, const DiagonalSlices *slices, const DiagonalRun *run)
{
  const KernelIndex place = solution->row - run->first_row, lane = place % SLICE_LANES;
  const Diagonal   *diagonals = slices->diagonals + run->first_diagonal;
  const ValueLine  *lines     = slices->lines + slices->first_lines[run->first_slice + place / SLICE_LANES];

  for (int step = 0; step < run->diagonal_count; step++)
    if (diagonals[step].lanes >> lane & 1)
      AddEntry(solution, task, solution->row + diagonals[step].offset, lines[step].lane[lane]);
}

static void Substitute(const Triangle *triangle, Substitution task)
{
  const DiagonalSlices *slices    = &triangle->slices;
  const CsrMatrix      *rest      = &triangle->rest;
  const bool            upper     = triangle->is_upper;
  size_t                runs_done = 0;
  KernelIndex           rest_done = 0;

  for (KernelIndex done = 0; done < triangle->row_count; done++) {
    const KernelIndex  row = upper ? triangle->row_count - 1 - done : done;
    const DiagonalRun *run =
        runs_done < slices->run_count ? &slices->runs[upper ? slices->run_count - 1 - runs_done : runs_done] : NULL;
    const KernelIndex last     = run ? run->first_row + (KernelIndex)run->slice_count * SLICE_LANES - 1 : 0;
    RowSolution       solution = {row, task.scale, 0};

    if (run && run->first_row <= row && row <= last) {
      AddSliceRow(&solution, task, slices, run);
      runs_done += row == (upper ? run->first_row : last);
    } else {
      const KernelIndex index = upper ? rest->row_count - 1 - rest_done : rest_done;

      for (KernelIndex entry = rest->row_starts[index]; entry < rest->row_starts[index + 1]; entry++)
        AddEntry(&solution, task, rest->columns[entry], rest->values[entry]);
      rest_done++;
    }
    task.x[row] = solution.scale * task.b[row] - solution.sum;
  }
}

/* A group, with the starts of its parts of the arrays. */
typedef struct {
  RowGroup            group;
  const uint16_t     *indices;
  const KernelScalar *values;
} GroupView;

static size_t RowsOf(RowGroup group)
{
  return group.height ? group.height : GROUP_LANES;
}

static size_t IndicesOf(RowGroup group)
{
  return ((size_t)group.length + 1) * (group.height ? 1 : GROUP_LANES) << group.wide;
}

/* Step 0 gives the row, and the others give its columns. */
static size_t IndexAt(GroupView view, size_t step, size_t lane)
{
  if (!view.group.height) return view.group.base + GroupIndex(view.indices, step * GROUP_LANES + lane, view.group.wide);
  return view.group.base + GroupIndex(view.indices, step, view.group.wide) + (step ? 0 : lane);
}

static KernelScalar SolveLane(GroupView view, size_t lane, const KernelScalar pivots[], Substitution task)
{
  KernelScalar sum = 0;

  if (task.scale != 0 || !view.group.height)
    sum = (task.scale != 0 ? task.scale : pivots[lane]) * task.b[IndexAt(view, 0, lane)];
  else
    for (size_t other = 0; other < view.group.height; other++)
      sum += pivots[other * view.group.height + lane] * task.b[IndexAt(view, 0, other)];
  for (size_t step = 0; step < view.group.length; step++)
    sum -= view.values[step * RowsOf(view.group) + lane] * task.x[IndexAt(view, step + 1, lane)];
  return sum;
}

static bool SubstituteGroups(const GroupedTriangle *triangle, Substitution task)
{
  GroupView           view   = {.indices = triangle->indices, .values = triangle->values};
  const KernelScalar *pivots = triangle->pivots;
  KernelScalar        total  = 0;

  for (size_t i = 0; i < triangle->group_count; i++) {
    KernelScalar results[MAX_BLOCK_SIZE];

    view.group = triangle->groups[i];
    for (size_t lane = 0; lane < RowsOf(view.group); lane++) results[lane] = SolveLane(view, lane, pivots, task);
    for (size_t lane = RowsOf(view.group); lane-- > 0;) total += task.x[IndexAt(view, 0, lane)] = results[lane];
    if (task.scale == 0) pivots += RowsOf(view.group) * (view.group.height ? view.group.height : 1);
    view.indices += IndicesOf(view.group);
    view.values += view.group.length * RowsOf(view.group);
  }
  return isfinite((KERNEL_REAL)total);
}

static void SubstituteGroupsTransposed(const GroupedTriangle *triangle, KernelScalar x[])
{
  GroupView view = {.indices = triangle->indices + triangle->index_count,
                    .values  = triangle->values + triangle->value_count};

  for (size_t i = triangle->group_count; i-- > 0;) {
    view.group = triangle->groups[i];
    view.indices -= IndicesOf(view.group);
    view.values -= view.group.length * RowsOf(view.group);
    for (size_t step = 0; step < view.group.length; step++)
      for (size_t lane = 0; lane < RowsOf(view.group); lane++)
        x[IndexAt(view, step + 1, lane)] -= view.values[step * RowsOf(view.group) + lane] * x[IndexAt(view, 0, lane)];
  }
}

const TriangleKernels reference_triangle_kernels = {Substitute, SubstituteGroups, SubstituteGroupsTransposed,
                                                    ReferenceRelax, ReferenceRelaxTransposed};
