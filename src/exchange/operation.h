/* What an exchange moves, and how an arriving item combines with the one in its place. */
#pragma once

#include "node/board.h"

typedef enum {
  COMBINE_REPLACE,
  COMBINE_SUM_REALS,
  COMBINE_SUM_INTEGERS,
  COMBINE_MAX_REALS,
  COMBINE_MIN_REALS,
  COMBINE_BY_MPI,     /* through MPI_Reduce_local(), which is slow on scattered items */
  COMBINE_UNSUPPORTED /* only PETSc's own kernels know it, or nothing does */
} Combination;

typedef struct {
  Item         item;
  Combination  combination;
  MPI_Op       op;
  MPI_Datatype element; /* the operation applies to `width` of these in each item */
  PetscMPIInt  width;
} Operation;

/* The result depends on the unit and the operation alone, so all ranks get the same. */
PetscErrorCode OperationDescribe(MPI_Datatype unit, MPI_Op op, Operation *operation);
