/* The operations on vectors that the host's kernels and the devices share. */
#pragma once

#include "kernels/formats.h"

enum {
  /* Of one pass. They travel as a GPU kernel's arguments, and more arrays would evict each other from a CPU's cache. */
  MAX_TERMS = 8,
  MAX_DOTS  = 64
};

/* to = constant + the sum of factors times terms. A term may be `to`. */
typedef struct {
  size_t              count;
  KernelScalar       *to;
  KernelScalar        constant;
  int                 term_count;
  KernelScalar        factors[MAX_TERMS];
  const KernelScalar *terms[MAX_TERMS];
} LinearSum;

/* A quotient by zero is as in PETSc: 1 if the numerator is zero too, and else 0. */
typedef struct {
  size_t              count;
  KernelScalar       *to;
  const KernelScalar *left, *right;
  bool                divides;
} Pointwise;

/* Turns a row's residual r into of_current current + of_previous previous + weight inverse_diagonal r. */
typedef struct {
  const KernelScalar *current, *previous, *inverse_diagonal; /* the first two may be the result */
  KERNEL_REAL         of_current, of_previous, weight;
} JacobiStep;
