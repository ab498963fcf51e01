/* The two ends of a parallel matrix-matrix product: the rows of its right factor, and the rows of its result. */
#pragma once

#include "exchange/rows.h"
#include "mat/products/products.h"

/* A rank's own rows of B, then those that it fetched, with their columns renumbered from 0. */
typedef struct {
  Rows        rows;
  PetscInt    own_entries, width;
  PetscInt   *global_columns; /* for each of the `width` columns */
  RowExchange fetch;
} RightFactor;

/* Collective. Fetches the rows that the left factor's halo names, unless the route is NULL. */
PetscErrorCode RightFactorSymbolic(Mat B, const Route *route, RightFactor *factor);
PetscErrorCode RightFactorNumeric(Mat B, RightFactor *factor);
PetscErrorCode RightFactorDestroy(RightFactor *factor);

/* Where the entries of a rank's partial result go: into its own rows of C, or to their owners. */
typedef struct {
  PetscInt    own_entries, received_entries;
  PetscInt   *places; /* of the own entries, then of the received ones, in C's two blocks laid end to end */
  PetscInt    block_entries[2];
  RowExchange give_back;
} ResultMap;

/* Collective. Gives C, which has its sizes and type, its pattern. The partial result has C's local rows, then one
   for each ghost column of the transposed factor, unless the route is NULL. */
PetscErrorCode ResultSymbolic(Mat C, const Rows *partial, const PetscInt global_columns[], const Route *route,
                              ResultMap *map);
PetscErrorCode ResultNumeric(Mat C, const Rows *partial, ResultMap *map);
PetscErrorCode ResultDestroy(ResultMap *map);
