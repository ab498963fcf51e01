/* What solves in the place of PETSc's sequential factors: a packed copy, their own blocks, or a copy on the device. */
#pragma once

#include <petscmat.h>

#include "sparse/resident.h"
#include "sparse/triangular/triangles.h"

/* Starts as zero. */
typedef struct {
  const struct FactorCopyOps *ops; /* NULL while it cannot solve */
  const Executor             *executor;
  double                      flops; /* of a solve on the host */
  Triangles                   triangles;
  Halves                      halves;
  BlockTriangle               blocks[2]; /* Cholesky has only the upper one */
  ResidentFactors             resident;
  /* The factors' ordering, of points with one or more unknowns. NULL for the natural one. */
  PetscInt     point_count, *rows, *columns;
  PetscScalar *ordered;
} FactorCopy;

/* Either may be NULL. */
PetscErrorCode FactorCopySetOrdering(FactorCopy *copy, IS rows, IS columns);

/* These leave the copy unable to solve if the factors are not laid out as expected. They may follow new values.
   The first takes ILU or ICC of single numbers, the second of blocks, and the third ILU in the natural order. */
PetscErrorCode FactorCopyPack(Mat F, const Executor *executor, bool is_forced, FactorCopy *copy);
PetscErrorCode FactorCopyBorrowBlocks(Mat F, const Executor *executor, FactorCopy *copy);
PetscErrorCode FactorCopyUpload(Mat F, FactorCopy *copy);
/* Leaves the copy unable to solve unless it finds the solution x that PETSc found for b. Leaves x as it is. */
PetscErrorCode FactorCopyVerify(FactorCopy *copy, Vec b, Vec x);
/* Only a packed copy ever leaves *done false, for an x that is not finite. */
PetscErrorCode FactorCopySolve(FactorCopy *copy, Vec b, Vec x, bool *done);
PetscErrorCode FactorCopyDestroy(FactorCopy *copy);
