/* Sums over the ranks: through shared memory in rank order inside each node, then once among the nodes' first ranks. */
#pragma once

#include "base/compat.h"

typedef struct Reducer Reducer;
struct Topology;

/* Collective. Sums in place, and all ranks get the same bits. */
PetscErrorCode NodeAwareSum(MPI_Comm comm, PetscInt count, PetscReal values[]);

/* For the topology's end. */
PetscErrorCode ReducerDestroy(Reducer **reducer);

enum {
  SHARED_GATHER_BYTES = 2040
};

/* Collective on the node, once NodePrepareSums() has run on the topology. Each rank posts up to SHARED_GATHER_BYTES, or
   only its count if it has more. Gives false if the node has no such memory. The rest holds until the next call or sum. */
PetscErrorCode NodePost(const struct Topology *topology, const void *data, size_t bytes, bool *is_posted);
const void    *NodeGetPosted(const struct Topology *topology, PetscMPIInt peer, size_t *bytes);
/* Collective on the first call. */
PetscErrorCode NodePrepareSums(MPI_Comm comm);
