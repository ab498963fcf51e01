#include "executor/cpu/avx2.h"

#if HAVE_AVX2_KERNELS

enum {
  SLICES_TOGETHER = 2, /* four independent sums hide most of a multiply-add's latency */
  MAX_VECTORS     = SLICES_TOGETHER * SLICE_LANES / VECTOR_LANES
};

/* A masked load reads the sign bit of each lane, gives +0 for a gap, and touches no memory there. */
SPECIALISED __m256d LoadLanes(const double *x, uint32_t lanes, int half)
{
  const __m256i shifts = half ? _mm256_setr_epi64x(59, 58, 57, 56) : _mm256_setr_epi64x(63, 62, 61, 60);

  return _mm256_maskload_pd(x, _mm256_sllv_epi64(_mm256_set1_epi32((int)lanes), shifts));
}

SPECIALISED void MultiplySlices(const DiagonalSlices *slices, const DiagonalRun *run, size_t slice, int slice_count,
                                bool has_gaps, Product product)
{
  const Diagonal  *diagonals    = slices->diagonals + run->first_diagonal;
  const size_t     row          = run->first_row + slice * SLICE_LANES;
  const size_t     vector_count = 2 * (size_t)slice_count;
  const ValueLine *lines[SLICES_TOGETHER];
  __m256d          sums[MAX_VECTORS];

  #pragma GCC unroll 2
  for (int i = 0; i < slice_count; i++) lines[i] = slices->lines + slices->first_lines[run->first_slice + slice + i];
  #pragma GCC unroll 4
  for (size_t i = 0; i < vector_count; i++)
    sums[i] = product.addend ? _mm256_loadu_pd(product.addend + row + i * VECTOR_LANES) : _mm256_setzero_pd();

  for (size_t step = 0; step < run->diagonal_count; step++) {
    const double *x = product.x + row + diagonals[step].offset;

  #pragma GCC unroll 4
    for (size_t i = 0; i < vector_count; i++) {
      const double *line   = lines[i / 2][step].lane;
      const __m256d inputs = has_gaps ? LoadLanes(x + i * VECTOR_LANES, diagonals[step].lanes, (int)(i % 2))
                                      : _mm256_loadu_pd(x + i * VECTOR_LANES);

      if (i % 2 == 0) PrefetchAhead(line);
      sums[i] = _mm256_fmadd_pd(_mm256_load_pd(line + i % 2 * VECTOR_LANES), inputs, sums[i]);
    }
  }
  #pragma GCC unroll 4
  for (size_t i = 0; i < vector_count; i++) _mm256_storeu_pd(product.y + row + i * VECTOR_LANES, sums[i]);
}

SPECIALISED void MultiplyRun(const DiagonalSlices *slices, const DiagonalRun *run, bool has_gaps, Product product)
{
  size_t slice = 0;

  for (; slice + SLICES_TOGETHER <= run->slice_count; slice += SLICES_TOGETHER)
    MultiplySlices(slices, run, slice, SLICES_TOGETHER, has_gaps, product);
  if (slice < run->slice_count) MultiplySlices(slices, run, slice, 1, has_gaps, product);
}

void MultiplyDiagonalAvx2(const DiagonalSlices *slices, Product product)
{
  /* Vector stores may alias anything; local copies need no reloading after them. */
  const DiagonalSlices local = *slices;

  for (size_t i = 0; i < local.run_count; i++) {
    const DiagonalRun run = local.runs[i];

    if (run.has_gaps) MultiplyRun(&local, &run, true, product);
    else MultiplyRun(&local, &run, false, product);
  }
}

#endif
