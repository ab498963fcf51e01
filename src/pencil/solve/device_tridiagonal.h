/* The systems of tridiagonal.h on the device. It needs KERNELS_LINES. */
#pragma once

#include "device/device.h"
#include "pencil/solve/tridiagonal.h"

/* Starts as zero, and keeps its memory for the next systems. */
typedef struct {
  LineSolve task;
  size_t    line_count;
  int       axes[3]; /* of the lines, and the faster and the slower across them */
  Buffer    shared_rows, inverse_pivots, spike, found_zero_pivot;
} LineFactors;

/* A band with a layout is a field on the device, which the lower and the upper one must stay. Any other is an array on
   the host. Any band may vary alone, and there is no `fill_diagonals`. Lines are taken in the given memory order. */
PetscErrorCode LineFactorsCompute(const LineSystems *systems, const PetscInt order[3], LineFactors *factors,
                                  bool *zero_pivot);
/* The two fields may be one. */
PetscErrorCode LineFactorsSolve(LineFactors *factors, Field from, Field to);
PetscErrorCode LineFactorsDestroy(LineFactors *factors);
