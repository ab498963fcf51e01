/* The registers that parts.h builds on, for AVX2. */
#pragma once

#include <immintrin.h>

#include "kernels/cpu/cpu.h"

/* A Part is one register. Its Mask has an integer for each real. */
#if !defined(NODEAWARE_SINGLE)
typedef __m256d Part;
typedef int64_t MaskItem;
  #define PartRealParts(part)        _mm256_movedup_pd(part)
  #define PartImaginaryParts(part)   _mm256_permute_pd(part, 0xf)
  #define PartSwapped(part)          _mm256_permute_pd(part, 0x5)
  #define PartSubtractAndAdd         _mm256_addsub_pd
  #define PartLoadMasked(from, mask) _mm256_maskload_pd((const double *)(from), (__m256i)(mask))
#elif defined(NODEAWARE_COMPLEX)
typedef __m256  Part;
typedef int32_t MaskItem;
  #define PartRealParts(part)        _mm256_moveldup_ps(part)
  #define PartImaginaryParts(part)   _mm256_movehdup_ps(part)
  #define PartSwapped(part)          _mm256_permute_ps(part, 0xb1)
  #define PartSubtractAndAdd         _mm256_addsub_ps
  #define PartLoadMasked(from, mask) _mm256_maskload_ps((const float *)(from), (__m256i)(mask))
#else
typedef __m128  Part;
typedef int32_t MaskItem;
  #define PartLoadMasked(from, mask) _mm_maskload_ps(from, (__m128i)(mask))
#endif

SPECIALISED Part PartGather(const KernelScalar *x, const size_t places[])
{
#if !defined(NODEAWARE_SINGLE)
  return _mm256_loadu2_m128d((const double *)(x + places[1]), (const double *)(x + places[0]));
#elif defined(NODEAWARE_COMPLEX)
  double pairs[QUAD_LANES];

  #pragma GCC unroll 4
  for (int lane = 0; lane < QUAD_LANES; lane++) memcpy(&pairs[lane], x + places[lane], sizeof(*x));
  return _mm256_castpd_ps(_mm256_setr_pd(pairs[0], pairs[1], pairs[2], pairs[3]));
#else
  return _mm_setr_ps(x[places[0]], x[places[1]], x[places[2]], x[places[3]]);
#endif
}
