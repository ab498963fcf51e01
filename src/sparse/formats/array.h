/* The arrays of a packed copy. They grow at their end, lie on the host, and are aligned to a cache line. */
#pragma once

#include "base/compat.h"

typedef struct {
  void  *items;
  size_t item_bytes, count, capacity;
} Array;

#define ArrayOf(type) ((Array){.item_bytes = sizeof(type)})

/* Moves the items to an allocation of this many, which must hold them all. Zero frees it. */
PetscErrorCode ArraySetCapacity(Array *array, size_t capacity);
PetscErrorCode ArrayFree(Array *array);

/* Adds items with no values yet, and gives the address of the first through a pointer to a pointer. */
static inline PetscErrorCode ArrayExtend(Array *array, size_t count, void *first)
{
  const bool           fits   = array->count + count <= array->capacity;
  const PetscErrorCode status = fits ? PETSC_SUCCESS : ArraySetCapacity(array, 2 * array->capacity + count);
  void                *end    = (char *)array->items + array->count * array->item_bytes;

  memcpy(first, &end, sizeof(end));
  if (!status) array->count += count;
  return status;
}

static inline size_t ArrayBytes(const Array *array)
{
  return array->capacity * array->item_bytes;
}
