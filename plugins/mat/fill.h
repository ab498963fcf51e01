/* Writes a whole pattern straight into AIJ's arrays, which spares a search for each entry. */
#pragma once

#include "mat/aij.h"

/* A matrix of the model's communicator and type, with these local sizes. */
PetscErrorCode MatCreateLike(Mat model, PetscInt rows, PetscInt columns, PetscInt row_block, PetscInt column_block,
                             Mat *A);

/* Preallocates rows of exactly these lengths, and lends the arrays. A sequential matrix has no second block.
   The caller writes all values and columns, which ascend in a row. The second block takes global columns. */
PetscErrorCode MatFillBegin(Mat A, PetscInt *const lengths[2], Rows blocks[2]);
PetscErrorCode MatFillZeros(const Rows blocks[2]); /* for the values */
/* Collective. Assembles the matrix. */
PetscErrorCode MatFillEnd(Mat A, const Rows blocks[2]);

/* Lends an assembled matrix's arrays for changing its values. The second block has its own numbers for the columns. */
PetscErrorCode MatGetWritableRows(Mat A, Rows blocks[2]);
PetscErrorCode MatRestoreWritableRows(Mat A, Rows blocks[2]);
