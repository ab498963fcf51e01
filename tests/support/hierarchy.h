/* A GAMG hierarchy of a lattice that one process builds whole, and then divides among any number of ranks. */
#pragma once

#include <petscksp.h>

#include "base/compat.h"

enum {
  MOST_LEVELS = 16
};

/* Level 0 is the finest, and P[l] interpolates from level l + 1. */
typedef struct {
  PC        pc;
  PetscInt  size, dof, count;
  Mat       A[MOST_LEVELS], P[MOST_LEVELS];
  PetscInt *parents[MOST_LEVELS]; /* for each coarse row, the finer row that it weighs most in */
  PetscInt *owners[MOST_LEVELS];  /* for each row, its rank */
} Hierarchy;

PetscErrorCode HierarchyCreate(PetscInt size, PetscInt dof, Hierarchy *hierarchy);
/* Sets the owners. The number of ranks is a power of two. */
PetscErrorCode HierarchyPartition(Hierarchy *hierarchy, PetscMPIInt ranks);
PetscErrorCode HierarchyDestroy(Hierarchy *hierarchy);

/* A grid of ranks as near to a cube as a power of two allows. */
void FindProcessGrid(PetscMPIInt ranks, PetscInt grid[3]);
/* The rank of a point, with the ranks numbered as DMDA does. Points are numbered with x fastest. */
PetscInt FindBoxOwner(const PetscInt sizes[3], const PetscInt grid[3], PetscInt point);
