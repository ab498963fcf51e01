/* Judges a solution by a fresh product, since the solver's own norm may be preconditioned, estimated or absent. */
#pragma once

#include <petscmat.h>

#include "base/compat.h"

typedef struct {
  PetscReal relative, absolute;
} Tolerances;

/* Collective. Prints the residual's norms. A tall system that may not be consistent is judged as least squares. */
PetscErrorCode CheckTrueResidual(Mat matrix, Vec right_side, PetscBool is_consistent, Vec solution,
                                 Tolerances tolerances, PetscBool *is_accurate);
