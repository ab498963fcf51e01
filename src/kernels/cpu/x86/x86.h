/* Kernels for AVX2 with FMA, and for AVX-512. Only files named *_avx2.c and *_avx512.c are compiled for those. */
#pragma once

#include "kernels/executor.h"

#if defined(__x86_64__) && !defined(NODEAWARE_COMPLEX) && !defined(NODEAWARE_SINGLE)
  #define HAVE_X86_KERNELS 1
#else
  #define HAVE_X86_KERNELS 0
#endif

void MultiplyCsrAvx2(const CsrMatrix *matrix, RowList rows, Product product);
void AddTransposedCsrAvx2(const CsrMatrix *matrix, RowList rows, Product product);
void MultiplyPanelAvx2(const CsrMatrix *matrix, RowList rows, PanelProduct product);
void MultiplyDiagonalAvx2(const DiagonalSlices *slices, Product product);
void MultiplyDiagonalAvx512(const DiagonalSlices *slices, Product product);
void MultiplySortedAvx2(const SortedSlices *slices, Product product);
void SubstituteAvx2(const Triangle *triangle, Substitution task);
void SumAvx2(const LinearSum *sum, bool streams);
void MultiplyPointwiseAvx2(const Pointwise *task, bool streams);
void DotsAvx2(size_t count, const KernelScalar *x, int other_count, const KernelScalar *const others[],
              KernelScalar results[]);

#if HAVE_X86_KERNELS && defined(__AVX2__)
  #include <immintrin.h>

  /* For bodies whose constant arguments select a variant. */
  #define SPECIALISED static inline __attribute__((always_inline))

enum {
  VECTOR_LANES = 4,
  /* One core's own prefetcher leaves memory bandwidth unused; this is a little over one memory latency ahead. */
  PREFETCH_BYTES = 6144
};

SPECIALISED void PrefetchAhead(const void *address)
{
  __builtin_prefetch((const char *)address + PREFETCH_BYTES);
}

/* Four loads and three blends beat the gather instruction on AMD, and on Intel since its microcode slowed it. */
SPECIALISED __m256d Gather(const double *x, size_t first, size_t second, size_t third, size_t fourth)
{
  const __m256d low  = _mm256_blend_pd(_mm256_broadcast_sd(x + first), _mm256_broadcast_sd(x + second), 0x2);
  const __m256d high = _mm256_blend_pd(_mm256_broadcast_sd(x + third), _mm256_broadcast_sd(x + fourth), 0x8);

  return _mm256_blend_pd(low, high, 0xc);
}
#endif
