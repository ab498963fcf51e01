/* The linear system of nodeaware-solve, on PETSC_COMM_WORLD. Every call is collective. */
#pragma once

#include <petscmat.h>

/* The matrices are MATDISTDIAG unless -mat_type says otherwise. */
PetscErrorCode CreatePoissonMatrix(PetscInt points, Mat *matrix);

/* Unless right_side is NULL, it gets the vector that follows the matrix in the file, or NULL if none does. */
PetscErrorCode LoadMatrix(const char *path, Mat *matrix, Vec *right_side);

PetscErrorCode LoadRightSide(const char *path, Mat matrix, Vec *right_side);
PetscErrorCode MultiplyByOnes(Mat matrix, Vec *right_side);
