/* What each part of the plugin adds to PETSc's lists, and what it looks up there. */
#pragma once

#include "base/compat.h"

PetscErrorCode NodeAwareRegisterSF(void);
PetscErrorCode NodeAwareRegisterMat(void);
PetscErrorCode NodeAwareRegisterThreads(void);
PetscErrorCode NodeAwareRegisterReport(PetscBool everywhere);
PetscErrorCode NodeAwareRegisterPencil(void);
PetscErrorCode NodeAwareRegisterPencilPoisson(void);
PetscErrorCode NodeAwareRegisterSchwarz(void);
/* After the types, which start PETSc's lists. The flags are -nodeaware and -nodeaware_vectors. */
PetscErrorCode NodeAwareRegisterOverrides(PetscBool everywhere, PetscBool vectors);
