/* A rank's rows of a sparse matrix, as the engines see them. */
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

static inline int BlockPairCount(const BlockPair *pair)
{
  return pair->blocks[GHOST].row_starts ? 2 : 1;
}

static inline PetscInt CsrRowLength(const CsrMatrix *csr, PetscInt row)
{
  return csr->row_starts ? csr->row_starts[row + 1] - csr->row_starts[row] : 0;
}

/* Whether the row has the columns of the one before it. */
static inline bool CsrRowRepeats(const CsrMatrix *csr, PetscInt row)
{
  const PetscInt length = CsrRowLength(csr, row);

  if (length != CsrRowLength(csr, row - 1)) return false;
  if (!length) return true;
  const PetscInt *columns = csr->columns + csr->row_starts[row];
  return columns[0] == columns[-length] && !memcmp(columns, columns - length, (size_t)length * sizeof(*columns));
}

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
