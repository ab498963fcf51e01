/* Who sends which items to whom, and the ways to get them there. */
#pragma once

#include "node/topology.h"

/* One rank's edges to its neighbours. Both ends of a pair list the pair's edges in the same order. */
typedef struct {
  PetscMPIInt        count;
  const PetscMPIInt *ranks;   /* ascending, except that this rank may stand anywhere */
  const PetscInt    *offsets; /* count + 1 */
  const PetscInt    *indices; /* for each edge, its item in this rank's array; NULL for the edge's own number */
} Edges;

typedef struct {
  Edges sends, receives;
} Graph;

typedef enum {
  STRATEGY_AUTO,
  STRATEGY_STANDARD,  /* a message for each pair of ranks */
  STRATEGY_TWOSTEP,   /* a message from each rank to each node, which shares it out */
  STRATEGY_THREESTEP, /* a message for each pair of nodes, gathered on one and shared out on the other */
  STRATEGY_COUNT
} Strategy;

enum {
  TAG_DATA,
  TAG_OUTBOX,
  TAG_FEED,
  TAG_INBOX,
  TAG_LONG_OUTBOX,
  TAG_CREDIT,
  TAG_COUNT
};

/* Where one exchange's messages travel. */
typedef struct {
  MPI_Comm        comm;
  const Topology *topology;
  PetscMPIInt     tags[TAG_COUNT];
} Port;

/* Collective on a PETSc communicator. */
static inline PetscErrorCode PortOpen(MPI_Comm comm, const Topology *topology, Port *port)
{
  *port = (Port){.comm = comm, .topology = topology};
  for (int i = 0; i < TAG_COUNT; i++) PetscCall(PetscCommGetNewTag(comm, &port->tags[i]));
  return PETSC_SUCCESS;
}

static inline PetscInt EdgeCount(const Edges *edges, PetscMPIInt neighbour)
{
  return edges->offsets[neighbour + 1] - edges->offsets[neighbour];
}

static inline PetscInt EdgeTotal(const Edges *edges)
{
  return edges->count ? edges->offsets[edges->count] : 0;
}

static inline PetscInt EdgeIndex(const Edges *edges, PetscInt edge)
{
  return edges->indices ? edges->indices[edge] : edge;
}
