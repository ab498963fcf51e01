/* The eight lanes of a slice in registers: one of AVX-512, or two of AVX2. Both round alike. */
#pragma once

#include "kernels/cpu/x86/x86.h"

#ifdef __AVX512F__
typedef __m512d Line;

SPECIALISED Line LineOf(double value)
{
  return _mm512_set1_pd(value);
}

SPECIALISED Line LineLoad(const double *from)
{
  return _mm512_loadu_pd(from);
}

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

SPECIALISED void LineStore(double *to, Line line)
{
  _mm512_storeu_pd(to, line);
}

SPECIALISED __m256d LineHalf(Line line, bool high)
{
  return high ? _mm512_extractf64x4_pd(line, 1) : _mm512_castpd512_pd256(line);
}

SPECIALISED Line LineMultiplyAdd(Line left, Line right, Line addend)
{
  return _mm512_fmadd_pd(left, right, addend);
}

SPECIALISED Line LineSubtract(Line left, Line right)
{
  return _mm512_sub_pd(left, right);
}
#else
typedef struct {
  __m256d low, high;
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
  return (Line){_mm256_loadu_pd(from), _mm256_loadu_pd(from + VECTOR_LANES)};
}

SPECIALISED Line LineLoadLanes(const double *from, uint32_t lanes)
{
  return (Line){_mm256_maskload_pd(from, HalfMask(lanes, false)),
                _mm256_maskload_pd(from + VECTOR_LANES, HalfMask(lanes, true))};
}

SPECIALISED Line LinePad(Line line, uint32_t lanes)
{
  const __m256d padding = _mm256_set1_pd(-0.0);

  return (Line){_mm256_blendv_pd(padding, line.low, _mm256_castsi256_pd(HalfMask(lanes, false))),
                _mm256_blendv_pd(padding, line.high, _mm256_castsi256_pd(HalfMask(lanes, true)))};
}

SPECIALISED void LineStore(double *to, Line line)
{
  _mm256_storeu_pd(to, line.low);
  _mm256_storeu_pd(to + VECTOR_LANES, line.high);
}

SPECIALISED __m256d LineHalf(Line line, bool high)
{
  return high ? line.high : line.low;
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

/* Streamed stores need _mm_sfence() before another core reads them. */
SPECIALISED void LinePut(double *to, Line line, bool streams)
{
  if (!streams) {
    LineStore(to, line);
    return;
  }
  _mm_stream_pd(to, _mm256_castpd256_pd128(LineHalf(line, false)));
  _mm_stream_pd(to + 2, _mm256_extractf128_pd(LineHalf(line, false), 1));
  _mm_stream_pd(to + 4, _mm256_castpd256_pd128(LineHalf(line, true)));
  _mm_stream_pd(to + 6, _mm256_extractf128_pd(LineHalf(line, true), 1));
}
