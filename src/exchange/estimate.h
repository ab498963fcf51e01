/* What each strategy would send for a graph, and how long the model says that it would take. */
#pragma once

#include "exchange/send_lists.h"

typedef struct {
  double messages[STRATEGY_COUNT], bytes[STRATEGY_COUNT]; /* from this rank to other nodes */
  /* The rest is the same on all ranks. */
  double seconds[STRATEGY_COUNT]; /* 0 unless predictions were asked for */
  bool   has_repeats;             /* some node needs an item more than once */
  bool   can_relay;               /* a node's traffic can be indexed */
} Estimate;

/* Collective. The send lists are the graph's, without repeats. */
PetscErrorCode EstimateCreate(const Port *port, const Graph *graph, const SendLists *lists, size_t item_bytes,
                              PetscInt piece_length, bool predict, Estimate *estimate);
Strategy       EstimateFastest(const Estimate *estimate);
