/* What SOR does for any storage, given a sweep from zero and a residual. */
#pragma once

#include "mat/distdiagimpl.h"

#define SOR_FORWARD  (SOR_FORWARD_SWEEP | SOR_LOCAL_FORWARD_SWEEP)
#define SOR_BACKWARD (SOR_BACKWARD_SWEEP | SOR_LOCAL_BACKWARD_SWEEP)

typedef PetscErrorCode SorFn(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer,
                             PetscInt inner, Vec x);

typedef struct {
  /* b may be x. PETSc's routine takes over unless x is finite. */
  PetscErrorCode (*from_zero)(void *context, MatSORType type, const PetscScalar b[], PetscScalar x[], bool *is_finite);
  PetscErrorCode (*multiply)(void *context, Product product);
  void           *context;
  SorFn          *petsc;
  const Executor *executor;
  PetscScalar   **correction; /* allocated when first needed; the owner frees it */
} Sweeper;

/* Sweeps in one direction or both, with no shift, and an omega that can converge. */
static inline bool SorIsPlain(Mat A, PetscReal omega, MatSORType type, PetscReal shift)
{
  return A->rmap->n == A->cmap->n && A->rmap->n && shift == 0 && omega > 0 && omega < 2 &&
         type & (SOR_FORWARD | SOR_BACKWARD) && !(type & ~(SOR_FORWARD | SOR_BACKWARD | SOR_ZERO_INITIAL_GUESS));
}

PetscErrorCode SorSweep(const Sweeper *sweeper, Mat A, Vec b, PetscReal omega, MatSORType type, PetscInt count, Vec x);
