/* What each part of the plugin adds to PETSc's lists, and what it looks up there. */
#pragma once

#include "base/compat.h"

/* With `everywhere`, our types also take the place of PETSc's, under PETSc's names. */
PetscErrorCode NodeAwareRegisterSF(PetscBool everywhere);
PetscErrorCode NodeAwareRegisterMat(PetscBool everywhere);
PetscErrorCode NodeAwareRegisterVec(PetscBool everywhere);
PetscErrorCode NodeAwareRegisterThreads(void);
PetscErrorCode NodeAwareRegisterReport(PetscBool everywhere);
PetscErrorCode NodeAwareRegisterPencil(void);
PetscErrorCode NodeAwareRegisterPencilPoisson(void);
PetscErrorCode NodeAwareRegisterSchwarz(void);
PetscErrorCode NodeAwareRegisterFactors(void);
PetscErrorCode NodeAwareRegisterAijNameUsers(void);
