/* The exchange engine on the graph of a basic SF. PETSCSFNODEAWARE and the matrix's halo both use it. */
#pragma once

#include "exchange/exchange.h"
#include "sf/staging.h"

typedef struct {
  ExchangeSettings settings;           /* the same on all ranks */
  ExchangeSettings asked;              /* of an SF, on this rank */
  bool             mpi_serves_devices; /* on some rank, so that auto leaves all calls to the basic SF */
  bool             may_try;            /* a Begin may wait for any rank, as in a matrix's halo */
  PetscSF          sf;                 /* borrowed by SFEngineSetUp() */
  PetscBool        ready;              /* after SFEngineSetUp(), if the engine can serve the communicator */
  Exchange         exchanges[SF_DIRECTIONS];
  PetscInt         unplanned_uses[SF_DIRECTIONS];
  SFRequest       *requests; /* in flight, oldest first */
  PetscInt         request_count, request_capacity;
  Staging          staging;
  size_t           spare_bytes;           /* that an SF has set aside for its buffers */
  Usage           *usages[SF_DIRECTIONS]; /* of an SF, not of a matrix's halo */
} SFEngine;

/* Collective, and waits for all ranks. Turns what each rank asks for into settings that suit them all, and that leave
   each room for buffers of `item_count` items. The choice is the caller's own; it becomes the highest of all ranks'. */
PetscErrorCode SFEngineAgree(MPI_Comm comm, size_t item_count, ExchangeSettings *settings, int *choice);

/* Collective. The SF is set up, and its rank lists are the basic SF's. */
PetscErrorCode SFEngineSetUp(SFEngine *engine, PetscSF sf);
PetscErrorCode SFEnginePlan(SFEngine *engine, SFDirection direction, size_t item_bytes);
/* The same as an order, for planning several together. */
PetscErrorCode SFEngineOrderPlan(SFEngine *engine, SFDirection direction, size_t item_bytes, PlanOrder *order);
/* Plans at once if the settings allow relays, so that the description holds whatever items come first. */
PetscErrorCode SFEngineDescribe(SFEngine *engine, SFDirection direction, size_t item_bytes, UsageTraffic *traffic);
PetscErrorCode SFEngineView(SFEngine *engine, SFDirection direction, size_t item_bytes, const char title[],
                            PetscViewer viewer);

/* Not collective. Drops the plans, or makes them follow a change of the root indices. */
PetscErrorCode SFEngineDropPlans(SFEngine *engine);
PetscErrorCode SFEngineRebind(SFEngine *engine);

/* Leaves *taken false, alike on all ranks, for an operation that the basic SF should do instead. */
PetscErrorCode SFEngineBegin(SFEngine *engine, SFCall call, PetscMemType source_memory, PetscMemType target_memory,
                             bool *taken);
PetscErrorCode SFEngineEnd(SFEngine *engine, SFCall call, bool *taken);

PetscErrorCode SFEngineReadOptions(PetscObject owner, const char prefix[], ExchangeSettings *settings);
bool           SFEngineSettingsDiffer(const ExchangeSettings *left, const ExchangeSettings *right);
