/* Pencil DMs and fields for tests. In a stamped field each unknown holds its natural index, plus 1, times the stamp. */
#pragma once

#include <nodeaware.h>

#include "support/check.h"

/* Every setting is drawn at random, alike on all ranks. The DM is not set up yet. */
PetscErrorCode CreateRandomPencils(Random *random, PetscInt most_points, DM *dm);

typedef struct {
  PetscInt  size[3], dof, start[3], count[3], stride[3], width[3], entries;
  PetscBool periodic[3];
} Shape3;

PetscErrorCode GetShape(DM dm, bool ghosted, Shape3 *shape);
/* Gives false after the last of the shape's unknowns. A point has x, y, z and its component. */
bool GetUnknown(const Shape3 *shape, PetscInt number, PetscInt point[4], PetscInt *place);
/* The natural index of a point that may lie in the halo, or -1 beyond the boundary. */
PetscInt NaturalIndex(const Shape3 *shape, const PetscInt point[4]);

/* For global vectors. Padding holds -stamp. */
PetscErrorCode StampField(Vec v, int stamp);
PetscErrorCode ExpectField(Vec v, int stamp);

/* The pressure equation of a channel: periodic in x and z, and stretched between walls in y. */
PetscErrorCode CreateChannel(PetscInt size, DM *dm, Mat *A);
