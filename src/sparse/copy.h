/* A packed copy of a matrix or of its transpose, without the stored zeros where they are many. */
#pragma once

#include "sparse/formats/packed.h"
#include "sparse/pair.h"

/* Starts as zero. */
typedef struct {
  PackedMatrix packed;
  Array        kept;         /* for each entry, whether it has ever been nonzero; empty if all are packed */
  Rows         rest;         /* a transpose's rows that stay in CSR */
  bool         is_symmetric; /* a transpose that equals the matrix, and so holds nothing */
} PackedCopy;

/* The first call lays out the pattern, which must then stay until PackedCopyFree(). */
PetscErrorCode PackedCopyFill(const CsrMatrix *csr, bool transposed, SparseFormat format, const Executor *executor,
                              PackedCopy *copy);
PetscErrorCode PackedCopyFree(PackedCopy *copy);
size_t         PackedCopyBytes(const PackedCopy *copy);

/* Zero times a NaN or an infinity is NaN, which a copy without its zeros would miss. */
bool PackedCopyTakes(const PackedCopy *copy, size_t count, const KernelScalar x[]);
void PackedCopyMultiply(const PackedCopy *copy, const CsrMatrix *csr, Product product);
