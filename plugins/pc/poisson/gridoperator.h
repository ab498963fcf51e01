/* Reads a matrix on a DMDA or a pencil DM as a 7-point operator, and finds the separable one closest to it. */
#pragma once

#include <petscdm.h>

#include "pencil/fft/separable.h"

/* A row inside the active box that prescribes its value, by a diagonal alone or by a penalty. */
typedef struct {
  int64_t     row;
  PetscScalar inverse_diagonal;
} Pin;

typedef struct {
  PetscMPIInt rank, ranks;
  PetscInt    size[3];
  bool        periodic[3];
  Layout     *layouts; /* of every rank's rows */

  /* What lies outside is planes of rows that hold a diagonal alone, as programs write Dirichlet conditions. */
  Box       active;
  bool      couples_to_known, exact;
  Separable model;
  /* For each row. With R and C these as diagonals, the operator's inverse is C inverse(model) R on the active box.
     Outside it, R holds the inverse of the diagonal. C is NULL when it is 1. */
  PetscScalar *row_factors, *column_factors;
  Pin         *pins; /* R is 0 for these */
  PetscInt     pin_count;
} GridOperator;

/* Collective. *usable is false, on all ranks, if a coefficient is not finite or a plane's diagonal is 0. */
PetscErrorCode GridOperatorRead(DM dm, Mat A, GridOperator *grid, bool *usable);
PetscErrorCode GridOperatorDestroy(GridOperator *grid);
