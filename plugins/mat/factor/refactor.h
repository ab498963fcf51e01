/* ILU(0) and ICC(0) for new values, written into PETSc's own factors. */
#pragma once

#include "mat/distdiagimpl.h"

/* Starts as zero after each symbolic factorisation. */
typedef struct {
  MatVersion compared; /* the matrix whose pattern was last compared with the factors' */
  bool       fits;
} RefactorCheck;

/* For real numbers. PETSc must have factored into F before, in the natural order. Leaves *done false if it must do so again. */
PetscErrorCode MatRefactor(Mat F, Mat A, const MatFactorInfo *info, RefactorCheck *check, bool *done);
