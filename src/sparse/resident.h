/* Sparse matrices and triangular factors that live on the device. */
#pragma once

#include "base/rows.h"
#include "device/device.h"
#include "kernels/executor.h"

/* Starts as zero. */
typedef struct {
  PetscInt      row_count, kept_row_count;
  size_t        entry_count;
  Buffer        row_starts, columns, values;
  Buffer        kept_rows; /* only when most rows are empty, as in an off-diagonal block; they are then left out */
  Buffer        scratch;
  DeviceSparse *sparse; /* NULL with no entries */
  bool          has_pattern;
} ResidentMatrix;

/* Copies the values, and at the first call the pattern. A triangle takes one call only. */
PetscErrorCode ResidentUpdate(ResidentMatrix *matrix, const CsrMatrix *csr, SparseUse use);
PetscErrorCode ResidentDestroy(ResidentMatrix *matrix);

/* A block and, from its first use on, the transpose: a product with that repeats bit for bit. Starts as zero. */
typedef struct {
  ResidentMatrix matrices[2];
  bool           is_current[2];
  Rows           transpose;
} ResidentBlock;

PetscErrorCode ResidentBlockMultiply(ResidentBlock *block, const CsrMatrix *csr, bool transposed, Product product);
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
