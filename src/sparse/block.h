/*
  One sequential block of a matrix. It multiplies from the owner's CSR arrays until packing would pay, then from a
  packed copy, of itself or of its transpose. It decides by counting products, never by timing, and both ways give the same bits.
*/
#pragma once

#include "sparse/formats/packed.h"

typedef struct SparseBlock SparseBlock;

typedef enum {
  CHANGED_VALUES,
  CHANGED_PATTERN
} SparseChange;

/* All counts, so that the ranks can sum them as one array. */
typedef struct {
  int64_t entries[SPARSE_FORMAT_COUNT]; /* by the format that holds them; all of them under SPARSE_AUTO */
  int64_t dropped_zeros, packed_bytes, traffic_bytes, aij_bytes;
} SparseStatistics;

PetscErrorCode SparseBlockCreate(const Executor *executor, SparseFormat format, SparseBlock **block);
PetscErrorCode SparseBlockDestroy(SparseBlock **block);

/* Call before the first product and after each change. The arrays are borrowed until the next call.
   `foreign` says that their owner can write them unannounced, which keeps SPARSE_AUTO from copying them. */
PetscErrorCode SparseBlockUpdate(SparseBlock *block, const CsrMatrix *csr, SparseChange change, bool foreign);

/* For a block whose values will be used often enough to repay packing them at once. */
void SparseBlockExpectManyProducts(SparseBlock *block);
bool SparseBlockExpectsManyProducts(const SparseBlock *block);

/* With a device's executor, these two take arrays on the device.
   A JacobiStep without an addend must leave y as it is where the row is empty. */
PetscErrorCode SparseBlockMultiply(SparseBlock *block, Product product);
PetscErrorCode SparseBlockMultiplyTransposed(SparseBlock *block, Product product);

/* Several vectors, always on the host. A batch needs no copy of them, but leaves *done false unless the block is nearly all diagonals. */
PetscErrorCode SparseBlockTryBatch(SparseBlock *block, Product product, Batch batch, bool *done);
PetscErrorCode SparseBlockMultiplyPanel(SparseBlock *block, PanelProduct product);

/* Whether the format, the executor and the owner of the arrays allow a copy of the values. */
bool SparseBlockMayCopy(const SparseBlock *block);

/* Describes the block as it is after many products, and packs it now to find out. */
PetscErrorCode SparseBlockDescribe(SparseBlock *block, SparseStatistics *statistics);
size_t         SparseBlockPackedBytes(const SparseBlock *block);
/* The format in which the last product found the most entries, and their number. */
SparseFormat SparseBlockMainFormat(const SparseBlock *block, int64_t *entries);
