/*
  Solves with LU factors approximately, by a few Jacobi steps for each triangle. Those are products, which suit a
  device as substitution does not. The result is linear in b, and symmetric where the factors are of a symmetric matrix.
*/
#pragma once

#include "sparse/resident.h"

/* Starts as zero. The factors are (I - lower) D (I - upper). */
typedef struct {
  PetscInt      steps;
  Rows          triangles[2];
  ResidentBlock blocks[2];
  Buffer        inverse_pivots, work[2];
} IteratedFactors;

/* Takes PETSc's sequential factors, and a solution x that it found for b. It leaves the triangles without rows unless
   they give that too, which reordered factors do not. */
PetscErrorCode IteratedFactorsCreate(const CsrMatrix *factors, PetscInt entry_count, const PetscScalar b[],
                                     const PetscScalar x[], IteratedFactors *iterated);
/* On the device. The two arrays differ. */
PetscErrorCode IteratedFactorsSolve(IteratedFactors *factors, bool transposed, const PetscScalar b[], PetscScalar x[]);
PetscErrorCode IteratedFactorsDestroy(IteratedFactors *factors);
