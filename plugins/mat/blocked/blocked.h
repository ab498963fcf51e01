/*
  Our kernels for PETSc's own BAIJ, SBAIJ and MAIJ. Nearly all read the matrix's arrays in place.
  A parallel BAIJ or SBAIJ gets them through its sequential blocks.
*/
#pragma once

#include "mat/factor/sweeps.h"

/* baij.c. For a sequential matrix that PETSc has just constructed. */
PetscErrorCode MatSeqBAIJUseKernels(Mat A);
PetscErrorCode MatSeqSBAIJUseKernels(Mat A);
/* NULL unless the matrix is one of those, with blocks of a size that the kernels take. */
const Executor *MatBlockedExecutor(Mat A);
/* The pattern is in blocks. The arrays are the matrix's own, and last until it changes. */
PetscErrorCode MatBlockedGetCsr(Mat A, bool is_symmetric, CsrMatrix *csr);
PetscErrorCode MatBlockedMultiply(Mat A, bool is_symmetric, Product product);

/* blocked_sor.c and symmetric_sor.c. */
PetscErrorCode MatBlockedSOR(Mat A, SorFn *petsc, Vec b, MatSORType type, PetscInt count, Vec x);
PetscErrorCode MatSymmetricSOR(Mat A, SorFn *petsc, Vec b, PetscReal omega, MatSORType type, PetscInt count, Vec x);
PetscErrorCode MatSymmetricSORInParallel(Mat A, SorFn *petsc, Vec b, PetscReal omega, MatSORType type, PetscReal shift,
                                         PetscInt outer, PetscInt inner, Vec x);

/* interlaced.c. For a matrix that PETSc has just made. Does nothing unless it is a MAIJ of one of ours. */
PetscErrorCode MatMAIJUseKernels(Mat A);
