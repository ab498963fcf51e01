/* The systems of tridiagonal.h on the device. It needs KERNELS_LINES. */
#pragma once

#include "device/device.h"
#include "pencil/fft/tridiagonal.h"

/* Starts as zero, and keeps its memory for the next systems. */
typedef struct {
  LineSolve task;
  size_t    line_count;
  Buffer    shared_rows, inverse_pivots, spike, found_zero_pivot;
} LineFactors;

/* Takes the shape of the systems, and their lower, diagonal and upper coefficients. One that varies is a field on the
   device, which the first and the last must stay. Any other is an array on the host. */
PetscErrorCode LineFactorsCompute(const LineSystems *systems, const LineValues coefficients[3], LineFactors *factors,
                                  bool *zero_pivot);
/* The two fields may be one. */
PetscErrorCode LineFactorsSolve(LineFactors *factors, const PetscScalar from[], PetscScalar to[]);
PetscErrorCode LineFactorsDestroy(LineFactors *factors);
