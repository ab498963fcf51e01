/* Smoothed aggregation for one unknown a point: a step of Jacobi on the piecewise constant interpolation. */
#pragma once

#include "amg/aggregate.h"

/* Totals over some of the rows. */
typedef struct {
  double rows, entries, aggregates;
} SmoothedReach;

/* Both take the aggregate of each column in either block, which is its coarse column. */
void           SmoothedSample(const BlockPair *rows, const PetscInt *const aggregate_of[2], SmoothedReach *reach);
PetscErrorCode SmoothedCreate(const BlockPair *rows, const PetscInt *const aggregate_of[2], Rows *interpolation);
