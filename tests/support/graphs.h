/* Star forests for tests and benchmarks. */
#pragma once

#include <petscsf.h>

#include "support/check.h"

typedef enum {
  PATTERN_ALL_PAIRS, /* every rank reads different roots of every other */
  PATTERN_SHARED,    /* every rank reads the same roots of every other */
  PATTERN_STENCIL,   /* the six neighbours on a periodic grid of ranks */
  PATTERN_RANDOM,    /* scattered roots of a third of the ranks */
  PATTERN_RING       /* the next rank's first roots */
} Pattern;

/* Each rank has `count` leaves for each neighbour, end to end. The SF is not set up yet. */
PetscErrorCode CreatePatternSF(MPI_Comm comm, PetscSFType type, Pattern pattern, PetscInt count, PetscSF *sf);

/* Zeroed arrays of scalars for the roots and the leaves, for PetscFree2(). */
PetscErrorCode CreateSFArrays(PetscSF sf, PetscScalar **roots, PetscScalar **leaves);
PetscErrorCode Broadcast(PetscSF sf, const PetscScalar roots[], PetscScalar leaves[]);

/* Each root gets a value made of its rank, its index and the stamp. Each leaf must have its root's. */
PetscErrorCode StampRoots(PetscSF sf, int stamp, PetscScalar roots[]);
PetscErrorCode ExpectStampedLeaves(PetscSF sf, int stamp, const PetscScalar leaves[]);
/* Stamps, broadcasts and checks, often enough that the SF has planned. */
PetscErrorCode ExpectBroadcasts(PetscSF sf);
