/* A bundle is all that one rank owes one other node. */
#pragma once

#include "exchange/graph.h"

typedef struct {
  PetscMPIInt node, neighbour_count;
  PetscInt    edge_count;
  PetscInt    length; /* its items; fewer than its edges when repeats are left out */
  PetscInt   *edges;  /* for each item, an edge that carries it */
} Bundle;

typedef struct {
  PetscInt  count;
  Bundle   *bundles; /* by ascending node */
  PetscInt *places;  /* for each edge to another node, its item's place in the bundle */
} Bundles;

/* Not collective. With repeats, a bundle is its edges in order; without, it has each index once, ascending. */
PetscErrorCode BundlesCreate(const Topology *topology, const Edges *sends, bool with_repeats, Bundles *bundles);
PetscErrorCode BundlesDestroy(Bundles *bundles);
