/* What each hand-written device kernel does for one element. It compiles for the host as well, and is tested there. */
#pragma once

#include "device/backend.h"

#ifdef __CUDACC__
  #define ELEMENT static inline __device__
#else
  #define ELEMENT static inline
#endif

ELEMENT void SumElement(const LinearSum *sum, size_t i)
{
  KernelScalar result = sum->constant;

  /* A fixed count unrolls, which keeps the terms in registers. */
  for (int term = 0; term < MAX_TERMS; term++)
    if (term < sum->term_count) result = result + sum->factors[term] * sum->terms[term][i];
  sum->to[i] = result;
}

ELEMENT void PointwiseElement(const Pointwise *pointwise, size_t i)
{
  const KernelScalar left = pointwise->left[i], right = pointwise->right[i], zero = {0}, one = {1};

  if (!pointwise->divides) pointwise->to[i] = left * right;
  else if (right == zero) pointwise->to[i] = left == zero ? one : zero;
  else pointwise->to[i] = left / right;
}

/* There are count times width elements. */
ELEMENT void RouteElement(const Routing *routing, size_t element)
{
  const size_t  width = routing->width, i = width == 1 ? element : element / width, part = element - i * width;
  const size_t  first = routing->starts ? (size_t)routing->starts[i] : i;
  const size_t  end   = routing->starts ? (size_t)routing->starts[i + 1] : i + 1;
  KernelScalar *to    = routing->to + (routing->targets ? (size_t)routing->targets[i] : i) * width + part;
  KernelScalar  sum   = {0};

  if (routing->adds) sum = *to;
  for (size_t k = first; k < end; k++) {
    const KernelScalar value = routing->from[(routing->sources ? (size_t)routing->sources[k] : k) * width + part];

    /* A plain copy keeps the sign of a zero. */
    sum = routing->adds || k > first ? sum + value : value;
  }
  *to = sum;
}

ELEMENT void BoxElement(const BoxCopy *copy, size_t i)
{
  size_t from = 0, to = 0;

  for (int axis = 0; axis < BOX_AXES; axis++) {
    if (axis >= copy->axis_count) continue;
    /* A GPU divides 32 bits several times faster than 64. */
    const size_t rest  = axis + 1 == copy->axis_count ? 0
                         : copy->count <= UINT32_MAX  ? (uint32_t)i / (uint32_t)copy->extents[axis]
                                                      : i / copy->extents[axis];
    const size_t place = i - rest * copy->extents[axis];

    from += place * copy->from_strides[axis];
    to += place * copy->to_strides[axis];
    i = rest;
  }
  const KernelScalar scale = {copy->scale};
  const KernelScalar value = copy->scale == 1 ? copy->from[from] : scale * copy->from[from];
  copy->to[to]             = copy->adds ? copy->to[to] + value : value;
}
