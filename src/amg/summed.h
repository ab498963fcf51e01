/* The Galerkin product with an interpolation of ones, which only sums entries. It needs no intermediate matrix. */
#pragma once

#include "amg/aggregate.h"

/* Each column of either block has a coarse column, or NO_AGGREGATE. This rank owns `count` of those from `first` on, and
   they take all of its rows. The result's columns ascend. Its pattern depends on no value. */
PetscErrorCode SumAggregates(const BlockPair *rows, const PetscInt *const coarse_of[2], PetscInt first, PetscInt count,
                             Rows *sums);
