/* Groups a rank's unknowns into small aggregates along their strong couplings, and spans a coarse space on them. */
#pragma once

#include "sparse/pair.h"

/* The unknowns that belong together, and the vectors that a coarse space must hold. It owns its arrays. */
typedef struct {
  PetscInt   point_count, vector_count;
  PetscInt  *point_starts; /* point_count + 1 rows */
  PetscReal *vectors;      /* row by row */
} Space;

enum {
  NO_AGGREGATE = -1
};

/* `loose` marks the rows that need no coarse space. A point with no other rows gets NO_AGGREGATE.
   The second block holds the couplings to other ranks, which no aggregate crosses. */
PetscErrorCode Aggregate(const BlockPair *rows, const Space *space, const bool loose[], PetscInt aggregate_of[],
                         PetscInt *aggregate_count);

/* Each aggregate becomes a point, with an unknown for each vector that is independent on it.
   The interpolation takes the coarse space's vectors to the fine one's, except in the loose rows. */
PetscErrorCode SpaceCoarsen(const Space *fine, const bool loose[], const PetscInt aggregate_of[],
                            PetscInt aggregate_count, Space *coarse, Rows *interpolation);

static inline PetscInt SpaceRowCount(const Space *space)
{
  return space->point_starts[space->point_count];
}

static inline PetscErrorCode SpaceDestroy(Space *space)
{
  PetscCall(PetscFree(space->point_starts));
  return PetscFree(space->vectors);
}

/* Lists the items of each group in ascending order, and leaves out those of NO_AGGREGATE. Both go to PetscFree2(). */
PetscErrorCode ListMembers(PetscInt item_count, const PetscInt group_of[], PetscInt group_count, PetscInt **starts,
                           PetscInt **members);
