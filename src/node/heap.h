/* Blocks of a rank's own segment of a window, which the node's other ranks can read. Freed pages go back to the system. */
#pragma once

#include "node/window.h"

typedef struct Heap Heap;

/* The option that bounds a rank's blocks, and its default. */
typedef struct {
  const char *option, *text;
  int         mebibytes;
} HeapLimit;

/* Collective on the node. Gives NULL on all of its ranks if it cannot share memory. A lone rank's heap is private. */
PetscErrorCode HeapCreate(MPI_Comm node, const HeapLimit *limit, Heap **result);
/* Not collective, like all that follows. */
void    HeapDestroy(Heap **heap);
Window *HeapWindow(const Heap *heap);

/* An offset, or NO_OFFSET when memory is short. The bytes are whole cache lines.
   Where all of a heap's blocks are whole pages, they come zeroed. */
int64_t HeapAllocate(Heap *heap, size_t bytes);
void    HeapFree(Heap *heap, int64_t offset, size_t bytes);

/* Where an address lies in this rank's segment; NO_OFFSET if it does not, or the heap is NULL. */
int64_t HeapOffset(const Heap *heap, const void *address);
