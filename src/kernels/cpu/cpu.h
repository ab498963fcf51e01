/*
  What the cpu executor's kernels share. Their bodies, in this folder's headers, name no instruction. An instruction set
  supplies a header like x86/simd.h, includes it before the bodies, and puts them in the table.
*/
#pragma once

#include "kernels/executor.h"

/* All of them. Other numbers than real doubles get only the products with slices. */
#if (defined(__x86_64__) || defined(__AARCH64EL__)) && !defined(NODEAWARE_COMPLEX) && !defined(NODEAWARE_SINGLE)
  #define HAVE_TUNED_KERNELS 1
#else
  #define HAVE_TUNED_KERNELS 0
#endif

/* Compiled for those instructions, so only for a processor that has them. The second comes after the first. */
void                         ExecutorUseAvx2(Executor *executor);
void                         ExecutorUseAvx512(Executor *executor);
extern const TriangleKernels avx2_triangle_kernels;
extern const BlockKernels    avx2_block_kernels;

/* Every AArch64 processor has these. */
void                         ExecutorUseNeon(Executor *executor);
extern const TriangleKernels neon_triangle_kernels;
extern const BlockKernels    neon_block_kernels;

/* For bodies whose constant arguments select a variant. */
#define SPECIALISED static inline __attribute__((always_inline))

/* Calls the function with a constant last argument. */
#define WITH_CONSTANT_HEIGHT(height, function, ...)                                                                    \
  switch (height) {                                                                                                    \
  case 1:                                                                                                              \
    function(__VA_ARGS__, 1);                                                                                          \
    break;                                                                                                             \
  case 2:                                                                                                              \
    function(__VA_ARGS__, 2);                                                                                          \
    break;                                                                                                             \
  case 3:                                                                                                              \
    function(__VA_ARGS__, 3);                                                                                          \
    break;                                                                                                             \
  case 4:                                                                                                              \
    function(__VA_ARGS__, 4);                                                                                          \
    break;                                                                                                             \
  case 5:                                                                                                              \
    function(__VA_ARGS__, 5);                                                                                          \
    break;                                                                                                             \
  case 6:                                                                                                              \
    function(__VA_ARGS__, 6);                                                                                          \
    break;                                                                                                             \
  default:                                                                                                             \
    function(__VA_ARGS__, MAX_BLOCK_SIZE);                                                                             \
  }

enum {
  QUAD_LANES = 4,
  /* One core's own prefetcher leaves memory bandwidth unused; this is a little over one memory latency ahead. */
  PREFETCH_BYTES = 6144,
  /* In values. The more arrays there are of a kind, the less far ahead each must look to stay in the first cache. */
  VECTOR_AHEAD = 256,
  BAND_AHEAD   = 32
};

SPECIALISED void PrefetchAhead(const void *address)
{
  __builtin_prefetch((const char *)address + PREFETCH_BYTES);
}
