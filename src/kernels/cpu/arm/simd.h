/*
  The operations of x86/simd.h, for NEON. Each rounds as it does there, so both processors give the same bits.

  A Quad is two registers, and a Line four. They are structures because gcc keeps its own wider vectors in memory.
*/
#pragma once

#include <arm_neon.h>

#include "kernels/cpu/cpu.h"

typedef struct {
  float64x2_t pairs[2];
} Quad;

typedef struct {
  int64x2_t pairs[2];
} Counts;

typedef struct {
  Quad low, high;
} Line;

#define QuadOfPairs(low, high)                 ((Quad){{low, high}})
#define QuadZero()                             QuadOf(0)
#define QuadScale(factor, quad)                QuadMultiply(QuadOf(factor), quad)
#define QuadBroadcast(from)                    QuadOf(*(from))
#define QuadLoadAligned(from)                  QuadLoad(from)
#define QuadLane(quad, lane)                   ((quad).pairs[(lane) / 2][(lane) % 2])
#define CountsOf(first, second, third, fourth) ((Counts){{{first, second}, {third, fourth}}})

SPECIALISED Quad QuadOf(double value)
{
  return QuadOfPairs(vdupq_n_f64(value), vdupq_n_f64(value));
}

SPECIALISED Quad QuadAdd(Quad left, Quad right)
{
  return QuadOfPairs(left.pairs[0] + right.pairs[0], left.pairs[1] + right.pairs[1]);
}

SPECIALISED Quad QuadSubtract(Quad left, Quad right)
{
  return QuadOfPairs(left.pairs[0] - right.pairs[0], left.pairs[1] - right.pairs[1]);
}

SPECIALISED Quad QuadMultiply(Quad left, Quad right)
{
  return QuadOfPairs(left.pairs[0] * right.pairs[0], left.pairs[1] * right.pairs[1]);
}

SPECIALISED Quad QuadMultiplyAdd(Quad left, Quad right, Quad addend)
{
  return QuadOfPairs(vfmaq_f64(addend.pairs[0], left.pairs[0], right.pairs[0]),
                     vfmaq_f64(addend.pairs[1], left.pairs[1], right.pairs[1]));
}

SPECIALISED Quad QuadMultiplySubtract(Quad left, Quad right, Quad minuend)
{
  return QuadOfPairs(vfmsq_f64(minuend.pairs[0], left.pairs[0], right.pairs[0]),
                     vfmsq_f64(minuend.pairs[1], left.pairs[1], right.pairs[1]));
}

SPECIALISED double QuadTotal(Quad quad)
{
  return vaddvq_f64(quad.pairs[0]) + vaddvq_f64(quad.pairs[1]);
}

SPECIALISED Quad QuadSwapHalves(Quad quad)
{
  return QuadOfPairs(quad.pairs[1], quad.pairs[0]);
}

SPECIALISED Quad QuadEvenLanesTwice(Quad quad)
{
  return QuadOfPairs(vdupq_laneq_f64(quad.pairs[0], 0), vdupq_laneq_f64(quad.pairs[1], 0));
}

SPECIALISED Quad QuadOddLanesTwice(Quad quad)
{
  return QuadOfPairs(vdupq_laneq_f64(quad.pairs[0], 1), vdupq_laneq_f64(quad.pairs[1], 1));
}

SPECIALISED Quad QuadLoad(const double *from)
{
  return QuadOfPairs(vld1q_f64(from), vld1q_f64(from + 2));
}

SPECIALISED Quad QuadLoadEachTwice(const double *pair)
{
  return QuadOfPairs(vld1q_dup_f64(pair), vld1q_dup_f64(pair + 1));
}

SPECIALISED Quad QuadLoadSingles(const float *from)
{
  const float32x4_t singles = vld1q_f32(from);

  return QuadOfPairs(vcvt_f64_f32(vget_low_f32(singles)), vcvt_high_f64_f32(singles));
}

/* NEON has no masked load. The branches are the same for a whole run of slices. */
SPECIALISED float64x2_t PairLoadLanes(const double *from, uint32_t lanes)
{
  if ((lanes & 3) == 3) return vld1q_f64(from);
  return (float64x2_t){lanes & 1 ? from[0] : 0, lanes & 2 ? from[1] : 0};
}

SPECIALISED Quad QuadLoadLanes(const double *from, uint32_t lanes)
{
  return QuadOfPairs(PairLoadLanes(from, lanes), PairLoadLanes(from + 2, lanes >> 2));
}

