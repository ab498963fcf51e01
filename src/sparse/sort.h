/* Sorts the columns of one row after another. */
#pragma once

#include "base/compat.h"

/* The columns are distinct. `bits` has a bit for each possible column, all clear, and is left so. */
PetscErrorCode SortColumns(PetscInt count, PetscInt columns[], uint64_t bits[]);

static inline PetscErrorCode SortBitsCreate(PetscInt width, uint64_t **bits)
{
  return PetscCalloc1((size_t)width / 64 + 1, bits);
}
