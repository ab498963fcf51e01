/* The registers that parts.h builds on, for NEON. */
#pragma once

#include <arm_neon.h>

#include "kernels/cpu/cpu.h"

/* A Part is one register. Its Mask has an integer for each real. */
#ifdef NODEAWARE_SINGLE
typedef float32x4_t Part;
typedef int32_t     MaskItem;
  #define PartRealParts(part)             vtrn1q_f32(part, part)
  #define PartImaginaryParts(part)        vtrn2q_f32(part, part)
  #define PartSwapped(part)               vrev64q_f32(part)
  #define PartSubtractAndAdd(left, right) vfmaq_f32(left, right, ((Part){-1, 1, -1, 1}))
#else
typedef float64x2_t Part;
typedef int64_t     MaskItem;
  #define PartRealParts(part)             vdupq_laneq_f64(part, 0)
  #define PartImaginaryParts(part)        vdupq_laneq_f64(part, 1)
  #define PartSwapped(part)               vextq_f64(part, part, 1)
  #define PartSubtractAndAdd(left, right) vfmaq_f64(left, right, ((Part){-1, 1}))
#endif

#define PartLoadMasked(from, mask) PartLoadWhere((const KERNEL_REAL *)(from), (Part)(mask))

/* NEON has no masked load. A mask's ones are a NaN, which differs from zero. */
SPECIALISED Part PartLoadWhere(const KERNEL_REAL *from, Part mask)
{
  Part part = {0};

#pragma GCC unroll 4
  for (size_t i = 0; i < sizeof(Part) / sizeof(*from); i++)
    if (mask[i] != 0) part[i] = from[i];
  return part;
}

SPECIALISED Part PartGather(const KernelScalar *x, const size_t places[])
{
#if !defined(NODEAWARE_SINGLE)
  return vld1q_f64((const double *)(x + places[0]));
#elif defined(NODEAWARE_COMPLEX)
  return vcombine_f32(vld1_f32((const float *)(x + places[0])), vld1_f32((const float *)(x + places[1])));
#else
  return (Part){x[places[0]], x[places[1]], x[places[2]], x[places[3]]};
#endif
}
