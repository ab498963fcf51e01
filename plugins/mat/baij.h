/* Our products for PETSc's own sequential BAIJ and SBAIJ. They read the matrix's arrays in place. */
#pragma once

#include "mat/distdiagimpl.h"

/* For a preallocated matrix. Leaves PETSc's products to one whose blocks the kernels do not take. */
void MatBlockedSetProducts(Mat A, bool is_symmetric);
/* NULL unless the matrix has our products. */
const Executor *MatBlockedExecutor(Mat A);
/* The pattern is in blocks. The arrays are the matrix's own, and last until it changes. */
PetscErrorCode MatBlockedGetCsr(Mat A, bool is_symmetric, CsrMatrix *csr);
PetscErrorCode MatBlockedMultiply(Mat A, bool is_symmetric, Product product);
