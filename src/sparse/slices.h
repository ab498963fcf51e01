/* The two kinds of slice, as PackedAnalyse() and PackedFill() use them. */
#pragma once

#include "sparse/packed.h"

typedef enum {
  ROW_PLACED,  /* in a diagonal slice */
  ROW_FREE,    /* still to be placed */
  ROW_FOLLOWER /* free, and with the same columns as the row before */
} RowState;

/* -0 times the +0 that a kernel puts in a gap changes no sum, not even the sign of a zero. */
#define PADDING ((KernelScalar)-0.0)

/* With `always`, takes every slice that is smaller than in AIJ; otherwise those that also beat sorted slices. */
PetscErrorCode DiagonalSlicesAnalyse(const CsrMatrix *csr, bool always, uint8_t states[], PackedMatrix *packed);
PetscErrorCode DiagonalSlicesFill(const CsrMatrix *csr, Repeats *repeats, PackedMatrix *packed);

/* Places all remaining rows, in slices of at most this height or in CSR. Height 0 leaves them all in CSR. */
PetscErrorCode SortedSlicesAnalyse(const CsrMatrix *csr, int max_height, const uint8_t states[], PackedMatrix *packed);
PetscErrorCode SortedSlicesFill(const CsrMatrix *csr, Repeats *repeats, PackedMatrix *packed);
