/* A send list is all that one rank owes one other node. */
#pragma once

#include "exchange/graph.h"

typedef struct {
  PetscMPIInt node, neighbour_count;
  PetscInt    edge_count;
  PetscInt    length; /* its items; fewer than its edges when repeats are left out */
  PetscInt   *edges;  /* for each item, an edge that carries it */
} SendList;

typedef struct {
  PetscInt  count;
  SendList *list; /* by ascending node */
  /* Only without repeats: for each edge its item's place in its send list, then for each neighbour that list's length. */
  PetscInt *places;
} SendLists;

/* Not collective. With repeats, a send list is its edges in order; without, it has each index once, ascending. */
PetscErrorCode SendListsCreate(const Topology *topology, const Edges *sends, bool with_repeats, SendLists *lists);
PetscErrorCode SendListsDestroy(SendLists *lists);
