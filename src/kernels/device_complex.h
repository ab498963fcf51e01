/* Device code has no _Complex. This has its layout and its alignment, which CUDA's own complex types do not. */
#pragma once

#include <math.h>

#if defined(__CUDACC__) || defined(__HIP__)
  #define COMPLEX_OPERATOR static inline __device__
#else
  #define COMPLEX_OPERATOR static inline
#endif

struct KernelScalar {
  KERNEL_REAL real, imaginary;
};

COMPLEX_OPERATOR KernelScalar operator+(KernelScalar a, KernelScalar b)
{
  return {a.real + b.real, a.imaginary + b.imaginary};
}

COMPLEX_OPERATOR KernelScalar operator-(KernelScalar a, KernelScalar b)
{
  return {a.real - b.real, a.imaginary - b.imaginary};
}

COMPLEX_OPERATOR KernelScalar operator*(KERNEL_REAL a, KernelScalar b)
{
  return {a * b.real, a * b.imaginary};
}

COMPLEX_OPERATOR KernelScalar operator*(KernelScalar a, KernelScalar b)
{
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

/* Scaled, so that the square of the divisor neither overflows nor vanishes. */
COMPLEX_OPERATOR KernelScalar operator/(KernelScalar a, KernelScalar b)
{
  const KERNEL_REAL  size      = fabs(b.real) + fabs(b.imaginary);
  const KernelScalar conjugate = {b.real / size, -b.imaginary / size}, product = a * conjugate;
  const KERNEL_REAL  divisor = (b * conjugate).real;

  return {product.real / divisor, product.imaginary / divisor};
}

COMPLEX_OPERATOR bool operator==(KernelScalar a, KernelScalar b)
{
  return a.real == b.real && a.imaginary == b.imaginary;
}
