/* Threads that stand in for ranks. */
#pragma once

#include "node/topology.h"

enum {
  MAX_RANKS = 9
};

/* Runs the work on each rank, and waits for all. Each node has `node_size` of them, and the last may have fewer. */
void RunRanks(int size, int node_size, void (*work)(Topology *));

/* Each rank has its own series. */
unsigned RandomBelow(unsigned limit);

/* While it is set, this rank's pool has no room. */
extern _Thread_local bool pool_is_full;
