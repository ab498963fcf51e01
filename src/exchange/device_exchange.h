/* An exchange between arrays on the device. It packs there, on the halo stream, and only the packed items travel. */
#pragma once

#include "exchange/device_transport.h"
#include "exchange/exchange.h"

typedef struct DeviceExchange DeviceExchange;

/* Collective on a PETSc communicator. An item is `width` scalars. Staged items follow the settings' strategy, or with
   NULL go as plain messages. */
PetscErrorCode DeviceExchangeCreate(MPI_Comm comm, const Graph *graph, PetscInt width, Transport transport,
                                    const ExchangeSettings *settings, DeviceExchange **result);
PetscErrorCode DeviceExchangeDestroy(DeviceExchange **address);

/* All ranks begin in the same order. Several may be in flight, into different targets. The target changes in the End,
   which replaces its items or adds to them in the order of the edges. */
PetscErrorCode DeviceExchangeBegin(DeviceExchange *exchange, const PetscScalar source[], PetscScalar target[]);
PetscErrorCode DeviceExchangeEnd(DeviceExchange *exchange, PetscScalar target[], bool adds);
