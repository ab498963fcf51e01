/* What the files of PETSCSFNODEAWARE share, with each other and with the types that use it. */
#pragma once

#include <nodeaware/sfnodeaware.h>

#include "sf/engine.h"

extern PetscErrorCode (*create_basic_sf)(PetscSF); /* PETSc's own */
/* NULL for an SF of another type. */
PetscErrorCode PetscSFNodeAwareGetEngine(PetscSF sf, SFEngine **engine);
/* Gives an SF with no type PETSc's own basic one, which -nodeaware has otherwise replaced. */
PetscErrorCode PetscSFSetTypeStockBasic(PetscSF sf);

/* sfnodeaware_setup.c. These three are collective, and may wait for all ranks once the basic SF is set up. */
PetscErrorCode PetscSFNodeAwareConfigure(PetscSF sf, SFEngine *engine, const ExchangeSettings *settings);
PetscErrorCode PetscSFNodeAwareAgree(PetscSF sf, SFEngine *engine);
PetscErrorCode PetscSFNodeAwareStartEngine(PetscSF sf, SFEngine *engine);

PetscErrorCode PetscSFNodeAwareStopEngine(SFEngine *engine);
/* What plans and views assume before any call has shown its unit. */
size_t SFUsualItemBytes(PetscSF sf);
