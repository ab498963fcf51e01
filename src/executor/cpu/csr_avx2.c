#include "executor/cpu/avx2.h"

#if HAVE_AVX2_KERNELS

enum {
  /* From this average length, the wait for each multiply-add outlasts what the processor overlaps by itself. */
  LENGTH_FOR_TOGETHER = 20,
  ROWS_TOGETHER       = 4,
  VALUES_PER_LINE     = 8
};

SPECIALISED double AddEntries(double sum, const CsrMatrix *matrix, size_t entry, size_t end, const double *x)
{
  #pragma GCC unroll 2
  for (; entry < end; entry++) sum = __builtin_fma(matrix->values[entry], x[matrix->columns[entry]], sum);
  return sum;
}

static double AddLongRow(double sum, const CsrMatrix *matrix, size_t entry, size_t end, const double *x)
{
  __m256d partial[2] = {_mm256_setzero_pd(), _mm256_setzero_pd()};

  for (; entry + VALUES_PER_LINE <= end; entry += VALUES_PER_LINE) {
    PrefetchAhead(matrix->values + entry);
    for (size_t half = 0; half < 2; half++) {
      const KernelIndex *columns  = matrix->columns + entry + half * VECTOR_LANES;
      const __m256d      gathered = Gather(x, columns[0], columns[1], columns[2], columns[3]);

      partial[half] =
          _mm256_fmadd_pd(_mm256_loadu_pd(matrix->values + entry + half * VECTOR_LANES), gathered, partial[half]);
    }
  }
  const __m256d total = _mm256_add_pd(partial[0], partial[1]);
  return AddEntries(sum + ((total[0] + total[1]) + (total[2] + total[3])), matrix, entry, end, x);
}

SPECIALISED void MultiplyRow(const CsrMatrix *matrix, size_t row, Product product)
{
  const size_t start = matrix->row_starts[row], end = matrix->row_starts[row + 1];
  const double sum = product.addend ? product.addend[row] : 0;

  PrefetchAhead(matrix->values + start);
  PrefetchAhead(matrix->columns + start);
  if (__builtin_expect(end - start > LONG_ROW, 0)) product.y[row] = AddLongRow(sum, matrix, start, end, product.x);
  else product.y[row] = AddEntries(sum, matrix, start, end, product.x);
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
    sums[i]    = product.addend ? product.addend[row + i] : 0;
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
    product.y[row + i] = AddEntries(sums[i], matrix, starts[i] + common, starts[i + 1], product.x);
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

static __attribute__((noinline)) void MultiplyShortRows(CsrMatrix matrix, size_t row, size_t end, Product product)
{
  for (; row < end; row++) MultiplyRow(&matrix, row, product);
}

void MultiplyCsrAvx2(const CsrMatrix *matrix, RowList rows, Product product)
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

void AddTransposedCsrAvx2(const CsrMatrix *matrix, RowList rows, Product product)
{
  const KernelIndex *columns = matrix->columns;
  const double      *values  = matrix->values;

  for (KernelIndex i = 0; i < rows.count; i++) {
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

#endif
