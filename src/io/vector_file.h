/* Writes a distributed vector through rank 0. Both calls are collective, and fail with INPUT_ERROR on all ranks. */
#pragma once

#include "base/compat.h"

/* Leaves the path as it was, so that a run which fails later destroys nothing. */
PetscErrorCode VectorFileCheckWritable(MPI_Comm comm, const char *path);

/* Matrix Market for a name that ends in .mtx, otherwise PETSc binary. Rank r holds ranges[r] to ranges[r + 1] - 1. */
PetscErrorCode VectorFileWrite(MPI_Comm comm, const char *path, const PetscInt ranges[], const PetscScalar values[]);
