/* What each part of the plugin adds to PETSc's lists, and what it looks up there. */
#pragma once

#include <petscsys.h>

PetscErrorCode NodeAwareRegisterMat(void);
PetscErrorCode NodeAwareRegisterAijNameUsers(void);
