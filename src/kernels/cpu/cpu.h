/*
  What the cpu executor's kernels share. Their bodies, in this folder's headers, name no instruction. An instruction set
  supplies a header like x86/simd.h, includes it before the bodies, and puts them in the table.
*/
#pragma once

#include "kernels/executor.h"

#if defined(__x86_64__) && !defined(NODEAWARE_COMPLEX) && !defined(NODEAWARE_SINGLE)
  #define HAVE_X86_KERNELS 1
#else
  #define HAVE_X86_KERNELS 0
#endif

/* Compiled for those instructions, so only for a processor that has them. The second comes after the first. */
void ExecutorUseAvx2(Executor *executor);
void ExecutorUseAvx512(Executor *executor);

/* For bodies whose constant arguments select a variant. */
#define SPECIALISED static inline __attribute__((always_inline))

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
