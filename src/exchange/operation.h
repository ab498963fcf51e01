/* What an exchange moves, and how an arriving item combines with the one in its place. */
#pragma once

#include "node/mailbox.h"

typedef enum {
  COMBINE_REPLACE,
  COMBINE_SUM_REALS,
  COMBINE_SUM_INTEGERS,
  COMBINE_MAX_REALS,
  COMBINE_MIN_REALS,
  COMBINE_OTHER /* the engine only moves such items; see ExchangeRequestSend() */
} Combination;

/* Ranks must agree on item_bytes, as MPI requires. All else is each rank's own business, and never shows on the wire. */
typedef struct {
  MPI_Datatype unit;       /* only compared, so the program may free it */
  size_t       item_bytes; /* as it travels, without the unit's gaps */
  size_t       extent;     /* in an array */
  bool         is_dense;   /* the unit lies in an array exactly as it travels */
  Combination  combination;
  size_t       width; /* the numbers in an item */
} Operation;

PetscErrorCode OperationDescribe(MPI_Datatype unit, MPI_Op op, Operation *operation);
/* By MPI or by PETSc, so that no program frees it. */
PetscErrorCode UnitIsPredefined(MPI_Datatype unit, bool *is_predefined);
