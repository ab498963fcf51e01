/*
  Substitution with diagonal slices. The diagonals that reach out of a slice are taken for all its rows at once. That
  leaves one multiply-add for each row to wait on, where the usual loop waits on a store, a load and a whole row's sum.
*/
#pragma once

#include "kernels/cpu/cpu.h"

/* The steps of a run's diagonals: those that reach out of the slice, those that need not, and the main one. */
typedef struct {
  size_t first_far, end_far, first_near, end_near, main;
} Steps;

SPECIALISED Steps SortSteps(const Diagonal diagonals[], size_t count, bool has_main, bool upper)
{
  size_t edge = upper ? has_main : count - has_main;

  if (upper) {
    while (edge < count && diagonals[edge].offset < SLICE_LANES) edge++;
    return (Steps){edge, count, has_main, edge, 0};
  }
  while (edge && diagonals[edge - 1].offset > -SLICE_LANES) edge--;
  return (Steps){0, edge, edge, count - has_main, count - 1};
}

/* The only near diagonal is the one beside the main one. Returns the last row's solution. */
SPECIALISED double SolveChain(const double sums[], const double values[], uint32_t lanes, double last, bool upper,
                              double x[])
{
#pragma GCC unroll 8
  for (int i = 0; i < SLICE_LANES; i++) {
    const int lane = upper ? SLICE_LANES - 1 - i : i;

    x[lane] = last = lanes >> lane & 1 ? __builtin_fma(-values[lane], last, sums[lane]) : sums[lane];
  }
  return last;
}

SPECIALISED void SolveLanes(const double sums[], const ValueLine lines[], const Diagonal diagonals[], Steps steps,
                            bool upper, double x[])
{
  for (int i = 0; i < SLICE_LANES; i++) {
    const int lane = upper ? SLICE_LANES - 1 - i : i;
    double    sum  = sums[lane];

    /* The nearest comes last, since it is the last to be known. */
    for (size_t k = steps.first_near; k < steps.end_near; k++) {
      const size_t step = upper ? steps.first_near + steps.end_near - 1 - k : k;

      if (diagonals[step].lanes >> lane & 1)
        sum = __builtin_fma(-lines[step].lane[lane], x[lane + diagonals[step].offset], sum);
    }
    x[lane] = sum;
  }
}

SPECIALISED void SolveRun(const Triangle *triangle, DiagonalRun run, Substitution task, bool has_gaps, bool upper)
{
  const Diagonal *diagonals = triangle->slices.diagonals + run.first_diagonal;
  const Steps     steps     = SortSteps(diagonals, run.diagonal_count, triangle->has_main_diagonal, upper);
  const ptrdiff_t back      = upper ? 1 : -1;
  const bool      is_chain  = steps.end_near == steps.first_near + 1 && diagonals[steps.first_near].offset == back;
  const ptrdiff_t before    = upper ? run.first_row + (ptrdiff_t)run.slice_count * SLICE_LANES : run.first_row - 1;
  double          last      = before >= 0 && before < triangle->row_count ? task.x[before] : 0;

  for (size_t i = 0; i < run.slice_count; i++) {
    const size_t     slice = upper ? run.slice_count - 1 - i : i, row = run.first_row + slice * SLICE_LANES;
    const ValueLine *lines = triangle->slices.lines + triangle->slices.first_lines[run.first_slice + slice];
    const Line       scale = task.scale != 0 ? LineOf(task.scale) : LineLoad(lines[steps.main].lane);
    Line             known = LineOf(0);
    double           sums[SLICE_LANES];

    __builtin_prefetch(task.b + row - back * VECTOR_AHEAD);
    __builtin_prefetch(task.x + row - back * VECTOR_AHEAD, 1);
    for (size_t step = 0; !run.is_uniform && step < run.diagonal_count; step++)
      __builtin_prefetch((const char *)(lines + step) - back * PREFETCH_BYTES);
    for (size_t step = steps.first_far; step < steps.end_far; step++) {
      const double *x = task.x + row + diagonals[step].offset;

      known = LineMultiplyAdd(LineLoad(lines[step].lane),
                              has_gaps ? LineLoadLanes(x, diagonals[step].lanes) : LineLoad(x), known);
    }
    LineStore(sums, LineMultiplyAdd(scale, LineLoad(task.b + row), LineSubtract(LineOf(0), known)));
    if (is_chain)
      last = SolveChain(sums, lines[steps.first_near].lane, has_gaps ? diagonals[steps.first_near].lanes : ALL_LANES,
                        last, upper, task.x + row);
    else SolveLanes(sums, lines, diagonals, steps, upper, task.x + row);
  }
}

SPECIALISED void SolveRow(const Triangle *triangle, KernelIndex index, KernelIndex row, Substitution task, bool upper)
{
  const CsrMatrix  *rest  = &triangle->rest;
  const KernelIndex start = rest->row_starts[index], end = rest->row_starts[index + 1];
  double            sum = (task.scale != 0 ? task.scale : rest->values[upper ? start : end - 1]) * task.b[row];

  for (KernelIndex i = 0; i < end - start - triangle->has_main_diagonal; i++) {
    const KernelIndex entry = upper ? end - 1 - i : start + i;

    sum = __builtin_fma(-rest->values[entry], task.x[rest->columns[entry]], sum);
  }
  task.x[row] = sum;
}

SPECIALISED void SolveRuns(const Triangle *triangle, Substitution task, bool upper)
{
  const size_t      run_count = triangle->slices.run_count;
  const KernelIndex rows = triangle->row_count, rest_rows = triangle->rest.row_count;
  KernelIndex       done = 0, rest_done = 0;

  for (size_t i = 0; i <= run_count; i++) {
    const DiagonalRun *run    = i < run_count ? &triangle->slices.runs[upper ? run_count - 1 - i : i] : NULL;
    const KernelIndex  length = run ? (KernelIndex)run->slice_count * SLICE_LANES : 0;
    const KernelIndex  due    = !run ? rows : upper ? rows - run->first_row - length : run->first_row;

    for (; done < due; done++, rest_done++)
      SolveRow(triangle, upper ? rest_rows - 1 - rest_done : rest_done, upper ? rows - 1 - done : done, task, upper);
    if (run && run->has_gaps) SolveRun(triangle, *run, task, true, upper);
    else if (run) SolveRun(triangle, *run, task, false, upper);
    done += length;
  }
}

static void Substitute(const Triangle *triangle, Substitution task)
{
  const Triangle local = *triangle;

  if (local.is_upper) SolveRuns(&local, task, true);
  else SolveRuns(&local, task, false);
}
