/* Which ranks of a communicator share a node, and the memory that they share. */
#pragma once

#include "node/pool.h"
#include "node/reduce.h"

typedef struct Topology {
  PetscMPIInt  rank, size;
  PetscMPIInt  node, node_count; /* nodes are numbered in the order of their lowest ranks */
  PetscMPIInt  node_rank, node_size;
  PetscMPIInt  ranks_a_core;           /* on this rank's machine, which may hold several emulated nodes */
  PetscMPIInt *node_of, *node_rank_of; /* for each rank */
  PetscMPIInt *members, *first_member; /* the ranks node by node, ascending, and where each node starts */
  MPI_Comm     node_comm;
  Pool        *pool;
  Heap        *heap;
  Reducer     *reducer;
  bool         heap_was_asked_for;
  /* Set on all ranks at once, when the program can leave relayed exchanges in flight. A sum calls it as it waits. */
  PetscErrorCode (*serve_relays)(void);

  MPI_Group        group;
  struct Topology *next;
  PetscMPIInt      tables[];
} Topology;

/* Collective on the first call for a group of ranks; communicators with the same ranks share the result.
   It lasts until MPI_Finalize(), since freeing a communicator may wait for ranks that are destroying something else.
   Gives NULL on all ranks when one of them is short of memory or already in MAX_TOPOLOGIES groups, and on a
   thread-safe PETSc. */
PetscErrorCode TopologyGet(MPI_Comm comm, Topology **topology);

/* Collective on the first call. The heap of fields, or NULL on a node that has one rank or cannot share memory. */
PetscErrorCode TopologyGetHeap(Topology *topology, Heap **heap);

static inline PetscMPIInt NodeSize(const Topology *topology, PetscMPIInt node)
{
  return topology->first_member[node + 1] - topology->first_member[node];
}

/* Counts round the node as often as it takes. */
static inline PetscMPIInt NodeMember(const Topology *topology, PetscMPIInt node, PetscInt64 place)
{
  return topology->members[topology->first_member[node] + place % NodeSize(topology, node)];
}

static inline bool IsOnNode(const Topology *topology, PetscMPIInt rank)
{
  return topology->node_of[rank] == topology->node;
}

/* Collective on the node. Every rank gets all ranks' records, in rank order, in an array for PetscFree(). */
PetscErrorCode NodeGather(const Topology *topology, const void *records, PetscInt count, size_t record_bytes, void *all,
                          PetscInt *total);
