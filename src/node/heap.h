/* Whole pages of memory that the node's other ranks can read, for fields. Freed pages go back to the system. */
#pragma once

#include "node/pool.h"

typedef struct Heap Heap;

/* Collective on the node. Gives NULL on all of its ranks if it has one rank, or cannot share memory. */
PetscErrorCode HeapCreate(MPI_Comm node, Heap **result);
PetscErrorCode HeapDestroy(Heap **heap);

/* Not collective. Zeroed memory, or NULL when the heap is NULL or short. */
void *HeapAllocate(Heap *heap, size_t bytes);
void  HeapFree(Heap *heap, void *memory);

/* Where an address lies in this rank's segment; NO_OFFSET if it does not, or the heap is NULL. */
int64_t HeapOffset(const Heap *heap, const void *address);
void   *HeapAddress(const Heap *heap, PetscMPIInt node_rank, int64_t offset);
