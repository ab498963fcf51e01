/* Aggregates around a maximal independent set of a distributed graph: the same ones that PETSc's coarseners give. */
#pragma once

#include <petscsf.h>

#include "amg/aggregate.h"

/* It is symmetric, and each vertex that has an edge has one to itself. */
typedef struct {
  BlockPair   rows;
  PetscLayout layout;
  PetscSF     halo; /* from the vertices to the ghosts; NULL if there is no second block */
} DistributedGraph;

/* An aggregate lists its members by tier, and those of a tier by their global numbers. The order decides the signs of
   the interpolation, and its basis where the near null space is dependent on an aggregate. */
typedef enum {
  TIER_ROOT,
  TIER_CLAIMED,        /* by the root, on its rank */
  TIER_FAR_REMOTE,     /* on another rank, and two edges away */
  TIER_TAKEN_OVER,     /* claimed by another root, though next to this one */
  TIER_NEXT_TO_REMOTE, /* on another rank, and next to the root */
  TIER_COUNT
} Tier;

/* A rank owns the aggregates of its roots. */
typedef struct {
  PetscLayout layout;
  PetscInt   *of_vertex; /* global numbers; NO_AGGREGATE for a vertex with no neighbour */
  uint8_t    *tiers;     /* NULL if all have the same */
} Aggregates;

/* Collective. Roots are chosen greedily in this order, or in the natural one for NULL; a higher rank goes first.
   They lie more than `distance` edges apart, which is 1 or 2. The squared graph is never formed. */
PetscErrorCode AggregateAroundRoots(const DistributedGraph *graph, const PetscInt order[], int distance,
                                    Aggregates *aggregates);
/* Collective. `merged` aggregates the aggregates. It is used up. */
PetscErrorCode AggregatesMerge(PetscInt vertex_count, Aggregates *aggregates, Aggregates *merged);
PetscErrorCode AggregatesDestroy(Aggregates *aggregates);
