/* Tridiagonal systems along one axis of a box, solved side by side, without pivoting. Each unknown of a point has its own. */
#pragma once

#include "pencil/grid/layout.h"

enum {
  LANES = 32 /* four cache lines of doubles, so that lines which lie side by side are read in useful stretches */
};

typedef struct {
  PetscScalar lane[LANES];
} Lanes;

/* Some of the lines, and their coefficients. Row k is lower x[k-1] + diagonal x[k] + upper x[k+1]. */
typedef struct {
  PetscInt length, count;
  int64_t  starts[LANES], stride; /* in scalars */
  Lanes   *lower, *diagonal, *upper;
} LineGroup;

typedef struct {
  const Layout *layout;
  PetscInt      dof;
  int           axis;
  bool          periodic; /* otherwise the first lower and the last upper coefficient are ignored */
  bool          uniform;  /* all lines have the same coefficients, so they are asked for once */
  void         *context;
  void (*fill)(void *context, const LineGroup *group); /* all lanes */
} LineSystems;

/* Copies the group's lines out of a field. Unused lanes repeat the last line. */
void LineGroupGather(const LineGroup *group, const PetscScalar field[], Lanes rows[]);

/* The two fields may be one. */
PetscErrorCode LineSystemsSolve(const LineSystems *systems, const PetscScalar from[], PetscScalar to[],
                                bool *zero_pivot);
/* Writes the diagonals of systems that are not uniform, as a field. */
PetscErrorCode LineSystemsGetDiagonals(const LineSystems *systems, PetscScalar field[]);
