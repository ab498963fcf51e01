/* nodeaware: faster kernels and cheaper communication underneath PETSc. */
#pragma once

#include <nodeaware/dmpencil.h>
#include <nodeaware/matdistdiag.h>
#include <nodeaware/pcschwarz.h>
#include <nodeaware/pencilsolvers.h>
#include <nodeaware/sfnodeaware.h>
#include <nodeaware/triplets.h>

PETSC_EXTERN PetscErrorCode NodeAwareInitializePackage(void);
PETSC_EXTERN PetscErrorCode NodeAwareEnable(void);
PETSC_EXTERN PetscErrorCode NodeAwareGetDeviceTraffic(PetscInt64 *, PetscInt64 *, PetscInt64 *);
