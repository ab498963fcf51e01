/* The packed copy of a CSR matrix. Each row that has entries is in a diagonal slice, a sorted slice, or left in CSR. */
#pragma once

#include "kernels/executor.h"
#include "sparse/formats/repeats.h"

/* Slices address their values with 32 bits. This many entries stay within that, whatever the padding. */
#define MAX_PACKED_ENTRIES ((int64_t)1 << 32)

typedef enum {
  SPARSE_AUTO,
  SPARSE_CSR,
  SPARSE_DIAGONAL,
  SPARSE_BLOCK,
  SPARSE_SORTED,
  SPARSE_FORMAT_COUNT
} SparseFormat;

typedef struct {
  const Executor *executor;
  Array           runs, diagonals; /* of the diagonal slices */
  Array           slices, indices; /* of the sorted slices */
  Array           lines_before;    /* of their groups; only with threads */
  Array           csr_rows;        /* read from the CSR matrix itself */
  Array           first_lines;     /* of the diagonal slices, then of the sorted ones */
  Array           lines;           /* the values */
  Array           bands, places;   /* the diagonal slices' values, where they are symmetric */
  size_t          diagonal_slice_count;
  size_t          line_limit;       /* the lines needed if no values repeat */
  bool            skips_empty_rows; /* the kernels do not write all of y */
  int64_t         entries[SPARSE_FORMAT_COUNT];
} PackedMatrix;

/* Lays out the pattern; PackedFill() must follow. Under any format, rows that it would enlarge stay in CSR. */
PetscErrorCode PackedAnalyse(const CsrMatrix *csr, SparseFormat format, const Executor *executor, PackedMatrix *packed);
PetscErrorCode PackedFill(const CsrMatrix *csr, PackedMatrix *packed);
PetscErrorCode PackedFree(PackedMatrix *packed);
void           PackedMultiply(const PackedMatrix *packed, const CsrMatrix *csr, Product product);

/* Several vectors that lie one after the other. */
typedef struct {
  size_t count, x_stride, y_stride;
} Batch;

/* batch.c. It suits diagonal slices alone, and takes no addend. */
void PackedMultiplyBatch(const PackedMatrix *packed, const CsrMatrix *csr, Product product, Batch batch);

/* Whether spare memory allows a copy of this matrix, of which some bytes may be held already. */
PetscErrorCode PackedFindRoom(size_t rows, size_t entries, size_t held_bytes, bool *found);

/* The first step of PackedAnalyse(), which places no row yet. */
PackedMatrix   PackedEmpty(const Executor *executor);
DiagonalSlices PackedDiagonalSlices(const PackedMatrix *packed);

/* The memory that the copy takes, and the bytes of the matrix that one product reads. */
size_t PackedBytes(const PackedMatrix *packed);
size_t PackedTraffic(const PackedMatrix *packed);

/* What AIJ takes for these rows: a value and an index for each entry, and three integers for each row. */
static inline size_t AijBytes(size_t rows, size_t entries)
{
  return entries * (sizeof(KernelScalar) + sizeof(KernelIndex)) + rows * 3 * sizeof(KernelIndex);
}

static inline KernelIndex RowLength(const CsrMatrix *csr, KernelIndex row)
{
  return csr->row_starts[row + 1] - csr->row_starts[row];
}

static inline SparseFormat SparseLargestShare(const int64_t entries[SPARSE_FORMAT_COUNT])
{
  SparseFormat largest = SPARSE_CSR;

  for (SparseFormat format = SPARSE_CSR; format < SPARSE_FORMAT_COUNT; format++)
    if (entries[format] > entries[largest]) largest = format;
  return largest;
}
