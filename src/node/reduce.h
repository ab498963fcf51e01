/* Sums over the ranks: through shared memory in rank order inside each node, then once among the nodes' first ranks. */
#pragma once

#include "base/compat.h"

typedef struct Reducer Reducer;

/* Collective. Sums in place, and all ranks get the same bits. */
PetscErrorCode NodeAwareSum(MPI_Comm comm, PetscInt count, PetscReal values[]);

/* For the topology's end. */
PetscErrorCode ReducerDestroy(Reducer **reducer);
