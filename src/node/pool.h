/* One shared window for a node. Each rank allocates from its own segment, without its peers, and reads all. */
#pragma once

#include "base/compat.h"
#include <stdbool.h>
#include <stdint.h>

enum {
  CACHE_LINE_BYTES = 64,
  NO_OFFSET        = -1
};

typedef struct Pool Pool;

/* The option that bounds a rank's segment, and its default. */
typedef struct {
  const char *option, *text;
  int         mebibytes;
} PoolLimit;

/* Collective on the node. Gives NULL on all of its ranks if it cannot share memory. A lone rank's pool is private. */
PetscErrorCode PoolCreate(MPI_Comm node, const PoolLimit *limit, Pool **result);
/* Collective on the node, and waits for it. */
PetscErrorCode PoolDestroy(Pool **pool);

/* An offset into this rank's segment, aligned to a cache line, or NO_OFFSET when memory is short. */
int64_t PoolAllocate(Pool *pool, size_t bytes);
void    PoolFree(Pool *pool, int64_t offset, size_t bytes);
char   *PoolSegment(const Pool *pool, PetscMPIInt node_rank);
size_t  PoolCapacity(const Pool *pool);

/* Touching a page that /dev/shm cannot supply raises SIGBUS. Asking for it first fails cleanly. */
bool PoolClaimPages(char *memory, size_t bytes);
