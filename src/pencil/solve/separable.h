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

/* A row of an operator along one axis. Couplings beyond the ends make it periodic. */
typedef struct {
  PetscReal lower, diagonal, upper;
} AxisRow;

typedef struct {
  PetscReal lower, diagonal, upper;
  PetscReal scales[3]; /* of the second differences; 0 for the line axis */
  PetscReal weight;    /* in the mean that a singular operator's solution lacks */
} LineRow;

/* Starts as zero. */
typedef struct {
  PetscInt size[3];
  int      line_axis;
  bool     line_is_periodic;
  LineKind kinds[3];     /* LINE_NONE for the line axis, and for one of a single point */
  LineRow *rows;         /* for each point of the line axis */
  AxisRow *stretched[3]; /* the second difference of an axis of LINE_EIGEN */
} Separable;

enum {
  /* A basis takes n^2 numbers on every rank, and n^3 steps to find. */
  MOST_EIGEN_POINTS = 2048
};

PetscErrorCode SeparableAllocate(const PetscInt size[3], Separable *model);
PetscErrorCode SeparableDestroy(Separable *model);
/* The sum of an operator along each axis, whose couplings are negative. `weights` has those of their rows. */
PetscErrorCode SeparableFromAxes(const PetscInt size[3], AxisRow *const rows[3], PetscReal *const weights[3],
                                 Separable *model);
/* separable_fit.c. The closest to the rows on the three lines through the point size / 2, each taken up to a factor.
   `fits` tells whether it matches them up to rounding. */
PetscErrorCode SeparableFit(const PetscInt size[3], Star *const lines[3], bool may_stretch, Separable *model,
                            bool *fits);

AxisRow SeparableDifference(const Separable *model, int axis, PetscInt place);
Star    SeparableRow(const Separable *model, const PetscInt point[3]);
/* The factors for an axis's rows that make its second difference symmetric. Their mean is 1. Gives whether they differ. */
bool SeparableWeights(const Separable *model, int axis, PetscReal weights[]);
/* Whether constants are its null space. */
bool SeparableIsSingular(const Separable *model);
/* A line for each axis, of a grid that may have more planes than the model. */
PetscErrorCode SeparableView(const Separable *model, const PetscInt grid_size[3], PetscViewer viewer);
/* Whether the kind has a fast transform of this length. */
bool SeparableCanTransform(LineKind kind, PetscInt size);

/* eigen.c. Collective. The eigenvalues of an axis, and for LINE_EIGEN its two matrices. If constants are an eigenvector,
   they are the first, and the mode 0 of any field is its weighted mean. */
PetscErrorCode SeparableDiagonalise(MPI_Comm comm, const Separable *model, int axis, PetscReal eigenvalues[],
                                    PetscScalar *const bases[2]);
/* Whether an axis's second difference takes constants to zero. */
bool SeparableKeepsConstants(const Separable *model, int axis);

/* The best factor for the second row to match the first, and the square of what is left, relative to the first. */
PetscReal StarMisfit(const Star *row, const Star *model, PetscReal *factor);

/* Coefficients that differ by less than this, relatively, differ by rounding. */
#define SEPARABLE_TOLERANCE (1000 * PETSC_MACHINE_EPSILON)
/* A row's sum is zero if it is this much smaller than its terms. */
#define ROW_SUM_TOLERANCE (32 * PETSC_MACHINE_EPSILON)
