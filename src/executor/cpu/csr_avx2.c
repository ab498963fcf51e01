#include "executor/cpu/avx2.h"

#if HAVE_AVX2_KERNELS

enum {
  /* From this average length, the wait for each multiply-add outlasts what the processor overlaps by itself. */
  INTERLEAVED_LENGTH = 12,
  INTERLEAVED_ROWS   = 4,
  VALUES_PER_LINE    = 8
};

SPECIALISED double AddEntries(double sum, const CsrMatrix *matrix, size_t entry, size_t end, const double *x)
{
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
SPECIALISED void MultiplyRowsTogether(const CsrMatrix *matrix, size_t row, Product product)
{
  const KernelIndex *starts = matrix->row_starts + row;
  KernelIndex        common = LONG_ROW, longest = 0;
  double             sums[INTERLEAVED_ROWS];

  #pragma GCC unroll 4
  for (int i = 0; i < INTERLEAVED_ROWS; i++) {
    const KernelIndex length = starts[i + 1] - starts[i];

    common  = length < common ? length : common;
    longest = length > longest ? length : longest;
    sums[i] = product.addend ? product.addend[row + i] : 0;
  }
  if (longest > LONG_ROW) {
    for (int i = 0; i < INTERLEAVED_ROWS; i++) MultiplyRow(matrix, row + i, product);
    return;
  }
  for (size_t step = 0; step < (size_t)common; step++) {
    PrefetchAhead(matrix->values + starts[INTERLEAVED_ROWS] + step * INTERLEAVED_ROWS);
    PrefetchAhead(matrix->columns + starts[INTERLEAVED_ROWS] + step * INTERLEAVED_ROWS);
  #pragma GCC unroll 4
    for (int i = 0; i < INTERLEAVED_ROWS; i++)
      sums[i] = AddEntries(sums[i], matrix, starts[i] + step, starts[i] + step + 1, product.x);
  }
  #pragma GCC unroll 4
  for (int i = 0; i < INTERLEAVED_ROWS; i++)
    product.y[row + i] = AddEntries(sums[i], matrix, starts[i] + common, starts[i + 1], product.x);
}

void MultiplyCsrAvx2(const CsrMatrix *matrix, RowList rows, Product product)
{
  const CsrMatrix local = *matrix;
  const size_t    count = rows.count;
  size_t          row   = 0;

  if (rows.rows) {
    for (size_t i = 0; i < count; i++) MultiplyRow(&local, rows.rows[i], product);
    return;
  }
  if ((size_t)local.row_starts[count] >= count * INTERLEAVED_LENGTH)
    for (; row + INTERLEAVED_ROWS <= count; row += INTERLEAVED_ROWS) MultiplyRowsTogether(&local, row, product);
  for (; row < count; row++) MultiplyRow(&local, row, product);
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
