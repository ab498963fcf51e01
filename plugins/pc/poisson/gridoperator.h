/* Reads a matrix on a DMDA or a pencil DM as a 7-point operator for each unknown of a point, and finds the separable
   one closest to each. */
#pragma once

#include <petscdm.h>

#include "pencil/solve/separable.h"

/* What lies outside the active box is planes of rows that hold a diagonal alone, as programs write Dirichlet conditions. */
typedef struct {
  Box       active;
  Separable model;
  PetscReal constant_norm; /* of the matrix's right-hand side that is 1 for the model */
} GridUnknown;

typedef struct {
  PetscMPIInt  rank, ranks;
  PetscInt     size[3], dof;
  bool         periodic[3];
  Layout      *layouts; /* of every rank's points */
  GridUnknown *unknowns;
  bool         exact, couples_to_known;
  /* With these as diagonal matrices, the inverse is K + C inverse(model) R (1 - A K). K solves the rows outside the active
     box, and those inside that prescribe their value; R and C are 0 there. NULL stands for K = 0, R = 1 and C = 1. */
  Vec known, row_factors, column_factors;
} GridOperator;

/* Collective. *usable is false, on all ranks, if a coefficient is not finite or a plane's diagonal is 0. */
PetscErrorCode GridOperatorRead(DM dm, Mat A, GridOperator *grid, bool *usable);
PetscErrorCode GridOperatorDestroy(GridOperator *grid);

/* A row, with what the 7 real coefficients cannot say. */
typedef struct {
  Star        star;
  PetscScalar diagonal;
  bool        has_couplings, is_seven_point, couples_to_known;
} RowReading;

/* gridrows.c. A row of the active box loses its couplings to the planes outside, which go to the right-hand side. */
PetscErrorCode GridReadRow(const GridOperator *grid, Mat A, PetscInt unknown, const PetscInt point[3], RowReading *row);
