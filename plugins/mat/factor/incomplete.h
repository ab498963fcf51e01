/* PETSc makes the ILU and ICC factors of our matrices. Once they have been used often, we solve with a packed copy. */
#pragma once

#include <petscmat.h>
#include <stdbool.h>

/* For what PETSc's MatGetFactor() has just made. Does nothing unless A is ours, or runs our block kernels. */
PetscErrorCode MatDistDiagAdoptFactor(Mat A, MatFactorType type, Mat F);
/* For any factor. The present values get packed after their first solve. */
void MatFactorExpectManySolves(Mat F);
bool MatFactorIsPacked(Mat F);
