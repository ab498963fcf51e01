/*
  The SIMD operations that the kernels' bodies use, for AVX2 with FMA and for AVX-512. Both round alike.

  A Quad is four doubles, and Counts four 64-bit integers. The bodies touch them only through these operations.
  A Line is the eight lanes of a slice: one register of AVX-512, or two of AVX2.
*/
#pragma once

#include <immintrin.h>

#include "kernels/cpu/cpu.h"

typedef __m256d Quad;
typedef __m256i Counts;

#define QuadZero()                                 _mm256_setzero_pd()
#define QuadOf(value)                              _mm256_set1_pd(value)
#define QuadAdd(left, right)                       _mm256_add_pd(left, right)
#define QuadMultiply(left, right)                  _mm256_mul_pd(left, right)
#define QuadScale(factor, quad)                    _mm256_mul_pd(QuadOf(factor), quad)
#define QuadSubtract(left, right)                  _mm256_sub_pd(left, right)
#define QuadLoadEachTwice(pair)                    _mm256_permute_pd(_mm256_broadcast_pd((const __m128d *)(pair)), 0xc)
#define QuadSwapHalves(quad)                       _mm256_permute2f128_pd(quad, quad, 1)
#define QuadBroadcast(from)                        _mm256_broadcast_sd(from)
#define QuadLoad(from)                             _mm256_loadu_pd(from)
#define QuadLoadAligned(from)                      _mm256_load_pd(from)
#define QuadLoadSingles(from)                      _mm256_cvtps_pd(_mm_loadu_ps(from))
#define QuadStore(to, quad)                        _mm256_storeu_pd(to, quad)
#define QuadMultiplySubtract(left, right, minuend) _mm256_fnmadd_pd(left, right, minuend)
#define QuadMultiplyAdd(left, right, addend)       _mm256_fmadd_pd(left, right, addend)

#define QuadLane(quad, lane)                   ((quad)[lane]) /* it can be assigned to */
#define QuadEvenLanesTwice(quad)               ((Quad){(quad)[0], (quad)[0], (quad)[2], (quad)[2]})
#define QuadOddLanesTwice(quad)                ((Quad){(quad)[1], (quad)[1], (quad)[3], (quad)[3]})
#define CountsOf(first, second, third, fourth) ((Counts){first, second, third, fourth})
#define CountsNext(counts)                     ((counts) + 1)

/* The first gives a mask. Outside it, the second gives `otherwise`. */
#define CountsExceed(left, right)         _mm256_castsi256_pd(_mm256_cmpgt_epi64(left, right))
#define QuadSelect(otherwise, quad, mask) _mm256_blendv_pd(otherwise, quad, mask)

SPECIALISED double QuadTotal(Quad quad)
{
  return (quad[0] + quad[1]) + (quad[2] + quad[3]);
}

/* For a constant count. The other lanes are zero, and their memory is not touched. */
SPECIALISED Quad QuadLoadFirst(const double *from, size_t count)
{
  if (count == 1) return _mm256_zextpd128_pd256(_mm_load_sd(from));
  if (count == 2) return _mm256_zextpd128_pd256(_mm_loadu_pd(from));
  return count == 3 ? _mm256_maskload_pd(from, _mm256_setr_epi64x(-1, -1, -1, 0)) : QuadLoad(from);
}

/* A masked store is slow on AMD, and a load that follows it must wait. */
SPECIALISED void QuadStoreFirst(double *to, Quad quad, size_t count)
{
  if (count == QUAD_LANES) QuadStore(to, quad);
  else if (count > 1) _mm_storeu_pd(to, _mm256_castpd256_pd128(quad));
  if (count % 2) to[count - 1] = quad[count - 1];
}

/* Zero in the lanes whose lengths do not pass the step. */
SPECIALISED Quad QuadKeepLonger(Quad quad, const uint16_t lengths[], size_t step)
{
  const Counts counts = _mm256_cvtepu16_epi64(_mm_loadl_epi64((const __m128i *)lengths));

  return _mm256_and_pd(quad, CountsExceed(counts, _mm256_set1_epi64x((long long)step)));
}

/* Four loads and three blends beat the gather instruction on AMD, and on Intel since its microcode slowed it. */
SPECIALISED Quad QuadGather(const double *x, size_t first, size_t second, size_t third, size_t fourth)
{
  const Quad low  = _mm256_blend_pd(QuadBroadcast(x + first), QuadBroadcast(x + second), 0x2);
  const Quad high = _mm256_blend_pd(QuadBroadcast(x + third), QuadBroadcast(x + fourth), 0x8);

  return _mm256_blend_pd(low, high, 0xc);
}

