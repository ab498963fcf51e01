/* What each part of the plugin adds to PETSc's lists, and what it looks up there. */
#pragma once

#include <petscpc.h>

#include "base/compat.h"

PetscErrorCode PetscSFCreate_NodeAware(PetscSF sf);
PetscErrorCode PCCreate_PencilPoisson(PC pc);
PetscErrorCode PCCreate_Schwarz(PC pc);

/* Which of PETSc's own objects are ours too. */
typedef struct {
  PetscBool everywhere, vectors; /* -nodeaware and -nodeaware_vectors */
} Reach;

extern Reach nodeaware_reach;

PetscErrorCode NodeAwareRegisterMat(void);
void           MatReplaceEveryAij(PetscBool everywhere);
PetscErrorCode NodeAwareRegisterThreads(void);
PetscErrorCode NodeAwareRegisterReport(void);
PetscErrorCode NodeAwareRegisterPencil(void);
/* After the types, which start PETSc's lists. The second adds those that the reach asks for, and may come again. */
PetscErrorCode NodeAwareRegisterOverrides(void);
PetscErrorCode NodeAwareExtendOverrides(Reach reach);
