/* Broadcasts and reductions over an SF's graph, on arrays in one memory space. Its users need not know which. */
#pragma once

#include "exchange/device_exchange.h"
#include "sf/engine.h"
#include "vec/space.h"

typedef struct {
  PetscSF  sf;    /* set up */
  PetscInt width; /* scalars in an item */

  /* Used on the host. */
  SFEngine *engine; /* borrowed, and offered each call before the SF; may be NULL */

  /* Used on a device. */
  Transport               transport;
  const ExchangeSettings *settings; /* of the staged transport, copied; NULL for plain messages */
} ScatterDescription;

/* Starts as zero. */
typedef struct {
  const struct ScatterOps *ops;
  PetscSF                  sf; /* NULL until ScatterCreate() */
  PetscInt                 width;
  SFEngine                *engine;
  Usage                   *usage; /* the owner may set it, to have calls on the host counted and timed */
  Transport                transport;
  ExchangeSettings         settings;
  bool                     has_settings;
  DeviceExchange          *exchanges[SF_DIRECTIONS];
} Scatter;

struct ScatterOps {
  PetscErrorCode (*plan)(Scatter *scatter, SFDirection direction);
  PetscErrorCode (*begin)(Scatter *scatter, SFCall call);
  PetscErrorCode (*end)(Scatter *scatter, SFCall call);
};

/* Neither communicates. The scatter holds a reference to the SF, and is zero again once destroyed. */
PetscErrorCode ScatterCreate(const MemorySpace *space, ScatterDescription description, Scatter *scatter);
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
