/* An explicit transpose on one rank, with separate symbolic and numeric phases. */
#pragma once

#include "sparse/pair.h"

/* The transpose has a row for each column of the first block, then for each of the second. */
PetscErrorCode TransposeSymbolic(const BlockPair *pair, Rows *transpose);
PetscErrorCode TransposeNumeric(const BlockPair *pair, Rows *transpose);
