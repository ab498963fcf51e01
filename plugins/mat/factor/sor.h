/* SOR on a packed copy of the two triangles, once the same values have been swept often. */
#pragma once

#include "mat/distdiagimpl.h"

PetscErrorCode MatSOR_SeqDistDiag(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer,
                                  PetscInt inner, Vec x);
