/* An SF's graph, run on arrays that lie on the device. */
#pragma once

#include "exchange/device_exchange.h"
#include "sf/engine.h"

/* The owner sets the first four, and zeroes the rest. */
typedef struct {
  PetscSF                 sf; /* borrowed, and set up */
  PetscInt                width;
  Transport               transport;
  const ExchangeSettings *settings; /* NULL for plain messages */
  DeviceExchange         *exchanges[SF_DIRECTIONS];
} DeviceScatter;

/* Collective. The first Begin in a direction does it too, and may then wait for any rank. */
PetscErrorCode DeviceScatterPlan(DeviceScatter *scatter, SFDirection direction);
PetscErrorCode DeviceScatterDestroy(DeviceScatter *scatter);

/* The call's unit is ignored. Its operation is MPI_REPLACE or a sum. */
PetscErrorCode DeviceScatterBegin(DeviceScatter *scatter, SFCall call);
PetscErrorCode DeviceScatterEnd(DeviceScatter *scatter, SFCall call);
