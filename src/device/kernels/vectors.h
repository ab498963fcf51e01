/* Updates of vectors, with a thread for each entry. */
#pragma once

#include "device/kernels/body.h"
#include "kernels/vectors.h"

#define VECTOR_KERNELS(PLAIN, GROUP)                                                                                   \
  PLAIN(sum, LinearSum, SumElement)                                                                                    \
  PLAIN(add_terms, LongSum, AddTerms)                                                                                  \
  PLAIN(pointwise, Pointwise, PointwiseElement)

BODY void SumElement(const LinearSum *sum, size_t i)
{
  KernelScalar result = sum->constant;

  /* A fixed count unrolls, which keeps the terms in registers. */
  for (int term = 0; term < MAX_TERMS; term++)
    if (term < sum->term_count) result = result + sum->factors[term] * LOAD(sum->terms[term], i);
  STORE(sum->to, i, result);
}

enum {
  MAX_LONG_TERMS = 64 /* twice what GMRES has by default */
};

/* to += the sum of factors times terms */
typedef struct {
  KernelScalar       *to;
  int                 term_count;
  KernelScalar        factors[MAX_LONG_TERMS];
  const KernelScalar *terms[MAX_LONG_TERMS];
} LongSum;

BODY void AddTerms(const LongSum *sum, size_t i)
{
  KernelScalar result = LOAD(sum->to, i);

  ROLLED
  for (int first = 0; first < sum->term_count; first += MAX_TERMS) {
    KernelScalar values[MAX_TERMS];

    UNROLLED
    for (int k = 0; k < MAX_TERMS; k++) {
      values[k] = first + k < sum->term_count ? LOAD(sum->terms[first + k], i) : ScalarOf(0);
    }
    UNROLLED
    for (int k = 0; k < MAX_TERMS; k++) {
      if (first + k < sum->term_count) result = result + sum->factors[first + k] * values[k];
    }
  }
  STORE(sum->to, i, result);
}

BODY void PointwiseElement(const Pointwise *pointwise, size_t i)
{
  const KernelScalar left = LOAD(pointwise->left, i), right = LOAD(pointwise->right, i), zero = {0}, one = {1};

  if (!pointwise->divides) STORE(pointwise->to, i, left * right);
  else if (right == zero) STORE(pointwise->to, i, left == zero ? one : zero);
  else STORE(pointwise->to, i, left / right);
}
