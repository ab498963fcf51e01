/* Tridiagonal systems without pivoting, with a thread for each line. */
#pragma once

#include <float.h>

#include "device/kernels/body.h"

#define LINE_SOLVE_KERNELS(PLAIN, GROUP)                                                                               \
  PLAIN(factor_lines, LineSolve, FactorLine)                                                                           \
  PLAIN(solve_lines, LineSolve, SolveLine)

enum {
  ROWS_IN_FLIGHT = 8 /* loaded before the recurrence needs them; also a whole line of a cache */
};

/* A field, or an array that all lines share, whose last three strides are 0. */
typedef struct {
  KernelScalar *values;
  size_t        along, of_unknown, across[2];
} LineValues;

/* A periodic system is the plain one of all rows but the last, with a border. `spike` is its response to that. */
typedef struct {
  size_t     length, unknowns, lines_in_plane;
  bool       periodic, is_regular;
  LineValues lower, diagonal, upper;
  LineValues inverse_pivots, spike;
  LineValues from, to; /* which may be one */
  int       *found_zero_pivot;
} LineSolve;

/* The values of one line. */
typedef struct {
  KernelScalar *first;
  size_t        stride;
} Strided;

BODY Strided OnLine(const LineSolve *task, LineValues values, size_t line)
{
  const size_t point = line / task->unknowns;
  const size_t start = line % task->unknowns * values.of_unknown + point % task->lines_in_plane * values.across[0] +
                       point / task->lines_in_plane * values.across[1];
  const Strided strided = {values.values + start, values.along};

  return strided;
}

BODY KernelScalar LoadRow(Strided line, size_t row)
{
  return LOAD(line.first, row * line.stride);
}

BODY void StoreRow(Strided line, size_t row, KernelScalar value)
{
  STORE(line.first, row * line.stride, value);
}

/* x[k] = scales[k] (b[k] - couplings[k] x[k - 1]) forwards, and x[k] = b[k] - scales[k] couplings[k] x[k + 1] back. */
BODY void SweepLine(size_t length, const bool backwards, Strided couplings, Strided scales, Strided b, Strided x)
{
  KernelScalar last = {0};

  ROLLED
  for (size_t first = 0; first < length; first += ROWS_IN_FLIGHT) {
    KernelScalar values[ROWS_IN_FLIGHT], factors[ROWS_IN_FLIGHT];

    UNROLLED
    for (size_t i = 0; i < ROWS_IN_FLIGHT; i++) {
      const size_t       done = first + i < length ? first + i : first, row = backwards ? length - 1 - done : done;
      const KernelScalar scale = LoadRow(scales, row);

      values[i]  = backwards ? LoadRow(b, row) : scale * LoadRow(b, row);
      factors[i] = done ? scale * LoadRow(couplings, row) : ScalarOf(0);
    }
    UNROLLED
    for (size_t i = 0; i < ROWS_IN_FLIGHT; i++) {
      last = values[i] - factors[i] * last;
      if (first + i < length) StoreRow(x, backwards ? length - 1 - first - i : first + i, last);
    }
  }
}

/* Solves the plain rows. Gives what is left of the last row's value by that solution, if the system is periodic. */
BODY KernelScalar SubstituteLine(const LineSolve *task, size_t line, Strided b, Strided x, KernelScalar last_value)
{
  const size_t  length = task->length - task->periodic;
  const Strided lower = OnLine(task, task->lower, line), upper = OnLine(task, task->upper, line);
  const Strided scales = OnLine(task, task->inverse_pivots, line);

  SweepLine(length, false, lower, scales, b, x);
  SweepLine(length, true, upper, scales, x, x);
  if (!task->periodic || !length) return last_value;
  return last_value - LoadRow(lower, length) * LoadRow(x, length - 1) - LoadRow(upper, length) * LoadRow(x, 0);
}

BODY KernelScalar InvertPivot(const LineSolve *task, KernelScalar pivot)
{
  if (pivot == ScalarOf(0)) STORE(task->found_zero_pivot, 0, 1);
  return pivot == ScalarOf(0) ? pivot : ScalarOf(1) / pivot;
}

/* Up to the rounding of coefficients that were each worked out in a few steps. The host's solver asks here too. */
BODY bool SumsToZero(KernelScalar lower, KernelScalar diagonal, KernelScalar upper)
{
  const KERNEL_REAL tolerance = 8 * (sizeof(KERNEL_REAL) == sizeof(float) ? FLT_EPSILON : (KERNEL_REAL)DBL_EPSILON);

  return Magnitude(lower + diagonal + upper) < tolerance * (Magnitude(lower) + Magnitude(diagonal) + Magnitude(upper));
}

BODY bool IsSingular(const LineSolve *task, Strided lower, Strided diagonal, Strided upper)
{
  for (size_t row = 0; row < task->length; row++)
    if (!SumsToZero(task->periodic || row ? LoadRow(lower, row) : ScalarOf(0), LoadRow(diagonal, row),
                    task->periodic || row + 1 < task->length ? LoadRow(upper, row) : ScalarOf(0)))
      return false;
  return true;
}

/* The last unknown of a singular line becomes 0. */
BODY void FactorLine(const LineSolve *task, size_t line)
{
  const size_t  length = task->length - task->periodic;
  const Strided lower = OnLine(task, task->lower, line), upper = OnLine(task, task->upper, line);
  const Strided diagonal = OnLine(task, task->diagonal, line), scales = OnLine(task, task->inverse_pivots, line);
  const bool    is_singular = IsSingular(task, lower, diagonal, upper);
  KernelScalar  scale       = {0};

  if (is_singular && task->is_regular) STORE(task->found_zero_pivot, 0, 1);
  for (size_t row = 0; row < length; row++) {
    const KernelScalar fill = row ? LoadRow(lower, row) * (LoadRow(upper, row - 1) * scale) : ScalarOf(0);

    scale = is_singular && row + 1 == task->length ? ScalarOf(0) : InvertPivot(task, LoadRow(diagonal, row) - fill);
    StoreRow(scales, row, scale);
  }
  if (!task->periodic) return;
  const Strided spike = OnLine(task, task->spike, line);
  for (size_t row = 0; row < length; row++)
    StoreRow(spike, row,
             (row ? ScalarOf(0) : LoadRow(lower, 0)) + (row + 1 < length ? ScalarOf(0) : LoadRow(upper, row)));
  KernelScalar last = LoadRow(diagonal, length);
  if (!length) last = last + (LoadRow(lower, 0) + LoadRow(upper, 0));
  last = SubstituteLine(task, line, spike, spike, last);
  StoreRow(scales, length, is_singular ? ScalarOf(0) : InvertPivot(task, last));
}

BODY void SolveLine(const LineSolve *task, size_t line)
{
  const size_t  length = task->length - task->periodic;
  const Strided b = OnLine(task, task->from, line), x = OnLine(task, task->to, line);
  KernelScalar  last = SubstituteLine(task, line, b, x, task->periodic ? LoadRow(b, length) : ScalarOf(0));

  if (!task->periodic) return;
  const Strided spike = OnLine(task, task->spike, line);
  last                = last * LoadRow(OnLine(task, task->inverse_pivots, line), length);
  StoreRow(x, length, last);
  for (size_t row = 0; row < length; row++) StoreRow(x, row, LoadRow(x, row) - LoadRow(spike, row) * last);
}
