/* Device code has no _Complex. This has its layout and its alignment, which CUDA's own complex types do not. */
#pragma once

struct KernelScalar {
  KERNEL_REAL real, imaginary;
};

static inline __device__ KernelScalar operator+(KernelScalar a, KernelScalar b)
{
  return {a.real + b.real, a.imaginary + b.imaginary};
}

static inline __device__ KernelScalar operator-(KernelScalar a, KernelScalar b)
{
  return {a.real - b.real, a.imaginary - b.imaginary};
}

static inline __device__ KernelScalar operator*(KERNEL_REAL a, KernelScalar b)
{
  return {a * b.real, a * b.imaginary};
}

static inline __device__ KernelScalar operator*(KernelScalar a, KernelScalar b)
{
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

/* Scaled, so that the square of the divisor neither overflows nor vanishes. */
static inline __device__ KernelScalar operator/(KernelScalar a, KernelScalar b)
{
  const KERNEL_REAL  size      = fabs(b.real) + fabs(b.imaginary);
  const KernelScalar conjugate = {b.real / size, -b.imaginary / size}, product = a * conjugate;
  const KERNEL_REAL  divisor = (b * conjugate).real;

  return {product.real / divisor, product.imaginary / divisor};
}

static inline __device__ bool operator==(KernelScalar a, KernelScalar b)
{
  return a.real == b.real && a.imaginary == b.imaginary;
}
