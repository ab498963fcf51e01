/* A fixed move of items between two arrays of one rank: packing, unpacking, or the local part of an exchange. */
#pragma once

#include "exchange/operation.h"

/* A list of indices, or with no list the range that starts at `first`. */
typedef struct {
  const PetscInt *list;
  PetscInt        first;
} Indices;

static inline PetscInt IndexAt(Indices indices, PetscInt i)
{
  return indices.list ? indices.list[i] : indices.first + i;
}

typedef struct {
  PetscInt from, to, count;
} Run;

/* Holds either runs or pairs. */
typedef struct {
  PetscInt  count, run_count;
  Run      *runs;
  PetscInt *from, *to;
} Transfer;

/* Copies what it needs of the indices. */
PetscErrorCode TransferCreate(PetscInt count, Indices from, Indices to, Transfer *transfer);
PetscErrorCode TransferDestroy(Transfer *transfer);
/* Within one array, a run would overwrite items that it has yet to move. A copy then differs from one item by item. */
bool TransferOverlaps(const Transfer *transfer);

/* Items move in the order of the indices, so a repeated target combines them in that order. */
void           TransferCopy(const Transfer *transfer, size_t item_bytes, const char *from, char *to);
PetscErrorCode TransferCombine(const Transfer *transfer, const Operation *operation, const char *from, char *to);
