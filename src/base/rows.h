/* Entries of a sparse matrix: one by one, and in rows that own their arrays, whose columns need not ascend. */
#pragma once

#include "base/compat.h"

typedef struct {
  PetscInt    row, column; /* from 0 */
  PetscScalar value;
} Entry;

typedef struct {
  PetscInt     count;
  PetscInt    *starts; /* count + 1 */
  PetscInt    *columns;
  PetscScalar *values;
} Rows;

static inline PetscInt RowsEntryCount(const Rows *rows)
{
  return rows->starts[rows->count];
}

static inline PetscErrorCode RowsDestroy(Rows *rows)
{
  PetscCall(PetscFree(rows->starts));
  PetscCall(PetscFree(rows->columns));
  return PetscFree(rows->values);
}
