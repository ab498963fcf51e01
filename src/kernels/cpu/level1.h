/* Sums, pointwise products and dots of vectors. The processor prefetches these arrays best by itself. */
#pragma once

#include "kernels/cpu/cpu.h"

enum {
  LINES_TOGETHER = 4, /* so many independent sums hide a multiply-add's latency */
  STRIDE         = LINES_TOGETHER * SLICE_LANES,
  DOTS_TOGETHER  = 4
};

SPECIALISED void SumTerms(LinearSum sum, int term_count, bool nontemporal)
{
  /* Adding to -0 changes nothing, not even the sign of a zero. */
  const double start = sum.constant == 0 && term_count ? -0.0 : sum.constant;
  size_t       first = 0;

  for (; first + STRIDE <= sum.count; first += STRIDE) {
    Line results[LINES_TOGETHER] = {LineOf(start), LineOf(start), LineOf(start), LineOf(start)};

    for (int term = 0; term < term_count; term++) {
#pragma GCC unroll 4
      for (size_t i = 0; i < LINES_TOGETHER; i++)
        results[i] =
            LineMultiplyAdd(LineOf(sum.factors[term]), LineLoad(sum.terms[term] + first + i * SLICE_LANES), results[i]);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < LINES_TOGETHER; i++) LinePut(sum.to + first + i * SLICE_LANES, results[i], nontemporal);
  }
  for (; first < sum.count; first++) {
    double result = start;

    for (int term = 0; term < term_count; term++)
      result = __builtin_fma(sum.factors[term], sum.terms[term][first], result);
    sum.to[first] = result;
  }
}

static void Sum(const LinearSum *sum, bool nontemporal)
{
  if (sum->term_count == 2 && !nontemporal) SumTerms(*sum, 2, false);
  else SumTerms(*sum, sum->term_count, nontemporal && CanStream(sum->to));
  if (nontemporal) FinishStreaming();
}

static void MultiplyPointwise(const Pointwise *task, bool nontemporal)
{
  const Pointwise local = *task;
  size_t          i     = 0;

  nontemporal &= CanStream(local.to);
  for (; i + SLICE_LANES <= local.count; i += SLICE_LANES)
    LinePut(local.to + i, LineMultiplyAdd(LineLoad(local.left + i), LineLoad(local.right + i), LineOf(-0.0)),
            nontemporal);
  if (nontemporal) FinishStreaming();
  for (; i < local.count; i++) local.to[i] = local.left[i] * local.right[i];
}

/* The dots share LINES_TOGETHER sums among them. */
SPECIALISED void SomeDots(size_t count, const double *x, size_t other_count, const double *const others[],
                          double results[])
{
  const size_t depth = LINES_TOGETHER / other_count, stride = depth * SLICE_LANES, whole = count - count % stride;
  Line         sums[LINES_TOGETHER] = {LineOf(0), LineOf(0), LineOf(0), LineOf(0)};

  for (size_t first = 0; first < whole; first += stride) {
#pragma GCC unroll 4
    for (size_t i = 0; i < depth * other_count; i++) {
      const size_t place = first + i % depth * SLICE_LANES;

      sums[i] = LineMultiplyAdd(LineLoad(x + place), LineLoad(others[i / depth] + place), sums[i]);
    }
  }
#pragma GCC unroll 4
  for (size_t other = 0; other < other_count; other++) {
    Quad total = QuadZero();

#pragma GCC unroll 4
    for (size_t i = other * depth; i < (other + 1) * depth; i++)
      total = QuadAdd(total, QuadAdd(LineHalf(sums[i], false), LineHalf(sums[i], true)));
    double result = QuadTotal(total);
    for (size_t i = whole; i < count; i++) result = __builtin_fma(x[i], others[other][i], result);
    results[other] = result;
  }
}

static void Dots(size_t count, const double *x, int other_count, const double *const others[], double results[])
{
  for (int first = 0; first < other_count; first += DOTS_TOGETHER) {
    if (other_count - first == 1) SomeDots(count, x, 1, others + first, results + first);
    else if (other_count - first == 2) SomeDots(count, x, 2, others + first, results + first);
    else if (other_count - first == 3) SomeDots(count, x, 3, others + first, results + first);
    else SomeDots(count, x, DOTS_TOGETHER, others + first, results + first);
  }
}
