/* Sparse times sparse on one rank, row by row, with separate symbolic and numeric phases. */
#pragma once

#include "base/rows.h"
#include "kernels/formats.h"

enum {
  OWNED,
  GHOST
};

/* A rank's rows, split by who owns the columns. The second block may be absent: all zero, with NULL arrays. */
typedef struct {
  CsrMatrix       blocks[2];
  const PetscInt *ghost_columns; /* the global number of each column of the second block, where that is known */
} BlockPair;

/* The right factor's columns are below `width`. The product's come in no order, and it gets no values yet. */
PetscErrorCode MultiplySymbolic(const BlockPair *left, const Rows *right, PetscInt width, Rows *product);
PetscErrorCode MultiplyNumeric(const BlockPair *left, const Rows *right, PetscInt width, Rows *product);

/* The transpose has a row for each column of the first block, then for each of the second. */
PetscErrorCode TransposeSymbolic(const BlockPair *pair, Rows *transpose);
PetscErrorCode TransposeNumeric(const BlockPair *pair, Rows *transpose);

static inline CsrMatrix RowsAsCsr(const Rows *rows, PetscInt width)
{
  return (CsrMatrix){rows->count, width, rows->starts, rows->columns, rows->values};
}

/* Empty rows, with room for this many entries, and one spare start for a counting sort. */
static inline PetscErrorCode RowsCreate(PetscInt count, size_t capacity, Rows *rows)
{
  rows->count = count;
  PetscCall(PetscCalloc1((size_t)count + 2, &rows->starts));
  PetscCall(PetscMalloc1(capacity, &rows->columns));
  return PetscMalloc1(capacity, &rows->values);
}
