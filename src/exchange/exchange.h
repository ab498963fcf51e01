/* The engine's front: one direction of traffic over a graph, with its choice of strategy. */
#pragma once

#include <petscviewer.h>

#include "base/usage.h"
#include "exchange/plan.h"

typedef struct {
  Strategy  strategy;
  PetscBool relay;         /* STRATEGY_AUTO may relay: nothing blocks between Begin and End */
  PetscInt  split_bytes;   /* a three-step message beyond this is split among several ranks */
  size_t    refused_bytes; /* items of this size or more would take too much memory; 0 if any size will do */
} ExchangeSettings;

typedef struct {
  Port          port;
  Plan         *plan;       /* NULL until ExchangePlan() */
  Strategy      strategy;   /* of the plan */
  size_t        item_bytes; /* that it was chosen for */
  struct Trial *trial;      /* NULL unless the choice may still change */
} Exchange;

static inline bool ExchangeAffords(const ExchangeSettings *settings, size_t item_bytes)
{
  return !settings->refused_bytes || item_bytes < settings->refused_bytes;
}

extern const char *const      strategy_names[];
extern const ExchangeSettings default_exchange_settings;

/* Collective on a PETSc communicator. Leaves port.topology NULL on all ranks if the engine cannot serve it. */
PetscErrorCode ExchangeInitialize(MPI_Comm comm, Exchange *exchange);

/* Collective, but it waits for other ranks only if this says that the settings allow relays. */
PetscErrorCode ExchangePlan(Exchange *exchange, const Graph *graph, const ExchangeSettings *settings,
                            size_t item_bytes);
/* The same for several exchanges on one communicator, which then wait for all ranks only once. */
typedef struct {
  Exchange               *exchange;
  Graph                   graph;
  const ExchangeSettings *settings;
  size_t                  item_bytes;
  bool                    may_try; /* its uses may wait for any rank, and will go through trial.h */
} PlanOrder;

PetscErrorCode ExchangesPlan(int count, const PlanOrder orders[]);
/* Not collective. Destroys the plan, and any trial. */
PetscErrorCode ExchangeReset(Exchange *exchange);
bool           ExchangeMayRelay(const Topology *topology, const ExchangeSettings *settings);

/* Collective. Shows the choice, made or to be made, beside each strategy's traffic and predicted time. */
PetscErrorCode ExchangeView(const Exchange *exchange, const Graph *graph, const ExchangeSettings *settings,
                            size_t item_bytes, const char title[], PetscViewer viewer);
/* Collective. A plan that is still to come will be chosen for this size. */
PetscErrorCode ExchangeDescribe(const Exchange *exchange, const Graph *graph, const ExchangeSettings *settings,
                                size_t item_bytes, UsageTraffic *traffic);
