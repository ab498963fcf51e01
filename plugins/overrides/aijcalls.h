/* Sends the process's calls of two of PETSc's functions to versions that know our names. */
#pragma once

#include "base/compat.h"

/* Call it again to reach libraries that were loaded since. */
PetscErrorCode MatDistDiagRedirectCalls(void);
PetscErrorCode MatDistDiagRedirectCallsIfChosen(void); /* by some option */
