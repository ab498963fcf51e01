/* A copy of PETSc's sequential factors that solves in their place: packed on the host, or resident on the device. */
#pragma once

#include <petscmat.h>

#include "sparse/resident.h"
#include "sparse/triangular/triangles.h"

/* Starts as zero. */
typedef struct {
  const struct FactorCopyOps *ops; /* NULL while there is no copy */
  Triangles                   triangles;
  ResidentFactors             resident;
} FactorCopy;

/* These make no copy of factors that are not laid out as expected. The first takes ILU or ICC, the second ILU. */
PetscErrorCode FactorCopyPack(Mat F, const Executor *executor, FactorCopy *copy);
PetscErrorCode FactorCopyUpload(Mat F, FactorCopy *copy);
/* Destroys the copy unless it finds the solution x that PETSc found for b. Leaves x as it is. */
PetscErrorCode FactorCopyVerify(FactorCopy *copy, Vec b, Vec x);
PetscErrorCode FactorCopySolve(FactorCopy *copy, Vec b, Vec x);
PetscErrorCode FactorCopyDestroy(FactorCopy *copy);
