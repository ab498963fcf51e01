/*
  What the products with slices need of a simd.h, for complex numbers or single precision. It builds on the Part of an
  other_numbers.h. Nothing is fused, so that they round as the reference's CSR product does.
*/
#pragma once

#include "kernels/cpu/cpu.h"

typedef MaskItem Mask __attribute__((vector_size(sizeof(Part))));

enum {
  PART_LANES = sizeof(Part) / sizeof(KernelScalar),
  PART_REALS = sizeof(Part) / sizeof(KERNEL_REAL),
  QUAD_PARTS = QUAD_LANES / PART_LANES
};

typedef struct {
  Part parts[QUAD_PARTS];
} Quad;

typedef struct {
  Quad low, high;
} Line;

/* The Quad whose part i is the expression. */
#define QUAD_BY_PARTS(expression)                                                                                      \
  __extension__({                                                                                                      \
    Quad result_;                                                                                                      \
    _Pragma("GCC unroll 4") for (size_t i = 0; i < QUAD_PARTS; i++) result_.parts[i] = (expression);                   \
    result_;                                                                                                           \
  })

SPECIALISED Part PartLoad(const KernelScalar *from)
{
  Part part;

  memcpy(&part, from, sizeof(part));
  return part;
}

SPECIALISED Part PartMultiply(Part left, Part right)
{
#ifdef NODEAWARE_COMPLEX
  return PartSubtractAndAdd(PartRealParts(left) * right, PartImaginaryParts(left) * PartSwapped(right));
#else
  return left * right;
#endif
}

/* The lowest bit is the part's first lane. */
SPECIALISED Mask PartMask(uint32_t lanes)
{
  Mask bits = {0};

#pragma GCC unroll 8
  for (int i = 0; i < PART_REALS; i++) bits[i] = 1 << i * PART_LANES / PART_REALS;
  return (bits & (MaskItem)lanes) == bits;
}

#define QuadLoadAligned QuadLoad

SPECIALISED Quad QuadZero(void)
{
  return QUAD_BY_PARTS((Part){0});
}

SPECIALISED Quad QuadLoad(const KernelScalar *from)
{
  return QUAD_BY_PARTS(PartLoad(from + i * PART_LANES));
}

SPECIALISED Quad QuadAdd(Quad left, Quad right)
{
  return QUAD_BY_PARTS(left.parts[i] + right.parts[i]);
}

SPECIALISED Quad QuadSubtract(Quad left, Quad right)
{
  return QUAD_BY_PARTS(left.parts[i] - right.parts[i]);
}

SPECIALISED Quad QuadMultiply(Quad left, Quad right)
{
  return QUAD_BY_PARTS(PartMultiply(left.parts[i], right.parts[i]));
}

SPECIALISED Quad QuadScale(KERNEL_REAL factor, Quad quad)
{
  return QUAD_BY_PARTS(factor * quad.parts[i]);
}

SPECIALISED Quad QuadMultiplyAdd(Quad left, Quad right, Quad addend)
{
  return QuadAdd(addend, QuadMultiply(left, right));
}

SPECIALISED Quad QuadKeep(Quad quad, uint32_t lanes)
{
  return QUAD_BY_PARTS((Part)((Mask)quad.parts[i] & PartMask(lanes >> i * PART_LANES)));
}

SPECIALISED Quad QuadKeepLonger(Quad quad, const uint16_t lengths[], size_t step)
{
  return QuadKeep(quad,
                  (lengths[0] > step) | (lengths[1] > step) << 1 | (lengths[2] > step) << 2 | (lengths[3] > step) << 3);
}

SPECIALISED Quad QuadGather(const KernelScalar *x, size_t first, size_t second, size_t third, size_t fourth)
{
  const size_t places[] = {first, second, third, fourth};

  return QUAD_BY_PARTS(PartGather(x, places + i * PART_LANES));
}

SPECIALISED void QuadScatter(KernelScalar *y, const uint16_t places[], Quad quad)
{
#pragma GCC unroll 4
  for (int lane = 0; lane < QUAD_LANES; lane++)
    memcpy(y + places[lane], (const char *)&quad + lane * sizeof(*y), sizeof(*y));
}

#define LineOf(zero)            ((Line){QuadZero(), QuadZero()})
#define LineOfHalves(low, high) ((Line){low, high})
#define CanStream(to)           false
#define FinishStreaming()       ((void)0)

SPECIALISED Quad LineHalf(Line line, bool high)
{
  return high ? line.high : line.low;
}

SPECIALISED Line LineLoad(const KernelScalar *from)
{
  return (Line){QuadLoad(from), QuadLoad(from + QUAD_LANES)};
}

SPECIALISED Line LineLoadLanes(const KernelScalar *from, uint32_t lanes)
{
  return (Line){QUAD_BY_PARTS(PartLoadMasked(from + i * PART_LANES, PartMask(lanes >> i * PART_LANES))),
                QUAD_BY_PARTS(PartLoadMasked(from + QUAD_LANES + i * PART_LANES,
                                             PartMask(lanes >> (QUAD_LANES + i * PART_LANES))))};
}

/* Negating twice leaves the padding, -0, in the other lanes. */
SPECIALISED Line LinePad(Line line, uint32_t lanes)
{
  return (Line){QuadScale(-1, QuadKeep(QuadScale(-1, line.low), lanes)),
                QuadScale(-1, QuadKeep(QuadScale(-1, line.high), lanes >> QUAD_LANES))};
}

SPECIALISED Line LineMultiplyAdd(Line left, Line right, Line addend)
{
  return (Line){QuadMultiplyAdd(left.low, right.low, addend.low), QuadMultiplyAdd(left.high, right.high, addend.high)};
}

SPECIALISED void LinePut(KernelScalar *to, Line line, bool nontemporal)
{
#pragma GCC unroll 4
  for (size_t i = 0; i < QUAD_PARTS; i++) {
    memcpy(to + i * PART_LANES, &line.low.parts[i], sizeof(Part));
    memcpy(to + QUAD_LANES + i * PART_LANES, &line.high.parts[i], sizeof(Part));
  }
}
