/* The products with a CSR matrix and with its transpose. */
#pragma once

#include "kernels/cpu/finish.h"

enum {
  /* From this average length, the wait for each multiply-add outlasts what the processor overlaps by itself. */
  LENGTH_FOR_TOGETHER = 20,
  ROWS_TOGETHER       = 4,
  /* A mispredicted end of a row costs about as much as this many entries. */
  BRANCH_ENTRIES = 6,
  SPREAD_ENTRIES = 1024 /* stay in the first cache */
};

SPECIALISED double AddEntries(double sum, const CsrMatrix *matrix, size_t entry, size_t end, const double *x)
{
#pragma GCC unroll 2
  for (; entry < end; entry++) sum = __builtin_fma(matrix->values[entry], x[matrix->columns[entry]], sum);
  return sum;
}

static double AddLongRow(double sum, const CsrMatrix *matrix, size_t entry, size_t end, const double *x)
{
  Quad partial[2] = {QuadZero(), QuadZero()};

  for (; entry + SLICE_LANES <= end; entry += SLICE_LANES) {
    PrefetchAhead(matrix->values + entry);
    for (size_t half = 0; half < 2; half++) {
      const KernelIndex *columns  = matrix->columns + entry + half * QUAD_LANES;
      const Quad         gathered = QuadGather(x, columns[0], columns[1], columns[2], columns[3]);

      partial[half] = QuadMultiplyAdd(QuadLoad(matrix->values + entry + half * QUAD_LANES), gathered, partial[half]);
    }
  }
  return AddEntries(sum + QuadTotal(QuadAdd(partial[0], partial[1])), matrix, entry, end, x);
}

SPECIALISED void MultiplyRow(const CsrMatrix *matrix, size_t row, Product product)
{
  const size_t start = matrix->row_starts[row], end = matrix->row_starts[row + 1];
  const double sum = ProductStart(product, row);

  PrefetchAhead(matrix->values + start);
  PrefetchAhead(matrix->columns + start);
  if (__builtin_expect(end - start > LONG_ROW, 0))
    ProductFinish(product, row, AddLongRow(sum, matrix, start, end, product.x));
  else ProductFinish(product, row, AddEntries(sum, matrix, start, end, product.x));
}

/* Consecutive rows advance together as far as the shortest reaches, each still in its own order. */
SPECIALISED void MultiplyTogether(const CsrMatrix *matrix, size_t row, size_t common, Product product)
{
  const KernelIndex *starts = matrix->row_starts + row;
  const double      *values[ROWS_TOGETHER];
  const KernelIndex *columns[ROWS_TOGETHER];
  double             sums[ROWS_TOGETHER];

#pragma GCC unroll 4
  for (int i = 0; i < ROWS_TOGETHER; i++) {
    values[i]  = matrix->values + starts[i];
    columns[i] = matrix->columns + starts[i];
    sums[i]    = ProductStart(product, row + i);
  }
  for (size_t step = 0; step < common; step++) {
    PrefetchAhead(values[ROWS_TOGETHER - 1] + step * ROWS_TOGETHER);
    PrefetchAhead(columns[ROWS_TOGETHER - 1] + step * ROWS_TOGETHER);
#pragma GCC unroll 4
    for (int i = 0; i < ROWS_TOGETHER; i++)
      sums[i] = __builtin_fma(values[i][step], product.x[columns[i][step]], sums[i]);
  }
#pragma GCC unroll 4
  for (int i = 0; i < ROWS_TOGETHER; i++)
    ProductFinish(product, row + i, AddEntries(sums[i], matrix, starts[i] + common, starts[i + 1], product.x));
}

static __attribute__((noinline)) void MultiplyLongerRows(CsrMatrix matrix, size_t count, Product product)
{
  for (size_t row = 0; row < count; row += ROWS_TOGETHER) {
    const KernelIndex *starts = matrix.row_starts + row;
    KernelIndex        common = starts[1] - starts[0], longest = common;

#pragma GCC unroll 4
    for (int i = 1; i < ROWS_TOGETHER; i++) {
      const KernelIndex length = starts[i + 1] - starts[i];

      common  = length < common ? length : common;
      longest = length > longest ? length : longest;
    }
    if (longest <= LONG_ROW) MultiplyTogether(&matrix, row, common, product);
    else
      for (size_t i = 0; i < ROWS_TOGETHER; i++) MultiplyRow(&matrix, row + i, product);
  }
}

