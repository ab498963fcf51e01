/* Seeded AIJ matrices for tests and benchmarks. Each is the same on any number of ranks. */
#pragma once

#include <petscmat.h>

#include "support/check.h"

typedef struct {
  PetscInt  size[3], dof;
  PetscBool box;       /* 27 points, not 7 */
  PetscBool constant;  /* the same coefficients at every point, diagonally dominant */
  PetscBool symmetric; /* of random coefficients */
} Stencil;

PetscErrorCode CreateStencil(MPI_Comm comm, Stencil stencil, Mat *A);

/* The graph of an irregular mesh: random points in a square or cube, joined to all that lie close.
   Points are numbered along a space-filling curve, or with `shuffled` at random. */
PetscErrorCode CreateMeshGraph(MPI_Comm comm, int dimension, PetscInt count, double degree, PetscBool shuffled, Mat *A);

/* Stretches of bands, blocks, scattered, empty and very long rows, on an uneven partition that may leave ranks empty. */
PetscErrorCode CreateRandomMatrix(MPI_Comm comm, uint64_t seed, Mat *A);

/* A small stencil of some shape with a heavy diagonal, at times with a few rows that lie on no diagonals.
   It grows with the ranks. */
PetscErrorCode CreateSweepable(MPI_Comm comm, uint64_t seed, PetscBool symmetric, Mat *A);

PetscErrorCode Assemble(Mat A);

/* Values that depend on the seed and the global index only. */
PetscErrorCode FillRandomly(Vec x, uint64_t seed);

/* All four products of A agree with those of `expected` to rounding, in every element. */
PetscErrorCode ExpectSameProducts(Mat A, Mat expected, const char what[]);

/* The same layout and pattern, and values within this share of the largest. With 0, the same bits. */
PetscErrorCode ExpectSameEntries(Mat A, Mat expected, PetscReal tolerance, const char what[]);
