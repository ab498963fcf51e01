/* The exchange engine on the graph of a basic SF. PETSCSFNODEAWARE and the matrix's halo both use it. */
#pragma once

#include <petscsf.h>

#include "exchange/exchange.h"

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

typedef struct {
  ExchangeSettings settings;
  PetscBool        ready; /* after SFEngineSetUp(), if the engine can serve the communicator */
  Exchange         exchanges[SF_DIRECTIONS];
  PetscInt         unplanned_uses[SF_DIRECTIONS];
  SFCall          *delegated; /* operations in flight that the basic SF took */
  PetscInt         delegated_count, delegated_capacity;
  Usage           *usages[SF_DIRECTIONS]; /* of an SF, not of a matrix's halo */
} SFEngine;

/* Borrows the SF's arrays. */
PetscErrorCode SFGetGraph(PetscSF sf, SFDirection direction, Graph *graph);

/* Collective. The SF is set up, and its rank lists are the basic SF's. */
PetscErrorCode SFEngineSetUp(SFEngine *engine, PetscSF sf);
PetscErrorCode SFEnginePlan(SFEngine *engine, PetscSF sf, SFDirection direction, size_t item_bytes);
/* Plans at once if the settings allow relays, so that the description holds whatever items come first. */
PetscErrorCode SFEngineDescribe(SFEngine *engine, PetscSF sf, SFDirection direction, size_t item_bytes,
                                UsageTraffic *traffic);
PetscErrorCode SFEngineView(SFEngine *engine, PetscSF sf, SFDirection direction, size_t item_bytes, const char title[],
                            PetscViewer viewer);

/* Not collective. Drops the plans, or makes them follow a change of the root indices. */
PetscErrorCode SFEngineDropPlans(SFEngine *engine);
PetscErrorCode SFEngineRebind(SFEngine *engine, PetscSF sf);

/* Leaves *taken false, alike on all ranks, for an operation that the basic SF should do instead. */
PetscErrorCode SFEngineBegin(SFEngine *engine, PetscSF sf, SFCall call, bool *taken);
PetscErrorCode SFEngineEnd(SFEngine *engine, SFCall call, bool *taken);

PetscErrorCode SFEngineReadOptions(PetscObject owner, const char prefix[], ExchangeSettings *settings);
bool           SFEngineSettingsDiffer(const ExchangeSettings *left, const ExchangeSettings *right);
