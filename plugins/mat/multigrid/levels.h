/* A DM makes its interpolations, and GAMG its moved levels, as plain AIJ. Under one of our matrices they become ours. */
#pragma once

#include <petscksp.h>

/* Collective. The PC is a PCMG or a subtype, and is set up. */
PetscErrorCode PCMGAdoptLevels(PC pc);
/* Collective, for levels that are the PC's own. Under a finest matrix on a device, the tiny ones go to the host. */
PetscErrorCode PCMGPlaceLevels(PC pc);

/* Gives one matrix of the hierarchy the settings of the finest, if that is ours. Collective. */
PetscErrorCode PCMGAdoptMatrix(PC pc, Mat A);
