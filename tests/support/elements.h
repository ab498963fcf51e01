/* Seeded matrices like those of finite elements: an irregular mesh, with dense blocks between its points. */
#pragma once

#include <petscpc.h>

#include "support/matrices.h"

typedef enum {
  COUPLED,        /* no zeros */
  COUPLED_WITHIN, /* different unknowns are coupled only at the same point, and stored as zeros elsewhere */
  DECOUPLED       /* nor there */
} Coupling;

typedef struct {
  PetscInt points;   /* on each rank */
  PetscInt unknowns; /* 0 for 1 to 6 in turn */
  Coupling coupling;
  bool     is_symmetric, is_shuffled;
} MeshShape;

/* An AIJ matrix with a heavy diagonal. */
PetscErrorCode CreateMeshOperator(MPI_Comm comm, MeshShape shape, uint64_t seed, Mat *A);
/* New values in a matrix of any type, for a shape that differs at most in its coupling. */
PetscErrorCode SetMeshValues(Mat A, MeshShape shape, uint64_t seed);

/* A preconditioner with options that no other object sees. */
PetscErrorCode CreatePCFrom(Mat A, const char options[], PC *pc);
/* Puts the value into one element of each rank. */
PetscErrorCode Poison(Vec x, uint64_t seed, PetscScalar value);
