/* Matrices and vectors of small integers, whose products are exact, and digests that must equal stock PETSc's. */
#pragma once

#include <petscmat.h>

#include "support/check.h"

/* Square, sparse and seeded, on all ranks. It takes its type from the options unless it has one. */
PetscErrorCode FillIntegerMatrix(uint64_t seed, bool has_diagonal, Mat A);
PetscErrorCode CreateIntegerMatrix(uint64_t seed, bool has_diagonal, Mat *A);
/* A dense matrix that A can multiply. */
PetscErrorCode CreateIntegerColumns(Mat A, PetscInt count, Mat *B);
PetscErrorCode FillWithIntegers(Vec x, uint64_t seed);

/* These depend on each entry's place, and the second on the pattern too. They print no end of line. */
PetscErrorCode PrintVectorDigest(Vec x);
PetscErrorCode PrintMatrixDigest(Mat A);
