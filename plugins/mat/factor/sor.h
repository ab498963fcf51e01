/* SOR for each kind of matrix. */
#pragma once

#include "mat/factor/sweeps.h"

/* sor.c. On a packed copy of the two triangles, once the same values have been swept often. */
SorFn MatSOR_SeqDistDiag;

/* blocked_sor.c and symmetric_sor.c, for BAIJ and SBAIJ. */
PetscErrorCode MatBlockedSOR(Mat A, SorFn *petsc, Vec b, MatSORType type, PetscInt count, Vec x);
PetscErrorCode MatSymmetricSOR(Mat A, SorFn *petsc, Vec b, PetscReal omega, MatSORType type, PetscInt count, Vec x);
PetscErrorCode MatSymmetricSORInParallel(Mat A, SorFn *petsc, Vec b, PetscReal omega, MatSORType type, PetscReal shift,
                                         PetscInt outer, PetscInt inner, Vec x);
