/* An array of scalars that lies in the node's heap if there is room, and otherwise in private memory. */
#pragma once

#include "node/heap.h"

/* Starts as zero. */
typedef struct {
  PetscScalar *values; /* aligned to a cache line */
  size_t       count;
  Heap        *heap; /* NULL for private memory */
  bool         is_pinned;
} Store;

/* Keeps a store that is large enough. A new one is zeroed. */
PetscErrorCode StoreReserve(Store *store, Heap *heap, size_t count);
/* Speeds up copies between a large store and the device, which is open. */
void StorePin(Store *store);
void StoreFree(Store *store);
