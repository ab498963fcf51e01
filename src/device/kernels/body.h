/*
  What a kernel's body is written with. The same text compiles for a device, and for the checking executor on the host.

  A plain body does one thread's work:
    BODY void Name(const Task *task, size_t thread)
  A group's body does one thread's work in one phase, and all its threads finish a phase before any starts the next.
  Only what is in `shared` lasts from phase to phase:
    BODY void Name(const Task *task, Shared *shared, size_t group, unsigned thread, int phase)
*/
#pragma once

#include "kernels/formats.h"

#if defined(__CUDACC__) || defined(__HIP__)
  #define BODY     static inline __device__
  #define UNROLLED _Pragma("unroll")
  #define ROLLED   _Pragma("unroll 1")
#else
  #define BODY static inline
  #define UNROLLED
  #define ROLLED
#endif

/* Every access to the device's memory. The checking executor has its own, which check bounds and count bytes. */
#ifndef LOAD
  #define LOAD(array, index)         ((array)[index])
  #define STORE(array, index, value) ((void)((array)[index] = (value)))
#endif

enum {
  GROUP_THREADS = 256 /* a multiple of every device's warp */
};

static inline size_t GroupsFor(size_t items, size_t items_in_group)
{
  return (items + items_in_group - 1) / items_in_group;
}

BODY KernelScalar ScalarOf(KERNEL_REAL real)
{
  const KernelScalar scalar = {real};

  return scalar;
}

BODY KernelScalar Conjugate(KernelScalar value)
{
#if defined(NODEAWARE_COMPLEX) && defined(__cplusplus)
  value.imaginary = -value.imaginary;
#elif defined(NODEAWARE_COMPLEX)
  __imag__ value         = -__imag__ value;
#endif
  return value;
}

/* The sum of the parts' sizes, which cannot overflow as their squares can. */
BODY KERNEL_REAL Magnitude(KernelScalar value)
{
#if defined(NODEAWARE_COMPLEX) && defined(__cplusplus)
  const KERNEL_REAL real = value.real, imaginary = value.imaginary;
#elif defined(NODEAWARE_COMPLEX)
  const KERNEL_REAL real = __real__ value, imaginary = __imag__ value;
#else
  const KERNEL_REAL real = value, imaginary = 0;
#endif
  return (real < 0 ? -real : real) + (imaginary < 0 ? -imaginary : imaginary);
}
