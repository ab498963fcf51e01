/*
  A 7-point operator that transforms along two axes turn into tridiagonal systems along the third. Its row at a point
  is a row of the line axis, plus a second difference along each other axis, all with coefficients that vary along the
  line axis alone.
*/
#pragma once

#include "pencil/fft/lines.h"

/* Along each axis, the couplings to the lower and the upper neighbour. */
typedef struct {
  PetscReal sides[3][2], diagonal;
} Star;

typedef struct {
  PetscReal lower, diagonal, upper;
  PetscReal scales[3]; /* of the second differences; 0 for the line axis */
} LineRow;

typedef struct {
  PetscInt size[3];
  int      line_axis;
  bool     line_is_periodic;
  LineKind kinds[3]; /* LINE_NONE for the line axis, and for one of a single point */
  LineRow *rows;     /* for each point of the line axis; goes to PetscFree() */
} Separable;

/* The closest to the rows on the three lines through the point size / 2, each taken up to a factor. */
PetscErrorCode SeparableFit(const PetscInt size[3], Star *const lines[3], Separable *model);
Star           SeparableRow(const Separable *model, const PetscInt point[3]);
/* The factor for a row that makes the operator symmetric, if its line rows are. */
PetscReal SeparableSymmetriser(const Separable *model, const PetscInt point[3]);
/* Whether constants are its null space. */
bool        SeparableIsSingular(const Separable *model);
const char *SeparableDescribeEnds(LineKind kind);

/* The best factor for the second row to match the first, and the square of what is left, relative to the first. */
PetscReal StarMisfit(const Star *row, const Star *model, PetscReal *factor);

/* Coefficients that differ by less than this, relatively, differ by rounding. */
#define SEPARABLE_TOLERANCE (1000 * PETSC_MACHINE_EPSILON)
