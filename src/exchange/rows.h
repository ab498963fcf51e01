/* Moves sparse rows of any length over a graph of rows. A row that several ranks of a node need can cross once. */
#pragma once

#include "base/rows.h"
#include "exchange/exchange.h"

typedef struct {
  MPI_Comm                comm;
  Graph                   graph;
  const ExchangeSettings *settings;
  Plan *by_edge; /* one that is at hand for the graph and delivers in the order of the edges, or NULL */
} Route;

typedef struct {
  Exchange     entries;
  UsageTraffic traffic; /* known while usage is recorded */
  Usage       *usage;   /* the owner may set it */
} RowExchange;

/* Collective. Sends row `index` along each edge; the received rows, without values, are numbered by edge.
   Leaves an exchange of entries, planned for the strategy that suits it. The graph's receiving indices are ignored. */
PetscErrorCode RowExchangeCreate(const Route *route, const Rows *rows, Rows *received, RowExchange *result);

/* Collective. Moves the values alone. */
PetscErrorCode RowExchangeValues(RowExchange *rows, const PetscScalar values[], PetscScalar received[]);
