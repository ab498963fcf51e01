/* Arrays that grow at their end. They start as NULL with a count of 0, and go to PetscFree(). */
#pragma once

#include "base/compat.h"

/* The capacity is the next power of two, so it needs no variable. */
static inline PetscErrorCode ListMakeRoom(void *list, PetscInt count, size_t item_bytes)
{
  return count & (count - 1) ? PETSC_SUCCESS : PetscRealloc(item_bytes * PetscMax(1, 2 * (size_t)count), list);
}

#define ListAppend(list, count, ...)                                                                                   \
  do {                                                                                                                 \
    PetscCall(ListMakeRoom(&(list), count, sizeof(*(list))));                                                          \
    (list)[count] = __VA_ARGS__;                                                                                       \
    (count)++;                                                                                                         \
  } while (0)
