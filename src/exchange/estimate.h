/* What each strategy would send for a graph, and how long the model says that it would take. */
#pragma once

#include "exchange/send_lists.h"

/* What the ranks take the largest of. The predicted seconds of each strategy come first. */
enum {
  ESTIMATE_REPEATED_BYTES = STRATEGY_COUNT,
  ESTIMATE_NODE_ITEMS,
  ESTIMATE_RANK_EDGES,
  ESTIMATE_VALUES
};

typedef struct {
  double messages[STRATEGY_COUNT], bytes[STRATEGY_COUNT]; /* from this rank to other nodes */
  double largest[ESTIMATE_VALUES];
  /* The rest is the same on all ranks, once they have agreed. */
  double seconds[STRATEGY_COUNT]; /* 0 unless predictions were asked for */
  bool   is_binding;              /* no trial may overrule them */
  bool   has_repeats;             /* some node needs an item more than once */
  bool   can_relay;               /* a node's traffic can be indexed */
} Estimate;

/* Collective, but once the model is known it waits only for the node. The send lists are the graph's, without repeats. */
PetscErrorCode EstimateCount(const Port *port, const Graph *graph, const SendLists *lists, size_t item_bytes,
                             PetscInt piece_length, bool predict, Estimate *estimate);
/* Collective. One reduction serves several estimates. */
PetscErrorCode EstimatesAgree(const Port *port, int count, Estimate estimates[]);
Strategy       EstimateFastest(const Estimate *estimate);