/* Each lane goes on past its row's end, into later rows' entries, and keeps its sum. */
SPECIALISED void MultiplyInLanes(const CsrMatrix *matrix, size_t row, size_t steps, Product product)
{
  const KernelIndex *starts = matrix->row_starts + row;

#pragma GCC unroll 2
  for (size_t i = 0; i < SLICE_LANES; i += QUAD_LANES) {
    const int64_t a = starts[i], b = starts[i + 1], c = starts[i + 2], d = starts[i + 3];
    const Counts  lengths    = CountsOf(b - a, c - b, d - c, starts[i + 4] - d);
    Quad          sums       = !product.subtracts && product.addend ? QuadLoad(product.addend + row + i) : QuadZero();
    Counts        steps_done = CountsOf(0, 0, 0, 0);

    for (size_t step = 0; step < steps; step++) {
      const KernelIndex *columns = matrix->columns + step;
      const Quad         more    = QuadMultiplyAdd(QuadGather(matrix->values + step, a, b, c, d),
                                                   QuadGather(product.x, columns[a], columns[b], columns[c], columns[d]), sums);

      sums       = QuadSelect(sums, more, CountsExceed(lengths, steps_done));
      steps_done = CountsNext(steps_done);
    }
    if (product.subtracts) sums = SubtractSums(product, row + i, NULL, sums);
    QuadStore(product.y + row + i, sums);
  }
}

/* The processor cannot predict where short rows of changing length end, so those go eight at a time. */
static __attribute__((noinline)) void MultiplyShortRows(CsrMatrix matrix, size_t row, size_t end, Product product)
{
  for (; row + SLICE_LANES <= end; row += SLICE_LANES) {
    const KernelIndex *starts = matrix.row_starts + row, entries = starts[SLICE_LANES] - starts[0];
    KernelIndex        longest = 0;

#pragma GCC unroll 8
    for (int i = 0; i < SLICE_LANES; i++)
      longest = starts[i + 1] - starts[i] > longest ? starts[i + 1] - starts[i] : longest;
    const KernelIndex idle_steps = longest - entries / SLICE_LANES;

    if (idle_steps && idle_steps <= BRANCH_ENTRIES && longest <= LONG_ROW &&
        longest <= matrix.row_starts[end] - starts[SLICE_LANES - 1]) {
      for (size_t line = 0; line < 4; line++) PrefetchAhead(matrix.values + starts[2 * line]);
      for (size_t line = 0; line < 2; line++) PrefetchAhead(matrix.columns + starts[4 * line]);
      MultiplyInLanes(&matrix, row, longest, product);
    } else
      for (size_t i = 0; i < SLICE_LANES; i++) MultiplyRow(&matrix, row + i, product);
  }
  for (; row < end; row++) MultiplyRow(&matrix, row, product);
}

static void MultiplyCsr(const CsrMatrix *matrix, RowList rows, Product product)
{
  const CsrMatrix local = *matrix;
  const size_t    count = rows.count;

  if (rows.rows) {
    for (size_t i = 0; i < count; i++) MultiplyRow(&local, rows.rows[i], product);
    return;
  }
  const size_t together = (size_t)(local.row_starts[count] - local.row_starts[0]) >= count * LENGTH_FOR_TOGETHER
                              ? count - count % ROWS_TOGETHER
                              : 0;
  MultiplyLongerRows(local, together, product);
  MultiplyShortRows(local, together, count, product);
}

/* Spreads x over the entries of some short rows, so that one loop takes them all. Gives the first row that is left. */
static KernelIndex AddShortRowsTransposed(CsrMatrix matrix, KernelIndex row, KernelIndex end, Product product)
{
  const size_t first = matrix.row_starts[row];
  size_t       count = 0;
  double       factors[SPREAD_ENTRIES + SLICE_LANES];

  for (; row < end && count <= SPREAD_ENTRIES && matrix.row_starts[row + 1] - first - count <= SLICE_LANES; row++) {
    const Quad factor = QuadBroadcast(product.x + row);

    QuadStore(factors + count, factor);
    QuadStore(factors + count + QUAD_LANES, factor);
    count = matrix.row_starts[row + 1] - first;
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    double *y = product.y + matrix.columns[first + i];

    *y = __builtin_fma(matrix.values[first + i], factors[i], *y);
  }
  return row;
}

static void AddTransposedCsr(const CsrMatrix *matrix, RowList rows, Product product)
{
  const KernelIndex *columns = matrix->columns;
  const double      *values  = matrix->values;
  const bool are_short       = !rows.rows && rows.count && matrix->row_starts[rows.count] / rows.count < BRANCH_ENTRIES;

  for (KernelIndex i = 0; i < rows.count; i++) {
    if (are_short) i = AddShortRowsTransposed(*matrix, i, rows.count, product);
    if (i == rows.count) break;
    const KernelIndex row    = rows.rows ? rows.rows[i] : i;
    const size_t      start  = matrix->row_starts[row];
    const size_t      end    = matrix->row_starts[row + 1];
    const double      factor = product.x[row];

    PrefetchAhead(values + start);
    PrefetchAhead(columns + start);
    for (size_t entry = start; entry < end; entry++)
      product.y[columns[entry]] = __builtin_fma(values[entry], factor, product.y[columns[entry]]);
  }
}
