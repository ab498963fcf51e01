/*
  The distinct columns of one row of a product, in the order in which they are met. Whether a column is new cannot be
  predicted, and a store whose address depends on that would hold up the loads after it. So each column takes a place,
  a repeated one as -1, and the gaps are closed later.
*/
#pragma once

#include "sparse/product/product.h"

typedef struct {
  PetscInt *seen; /* the last stamp under which each was met */
  PetscInt *columns;
  size_t    count, end; /* those from `count` on have gaps */
  PetscInt  stamp;
} ColumnSet;

static inline PetscErrorCode ColumnSetCreate(PetscInt width, ColumnSet *set)
{
  *set = (ColumnSet){0};
  PetscCall(PetscCalloc1(width, &set->seen));
  return PetscMalloc1(2 * (size_t)width + 2 * (size_t)QUEUE_CAPACITY, &set->columns);
}

static inline PetscErrorCode ColumnSetDestroy(ColumnSet *set)
{
  PetscCall(PetscFree(set->seen));
  return PetscFree(set->columns);
}

static inline void ColumnSetClear(ColumnSet *set)
{
  set->count = set->end = 0;
  set->stamp++;
}

static inline void ColumnSetAdd(ColumnSet *set, PetscInt column)
{
  set->columns[set->end++] = column | -(PetscInt)(set->seen[column] == set->stamp);
  set->seen[column]        = set->stamp;
}

static inline Terms ColumnSetClose(ColumnSet *set)
{
  size_t count = set->count;

#pragma GCC unroll 2
  for (size_t i = count; i < set->end; i++) {
    const PetscInt column = set->columns[i];

    set->columns[count] = column;
    count += column >= 0;
  }
  set->count = set->end = count;
  return (Terms){(PetscInt)count, set->columns};
}

/* Makes room for one more row, or for a full queue. */
static inline void ColumnSetMakeRoom(ColumnSet *set)
{
  if (PetscUnlikely(set->end - set->count > QUEUE_CAPACITY)) (void)ColumnSetClose(set);
}
