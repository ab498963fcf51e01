/* Updates of vectors, with a thread for each entry. */
#pragma once

#include "device/kernels/body.h"
#include "kernels/vectors.h"

#define VECTOR_KERNELS(PLAIN, GROUP)                                                                                   \
  PLAIN(sum, LinearSum, SumElement)                                                                                    \
  PLAIN(pointwise, Pointwise, PointwiseElement)

BODY void SumElement(const LinearSum *sum, size_t i)
{
  KernelScalar result = sum->constant;

  /* A fixed count unrolls, which keeps the terms in registers. */
  for (int term = 0; term < MAX_TERMS; term++)
    if (term < sum->term_count) result = result + sum->factors[term] * LOAD(sum->terms[term], i);
  STORE(sum->to, i, result);
}

BODY void PointwiseElement(const Pointwise *pointwise, size_t i)
{
  const KernelScalar left = LOAD(pointwise->left, i), right = LOAD(pointwise->right, i), zero = {0}, one = {1};

  if (!pointwise->divides) STORE(pointwise->to, i, left * right);
  else if (right == zero) STORE(pointwise->to, i, left == zero ? one : zero);
  else STORE(pointwise->to, i, left / right);
}
