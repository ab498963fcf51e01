/* A write through a raw pointer raises no state. A few of the values show most such writes. */
#pragma once

#include "sparse/pair.h"

enum {
  /* Samples span whole rows of the usual stencils, and take a few nanoseconds to compare. */
  SAMPLE_COUNT  = 4,
  SAMPLE_VALUES = 32
};

typedef struct {
  KernelScalar values[SAMPLE_COUNT][SAMPLE_VALUES];
} ValueSamples;

static inline size_t SampleLength(const CsrMatrix *csr)
{
  return (size_t)PetscMin(CsrEntryCount(csr), SAMPLE_VALUES);
}

static inline const KernelScalar *SampleOf(const CsrMatrix *csr, size_t sample)
{
  return csr->values + ((size_t)CsrEntryCount(csr) - SampleLength(csr)) * sample / (SAMPLE_COUNT - 1);
}

static inline void SamplesTake(const CsrMatrix *csr, ValueSamples *samples)
{
  for (size_t i = 0; i < SAMPLE_COUNT; i++)
    memcpy(samples->values[i], SampleOf(csr, i), SampleLength(csr) * sizeof(KernelScalar));
}

static inline bool SamplesDiffer(const CsrMatrix *csr, const ValueSamples *samples)
{
  for (size_t i = 0; i < SAMPLE_COUNT; i++)
    if (memcmp((const void *)samples->values[i], SampleOf(csr, i), SampleLength(csr) * sizeof(KernelScalar)) != 0)
      return true;
  return false;
}
