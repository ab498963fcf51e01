/* Sparse matrices and triangular factors that live on the device. */
#pragma once

#include "base/rows.h"
#include "sparse/resident_packed.h"

/* Starts as zero. */
typedef struct {
  PetscInt       row_count, kept_row_count;
  size_t         entry_count;
  Buffer         row_starts, columns, values;
  Buffer         kept_rows; /* only when most rows are empty, as in an off-diagonal block; they are then left out */
  Buffer         scratch;
  DeviceSparse  *sparse; /* NULL with no entries, and with a packed copy */
  ResidentPacked packed;
  bool           has_pattern;
} ResidentMatrix;

/* Copies the values in CSR, and at the first call the pattern. A triangle takes one call only. */
PetscErrorCode ResidentUpdate(ResidentMatrix *matrix, const CsrMatrix *csr, SparseUse use);
/* Subtracting needs KERNELS_FUSED. */
PetscErrorCode ResidentMultiply(ResidentMatrix *matrix, Product product);
/* What a product with this many empty rows gives. */
PetscErrorCode ResidentMultiplyZero(size_t row_count, Product product);
PetscErrorCode ResidentDestroy(ResidentMatrix *matrix);

/* A block and, from its first use on, the transpose: a product with that repeats bit for bit. Starts as zero. */
typedef struct {
  SparseFormat   format; /* under KERNELS_PACKED */
  ResidentMatrix matrices[2];
  bool           is_current[2];
  Rows           transpose;
} ResidentBlock;

/* Does nothing if that matrix is current. */
PetscErrorCode ResidentBlockUpload(ResidentBlock *block, const CsrMatrix *csr, bool transposed);
PetscErrorCode ResidentBlockDestroy(ResidentBlock *block);

/* Starts as zero. */
typedef struct {
  ResidentMatrix lower, upper;
  Buffer         between;
} ResidentFactors;

/* Takes PETSc's sequential LU or ILU factors. Leaves `upper` with no pattern if they are laid out otherwise. */
PetscErrorCode ResidentFactorsCreate(const CsrMatrix *factors, PetscInt entry_count, ResidentFactors *resident);
PetscErrorCode ResidentFactorsSolve(ResidentFactors *factors, const PetscScalar x[], PetscScalar y[]);
PetscErrorCode ResidentFactorsDestroy(ResidentFactors *factors);
