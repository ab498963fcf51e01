/* A broadcast or a reduction, from its arguments to its End. */
#pragma once

#include <petscsf.h>

#include "exchange/plan.h"

typedef enum {
  SF_BROADCAST,
  SF_REDUCE,
  SF_DIRECTIONS
} SFDirection;

typedef struct {
  SFDirection  direction;
  MPI_Datatype unit;
  const void  *source;
  void        *target;
  MPI_Op       op;
} SFCall;

/* A call that has begun. */
typedef struct {
  SFCall           call;
  PetscMemType     source_memory, target_memory;
  Operation        operation;
  ExchangeRequest *exchange; /* NULL if the basic SF took the call */
  bool             is_staged;
  bool             owns_unit; /* call.unit is a duplicate, and operation.unit is the program's */
} SFRequest;

/* Borrows the arrays of an SF that is set up. */
PetscErrorCode SFGetGraph(PetscSF sf, SFDirection direction, Graph *graph);
