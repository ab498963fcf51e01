/* Groups a rank's unknowns into small aggregates along their strong couplings, and spans a coarse space on them. */
#pragma once

#include "sparse/pair.h"

/* The unknowns that belong together, and the vectors that a coarse space must hold. It owns its arrays. */
typedef struct {
  PetscInt   point_count, vector_count;
  PetscInt  *point_starts; /* point_count + 1 places */
  PetscInt  *rows;         /* in each place; NULL where the points' rows are consecutive */
  PetscReal *vectors;      /* row by row */
} Space;

enum {
  NO_AGGREGATE = -1
};

/* With one unknown a point, a coupling of the diagonal's sign pulls the two apart, and so counts for little. */
static inline PetscReal RepulsionOf(PetscScalar diagonal, bool scalar)
{
  return scalar ? PetscCopysignReal(2, PetscRealPart(diagonal)) : 0;
}

static inline PetscReal CouplingWeight(PetscScalar value, PetscReal repulsion)
{
  const PetscReal repelling_share = 0.01, size = PetscAbsScalar(value), along = repulsion * PetscRealPart(value);

  return PetscMax(size - (along + PetscAbsReal(along)), repelling_share * size);
}

/* `loose` marks the rows that need no coarse space. A point with no other rows gets NO_AGGREGATE.
   The second block holds the couplings to other ranks, which no aggregate crosses. */
PetscErrorCode Aggregate(const BlockPair *rows, const PetscScalar diagonal[], const Space *space, const bool loose[],
                         PetscInt aggregate_of[], PetscInt *aggregate_count);

/* Each aggregate becomes a point, with an unknown for each vector that is independent on it.
   The interpolation takes the coarse space's vectors to the fine one's, except in the loose rows. */
PetscErrorCode SpaceCoarsen(const Space *fine, const bool loose[], const PetscInt aggregate_of[],
                            PetscInt aggregate_count, Space *coarse, Rows *interpolation);

static inline PetscInt SpaceRowCount(const Space *space)
{
  return space->point_starts[space->point_count];
}

static inline PetscInt SpaceRow(const Space *space, PetscInt place)
{
  return space->rows ? space->rows[place] : place;
}

static inline PetscErrorCode SpaceDestroy(Space *space)
{
  PetscCall(PetscFree(space->rows));
  PetscCall(PetscFree(space->point_starts));
  return PetscFree(space->vectors);
}

/* The stride is prime, so that the samples follow no line of a grid. */
static inline PetscInt SampledRow(int64_t sample, PetscInt row_count)
{
  return (PetscInt)(sample * 1000003 % row_count);
}

/* Lists the items of each group in ascending order, and leaves out those of NO_AGGREGATE. Both go to PetscFree2(). */
PetscErrorCode ListMembers(PetscInt item_count, const PetscInt group_of[], PetscInt group_count, PetscInt **starts,
                           PetscInt **members);
