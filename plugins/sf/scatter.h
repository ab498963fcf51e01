/* Broadcasts and reductions over an SF's graph, on arrays in one memory space. Its users need not know which. */
#pragma once

#include "exchange/device_exchange.h"
#include "sf/engine.h"
#include "vec/space.h"

/* Starts as zero. Its owner fills in all but the last two members, and calls ScatterSetUp(). */
typedef struct {
  PetscSF  sf;    /* set up; the scatter takes over this reference */
  PetscInt width; /* scalars in an item */
  /* Used on the host. Either may be NULL. */
  SFEngine *engine; /* borrowed, and offered each call before the SF */
  Usage    *usage;  /* counts and times the calls */
  /* Used on a device. */
  Transport        transport;
  bool             has_settings; /* otherwise the staged transport sends plain messages */
  ExchangeSettings settings;

  const struct ScatterOps *ops;
  DeviceExchange          *exchanges[SF_DIRECTIONS];
} Scatter;

struct ScatterOps {
  PetscErrorCode (*plan)(Scatter *scatter, SFDirection direction);
  PetscErrorCode (*begin)(Scatter *scatter, SFCall call);
  PetscErrorCode (*end)(Scatter *scatter, SFCall call);
};

/* Neither communicates. The scatter is zero again once destroyed. */
void           ScatterSetUp(Scatter *scatter, const MemorySpace *space);
PetscErrorCode ScatterDestroy(Scatter *scatter);

/* Collective. Plans now what a Begin would plan later, when it might wait for any rank. */
static inline PetscErrorCode ScatterPlan(Scatter *scatter, SFDirection direction)
{
  return scatter->ops->plan(scatter, direction);
}

/* The host takes any call. A device takes items of `width` scalars, with MPI_REPLACE or a sum. */
static inline PetscErrorCode ScatterBegin(Scatter *scatter, SFCall call)
{
  return scatter->ops->begin(scatter, call);
}

static inline PetscErrorCode ScatterEnd(Scatter *scatter, SFCall call)
{
  return scatter->ops->end(scatter, call);
}

static inline PetscErrorCode ScatterRun(Scatter *scatter, SFCall call)
{
  PetscCall(ScatterBegin(scatter, call));
  return ScatterEnd(scatter, call);
}
