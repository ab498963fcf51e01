/* What each part of the plugin adds to PETSc's lists, and what it looks up there. */
#pragma once

#include <petscpc.h>

#include "base/compat.h"

PetscErrorCode PetscSFCreate_NodeAware(PetscSF sf);
PetscErrorCode PCCreate_PencilPoisson(PC pc);
PetscErrorCode PCCreate_Schwarz(PC pc);

PetscErrorCode NodeAwareRegisterMat(PetscBool everywhere);
PetscErrorCode NodeAwareRegisterThreads(void);
PetscErrorCode NodeAwareRegisterReport(PetscBool everywhere);
PetscErrorCode NodeAwareRegisterPencil(void);
/* After the types, which start PETSc's lists. The flags are -nodeaware and -nodeaware_vectors. */
PetscErrorCode NodeAwareRegisterOverrides(PetscBool everywhere, PetscBool vectors);
