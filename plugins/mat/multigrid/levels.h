/* A DM makes its interpolations, and GAMG its moved levels, as plain AIJ. Under one of our matrices they become ours. */
#pragma once

#include <petscksp.h>

/* Collective. The PC is a PCMG or a subtype, and is set up. */
PetscErrorCode PCMGAdoptLevels(PC pc);
