/* Random fields that any rank can work out at any point, for the tests of transforms and solvers. */
#pragma once

#include "support/pencils.h"

/* Small random pencils that are set up, with the back end that the seed picks. */
PetscErrorCode CreateSolverPencils(Random *random, PetscInt seed, DM *dm);
/* A global vector or a local one. */
PetscErrorCode CreateEitherVector(DM dm, Random *random, Vec *v);

PetscScalar ScalarAt(PetscInt index, uint64_t salt);
/* Sets each owned unknown to the scalar at its natural index, plus the shift, and all else to a mark. */
PetscErrorCode FillField(DM dm, Vec v, uint64_t salt, PetscReal shift);
/* The owned unknowns in natural order, on all ranks. It goes to PetscFree(). Ghost points must have their marks. */
PetscErrorCode GatherField(Vec v, PetscScalar **all);
/* The other way, which marks all else. */
PetscErrorCode SpreadField(DM dm, Vec v, const PetscScalar all[]);
/* That it is filled with no shift. */
PetscErrorCode ExpectFilled(Vec v, uint64_t salt, const char what[]);
