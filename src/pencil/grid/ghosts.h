/* Where the value of each ghost point lies. */
#pragma once

#include <petscsf.h>

#include "pencil/grid/decomposition.h"

enum {
  ALL_AXES = 3
};

typedef struct {
  int  alignment;
  int  axis;         /* or ALL_AXES. A single axis takes the ghosts of the others along, if the halo has corners. */
  bool from_ghosted; /* the sources lie in ghosted arrays, as they must for a single axis */
} GhostKind;

/* Places count points. Both arrays go to PetscFree(). Ghosts that have no source are left out. */
PetscErrorCode GhostsList(const Decomposition *decomposition, GhostKind kind, PetscMPIInt rank, PetscInt *count,
                          PetscInt **places, PetscSFNode **sources);

/* The global number of each point of a layout over any box, or -1 if it has none. The array goes to PetscFree(). */
PetscErrorCode GhostsNumber(const Decomposition *decomposition, int alignment, const Layout *layout,
                            PetscInt **numbers);
