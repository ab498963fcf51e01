/* nodeaware: faster kernels and cheaper communication underneath PETSc. */
#pragma once

#include <nodeaware/matdistdiag.h>

PETSC_EXTERN PetscErrorCode NodeAwareInitializePackage(void);
