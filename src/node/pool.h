/* The heap of exchanges and sums. It keeps a few small freed blocks, since scatters come and go often. */
#pragma once

#include "node/heap.h"

enum {
  /* Larger blocks go back to the system as soon as they are freed. */
  POOL_SMALL_BYTES = 1 << 20
};

typedef struct Pool Pool;

/* Collective on the node. Gives NULL on all of its ranks if it cannot share memory. A lone rank's pool is private. */
PetscErrorCode PoolCreate(MPI_Comm node, Pool **result);
/* Not collective, like all that follows. */
void PoolDestroy(Pool **pool);

/* An offset into this rank's segment, aligned to a cache line, or NO_OFFSET when memory is short. */
int64_t PoolAllocate(Pool *pool, size_t bytes);
void    PoolFree(Pool *pool, int64_t offset, size_t bytes);
char   *PoolAddress(const Pool *pool, int64_t offset);
/* For reading the blocks of a rank of the node. */
View PoolView(const Pool *pool, PetscMPIInt node_rank);