SPECIALISED void QuadScatter(double *y, const uint16_t *places, Quad quad)
{
  const __m128d low = _mm256_castpd256_pd128(quad), high = _mm256_extractf128_pd(quad, 1);

  _mm_storel_pd(y + places[0], low);
  _mm_storeh_pd(y + places[1], low);
  _mm_storel_pd(y + places[2], high);
  _mm_storeh_pd(y + places[3], high);
}

#ifdef __AVX512F__
typedef __m512d Line;

  #define LineOf(value)                        _mm512_set1_pd(value)
  #define LineLoad(from)                       _mm512_loadu_pd(from)
  #define LineStore(to, line)                  _mm512_storeu_pd(to, line)
  #define LineMultiplyAdd(left, right, addend) _mm512_fmadd_pd(left, right, addend)
  #define LineSubtract(left, right)            _mm512_sub_pd(left, right)

/* Gives +0 in the other lanes, and touches no memory there. */
SPECIALISED Line LineLoadLanes(const double *from, uint32_t lanes)
{
  return _mm512_maskz_loadu_pd((__mmask8)lanes, from);
}

/* Gives the padding, -0, in the other lanes. */
SPECIALISED Line LinePad(Line line, uint32_t lanes)
{
  return _mm512_mask_mov_pd(LineOf(-0.0), (__mmask8)lanes, line);
}

SPECIALISED Quad LineHalf(Line line, bool high)
{
  return high ? _mm512_extractf64x4_pd(line, 1) : _mm512_castpd512_pd256(line);
}

SPECIALISED Line LineOfHalves(Quad low, Quad high)
{
  return _mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1);
}
#else
typedef struct {
  Quad low, high;
} Line;

/* Masks are read from each lane's sign bit. */
SPECIALISED __m256i HalfMask(uint32_t lanes, bool high)
{
  const __m256i shifts = high ? _mm256_setr_epi64x(59, 58, 57, 56) : _mm256_setr_epi64x(63, 62, 61, 60);

  return _mm256_sllv_epi64(_mm256_set1_epi32((int)lanes), shifts);
}

SPECIALISED Line LineOf(double value)
{
  return (Line){_mm256_set1_pd(value), _mm256_set1_pd(value)};
}

SPECIALISED Line LineLoad(const double *from)
{
  return (Line){_mm256_loadu_pd(from), _mm256_loadu_pd(from + QUAD_LANES)};
}

SPECIALISED Line LineLoadLanes(const double *from, uint32_t lanes)
{
  return (Line){_mm256_maskload_pd(from, HalfMask(lanes, false)),
                _mm256_maskload_pd(from + QUAD_LANES, HalfMask(lanes, true))};
}

SPECIALISED Line LinePad(Line line, uint32_t lanes)
{
  const Quad padding = _mm256_set1_pd(-0.0);

  return (Line){_mm256_blendv_pd(padding, line.low, _mm256_castsi256_pd(HalfMask(lanes, false))),
                _mm256_blendv_pd(padding, line.high, _mm256_castsi256_pd(HalfMask(lanes, true)))};
}

SPECIALISED void LineStore(double *to, Line line)
{
  _mm256_storeu_pd(to, line.low);
  _mm256_storeu_pd(to + QUAD_LANES, line.high);
}

SPECIALISED Quad LineHalf(Line line, bool high)
{
  return high ? line.high : line.low;
}

SPECIALISED Line LineOfHalves(Quad low, Quad high)
{
  return (Line){low, high};
}

SPECIALISED Line LineMultiplyAdd(Line left, Line right, Line addend)
{
  return (Line){_mm256_fmadd_pd(left.low, right.low, addend.low), _mm256_fmadd_pd(left.high, right.high, addend.high)};
}

SPECIALISED Line LineSubtract(Line left, Line right)
{
  return (Line){_mm256_sub_pd(left.low, right.low), _mm256_sub_pd(left.high, right.high)};
}
#endif

/* PETSc aligns its arrays to no more than this. */
SPECIALISED bool CanStream(const double *to)
{
  return (uintptr_t)to % sizeof(__m128d) == 0;
}

/* Streaming stores need this before another core reads them. */
#define FinishStreaming() _mm_sfence()

SPECIALISED void LinePut(double *to, Line line, bool nontemporal)
{
  if (!nontemporal) {
    LineStore(to, line);
    return;
  }
  _mm_stream_pd(to, _mm256_castpd256_pd128(LineHalf(line, false)));
  _mm_stream_pd(to + 2, _mm256_extractf128_pd(LineHalf(line, false), 1));
  _mm_stream_pd(to + 4, _mm256_castpd256_pd128(LineHalf(line, true)));
  _mm_stream_pd(to + 6, _mm256_extractf128_pd(LineHalf(line, true), 1));
}
