/* GAMG's tentative interpolation: on each aggregate, the Q of a QR factorisation of the near null space. */
#pragma once

#include "amg/independent_set.h"

/* Each vector holds all of a rank's rows, and follows the one before. */
typedef struct {
  PetscInt   point_count, point_size, vector_count;
  PetscReal *vectors;
} NearNullSpace;

/* False if PETSc keeps its LAPACK to itself. */
bool TentativeIsAvailable(void);

/* The rows of a point have `width` entries each: in the first block if this rank owns its aggregate, else in the second.
   The first gives their lengths. The second writes their columns, global ones in the second block, and zeros. */
void TentativeCount(const Aggregates *aggregates, PetscInt point_count, PetscInt point_size, PetscInt width,
                    PetscInt *const lengths[2]);
void TentativePattern(const Aggregates *aggregates, PetscInt point_count, PetscInt point_size, PetscInt width,
                      const Rows blocks[2]);

/* Collective. Writes the values. The R factors become the coarse vectors, which the caller frees. */
PetscErrorCode TentativeValues(PetscLayout points, const Aggregates *aggregates, const NearNullSpace *fine,
                               const Rows blocks[2], PetscReal **coarse_vectors);
