/* ProductFinish() for four rows at once, with the same bits. */
#pragma once

#include "kernels/cpu/cpu.h"

/* The rows lie at these places from the first, or follow it if there are none. */
SPECIALISED Quad LoadRows(const KernelScalar *first, const uint16_t places[])
{
  return places ? QuadGather(first, places[0], places[1], places[2], places[3]) : QuadLoad(first);
}

/* What a product that subtracts makes of its sums. */
SPECIALISED Quad SubtractSums(Product product, size_t row, const uint16_t places[], Quad sums)
{
  const JacobiStep *step     = product.step;
  const Quad        residual = QuadSubtract(product.addend ? LoadRows(product.addend + row, places) : QuadZero(), sums);

  if (!step) return residual;
  const Quad kept = QuadAdd(QuadScale(step->of_current, LoadRows(step->current + row, places)),
                            QuadScale(step->of_previous, LoadRows(step->previous + row, places)));
  return QuadAdd(kept, QuadScale(step->weight, QuadMultiply(LoadRows(step->inverse_diagonal + row, places), residual)));
}
