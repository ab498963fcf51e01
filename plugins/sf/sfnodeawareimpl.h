#pragma once

#include <nodeaware/sfnodeaware.h>

#include "sf/engine.h"

/* NULL for an SF of another type. */
PetscErrorCode PetscSFNodeAwareGetEngine(PetscSF sf, SFEngine **engine);
/* Collective, and waits for all ranks, once the SF is set up. */
PetscErrorCode PetscSFNodeAwareConfigure(PetscSF sf, const ExchangeSettings *settings);
/* Gives an SF with no type PETSc's own basic one, which -nodeaware has otherwise replaced. */
PetscErrorCode PetscSFSetTypeStockBasic(PetscSF sf);
