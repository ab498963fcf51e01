/* Sorts the rows of one window. */
#pragma once

#include "base/compat.h"
#include "kernels/triangles.h"

/* A stable counting sort. There are at most GROUP_WINDOW items, and as many keys. */
static inline void SortByKeys(PetscInt count, const uint16_t keys[], PetscInt key_count, const uint16_t from[],
                              uint16_t to[])
{
  uint16_t places[GROUP_WINDOW + 1];

  memset(places, 0, ((size_t)key_count + 1) * sizeof(*places));
  for (PetscInt i = 0; i < count; i++) places[keys[i] + 1]++;
  for (PetscInt key = 0; key < key_count; key++) places[key + 1] += places[key];
  for (PetscInt i = 0; i < count; i++) to[places[keys[from[i]]]++] = from[i];
}
