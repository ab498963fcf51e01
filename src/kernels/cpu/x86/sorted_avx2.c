#include "kernels/cpu/x86/x86.h"

#if HAVE_X86_KERNELS

/* The values of x for one half of the lanes. */
SPECIALISED __m256d GatherHalf(const double *x, const void *indices, size_t place, bool wide)
{
  if (wide) {
    const uint32_t *index = (const uint32_t *)indices + place;
    return Gather(x, index[0], index[1], index[2], index[3]);
  }
  const uint16_t *index = (const uint16_t *)indices + place;
  return Gather(x, index[0], index[1], index[2], index[3]);
}

SPECIALISED void AddStep(__m256d sums[][2], const ValueLine *lines, int height, __m256d low, __m256d high)
{
  #pragma GCC unroll 6
  for (int level = 0; level < height; level++) {
    PrefetchAhead(lines + level);
    sums[level][0] = _mm256_fmadd_pd(_mm256_load_pd(lines[level].lane), low, sums[level][0]);
    sums[level][1] = _mm256_fmadd_pd(_mm256_load_pd(lines[level].lane + VECTOR_LANES), high, sums[level][1]);
  }
}

/* Zero in the lanes that ended before this step. */
SPECIALISED __m256d KeepLiveLanes(__m256d inputs, const uint16_t *lengths, size_t step)
{
  const __m256i ends = _mm256_cvtepu16_epi64(_mm_loadl_epi64((const __m128i *)lengths));

  return _mm256_and_pd(inputs, _mm256_castsi256_pd(_mm256_cmpgt_epi64(ends, _mm256_set1_epi64x((long long)step))));
}

SPECIALISED void Scatter(double *y, const uint16_t *rows, __m256d sums)
{
  const __m128d low = _mm256_castpd256_pd128(sums), high = _mm256_extractf128_pd(sums, 1);

  _mm_storel_pd(y + rows[0], low);
  _mm_storeh_pd(y + rows[1], low);
  _mm_storel_pd(y + rows[2], high);
  _mm_storeh_pd(y + rows[3], high);
}

SPECIALISED void MultiplySlice(const SortedSlice *slice, const void *indices, const ValueLine *lines, int height,
                               bool wide, Product product)
{
  const double *x        = product.x + slice->first_column;
  const size_t  shortest = slice->lengths[SLICE_LANES - 1], longest = slice->lengths[0];
  __m256d       sums[MAX_HEIGHT][2];
  size_t        step = 0;

  #pragma GCC unroll 6
  for (int level = 0; level < height; level++) {
    sums[level][0] = sums[level][1] = _mm256_setzero_pd();
    if (!product.addend || product.subtracts) continue;
    sums[level][0] = GatherHalf(product.addend + slice->first_row + level, slice->rows, 0, false);
    sums[level][1] = GatherHalf(product.addend + slice->first_row + level, slice->rows, VECTOR_LANES, false);
  }
  for (; step < shortest; step++) {
    const size_t place = step * SLICE_LANES;

    AddStep(sums, lines + step * height, height, GatherHalf(x, indices, place, wide),
            GatherHalf(x, indices, place + VECTOR_LANES, wide));
  }
  for (; step < longest; step++) {
    const size_t place = step * SLICE_LANES;

    AddStep(sums, lines + step * height, height,
            KeepLiveLanes(GatherHalf(x, indices, place, wide), slice->lengths, step),
            KeepLiveLanes(GatherHalf(x, indices, place + VECTOR_LANES, wide), slice->lengths + VECTOR_LANES, step));
  }
  #pragma GCC unroll 6
  for (int level = 0; level < height; level++) {
    if (product.subtracts) {
      const double *minuend = product.addend + slice->first_row + level;

      sums[level][0] = GatherHalf(minuend, slice->rows, 0, false) - sums[level][0];
      sums[level][1] = GatherHalf(minuend, slice->rows, VECTOR_LANES, false) - sums[level][1];
    }
    Scatter(product.y + slice->first_row + level, slice->rows, sums[level][0]);
    Scatter(product.y + slice->first_row + level, slice->rows + VECTOR_LANES, sums[level][1]);
  }
}

SPECIALISED void MultiplyByHeight(const SortedSlice *slice, const void *indices, const ValueLine *lines, bool wide,
                                  Product product)
{
  if (slice->height == 1) MultiplySlice(slice, indices, lines, 1, wide, product);
  else if (slice->height == 2) MultiplySlice(slice, indices, lines, 2, wide, product);
  else if (slice->height == 3) MultiplySlice(slice, indices, lines, 3, wide, product);
  else if (slice->height == 4) MultiplySlice(slice, indices, lines, 4, wide, product);
  else if (slice->height == 5) MultiplySlice(slice, indices, lines, 5, wide, product);
  else MultiplySlice(slice, indices, lines, MAX_HEIGHT, wide, product);
}

void MultiplySortedAvx2(const SortedSlices *slices, Product product)
{
  const SortedSlices local = *slices;

  for (size_t i = 0; i < local.slice_count; i++) {
    const SortedSlice *slice   = &local.slices[i];
    const uint16_t    *indices = local.indices + (size_t)slice->first_index * SLICE_LANES;
    const ValueLine   *lines   = local.lines + local.first_lines[i];

    if (slice->wide) MultiplyByHeight(slice, indices, lines, true, product);
    else MultiplyByHeight(slice, indices, lines, false, product);
  }
}

#endif