SPECIALISED Quad QuadLoadFirst(const double *from, size_t count)
{
  return QuadLoadLanes(from, (1U << count) - 1);
}

SPECIALISED void QuadStoreFirst(double *to, Quad quad, size_t count)
{
  if (count > 1) vst1q_f64(to, quad.pairs[0]);
  if (count == QUAD_LANES) vst1q_f64(to + 2, quad.pairs[1]);
  if (count % 2) to[count - 1] = QuadLane(quad, count - 1);
}

SPECIALISED void QuadStore(double *to, Quad quad)
{
  QuadStoreFirst(to, quad, QUAD_LANES);
}

SPECIALISED Quad QuadGather(const double *x, size_t first, size_t second, size_t third, size_t fourth)
{
  return QuadOfPairs(vcombine_f64(vld1_f64(x + first), vld1_f64(x + second)),
                     vcombine_f64(vld1_f64(x + third), vld1_f64(x + fourth)));
}

SPECIALISED void QuadScatter(double *y, const uint16_t *places, Quad quad)
{
#pragma GCC unroll 4
  for (int lane = 0; lane < QUAD_LANES; lane++) y[places[lane]] = QuadLane(quad, lane);
}

SPECIALISED Counts CountsNext(Counts counts)
{
  return (Counts){{counts.pairs[0] + 1, counts.pairs[1] + 1}};
}

SPECIALISED Counts CountsExceed(Counts left, Counts right)
{
  return (Counts){
      {(int64x2_t)vcgtq_s64(left.pairs[0], right.pairs[0]), (int64x2_t)vcgtq_s64(left.pairs[1], right.pairs[1])}};
}

SPECIALISED Quad QuadSelect(Quad otherwise, Quad quad, Counts mask)
{
  return QuadOfPairs(vbslq_f64((uint64x2_t)mask.pairs[0], quad.pairs[0], otherwise.pairs[0]),
                     vbslq_f64((uint64x2_t)mask.pairs[1], quad.pairs[1], otherwise.pairs[1]));
}

SPECIALISED Quad QuadKeepLonger(Quad quad, const uint16_t lengths[], size_t step)
{
  const int32x4_t mask = vmovl_s16((int16x4_t)vcgt_u16(vld1_u16(lengths), vdup_n_u16((uint16_t)step)));

  return QuadSelect(QuadZero(), quad, (Counts){{vmovl_s32(vget_low_s32(mask)), vmovl_high_s32(mask)}});
}

SPECIALISED Quad QuadPad(Quad quad, uint32_t lanes)
{
  const int64x2_t all = vdupq_n_s64(lanes), low = {1, 2}, high = {4, 8};

  return QuadSelect(QuadOf(-0.0), quad, (Counts){{(int64x2_t)vtstq_s64(all, low), (int64x2_t)vtstq_s64(all, high)}});
}

#define LineOfHalves(low, high) ((Line){low, high})

SPECIALISED Line LineOf(double value)
{
  return (Line){QuadOf(value), QuadOf(value)};
}

SPECIALISED Quad LineHalf(Line line, bool high)
{
  return high ? line.high : line.low;
}

SPECIALISED Line LineLoad(const double *from)
{
  return (Line){QuadLoad(from), QuadLoad(from + QUAD_LANES)};
}

SPECIALISED Line LineLoadLanes(const double *from, uint32_t lanes)
{
  if (lanes == ALL_LANES) return LineLoad(from);
  return (Line){QuadLoadLanes(from, lanes), QuadLoadLanes(from + QUAD_LANES, lanes >> QUAD_LANES)};
}

SPECIALISED Line LinePad(Line line, uint32_t lanes)
{
  return (Line){QuadPad(line.low, lanes), QuadPad(line.high, lanes >> QUAD_LANES)};
}

SPECIALISED void LineStore(double *to, Line line)
{
  QuadStore(to, line.low);
  QuadStore(to + QUAD_LANES, line.high);
}

SPECIALISED Line LineMultiplyAdd(Line left, Line right, Line addend)
{
  return (Line){QuadMultiplyAdd(left.low, right.low, addend.low), QuadMultiplyAdd(left.high, right.high, addend.high)};
}

SPECIALISED Line LineSubtract(Line left, Line right)
{
  return (Line){QuadSubtract(left.low, right.low), QuadSubtract(left.high, right.high)};
}

/* ARM's server cores notice a run of whole lines by themselves, and then write it without fetching it. */
#define CanStream(to)                  false
#define FinishStreaming()              ((void)0)
#define LinePut(to, line, nontemporal) LineStore(to, line)
