/*
  A node's table of its traffic in one direction, which all of its ranks hold alike.

  A message between nodes holds one send list in two-step, and all send lists from one node to the other in three-step.
  A very large one is cut in pieces. Piece k has a relay at each end, k ranks after that of piece 0.
*/
#pragma once

#include "exchange/send_lists.h"

/* A send list, as its sender or as one of its readers reports it. */
typedef struct {
  PetscMPIInt other_node, source;
  PetscMPIInt reporter;        /* by rank in the node */
  PetscMPIInt neighbour_count; /* only as its sender reports it */
  PetscInt    edge_count, length;
  PetscInt64  start; /* in its message */
  PetscInt    message;
} TrafficEntry;

typedef struct {
  PetscInt    first_entry, end_entry;
  PetscInt64  length;
  PetscMPIInt piece_count;
  PetscMPIInt relay, other_relay; /* of piece 0, by rank in this node and in the other */
} NodeMessage;

typedef struct {
  PetscInt      entry_count, count;
  TrafficEntry *entries; /* by other node, source and reporter */
  NodeMessage  *messages;
} TrafficTable;

/* Collective on the node. Each fills in the entries. */
PetscErrorCode TrafficGatherOutgoing(const Topology *topology, const SendLists *lists, TrafficTable *table);
/* With no lengths, the send lists are taken to have repeats. Otherwise there is one for each neighbour. */
PetscErrorCode TrafficGatherIncoming(const Topology *topology, const Edges *receives, const PetscInt lengths[],
                                     TrafficTable *table);

/* Not collective. Forms the messages, and spreads them over the node's ranks by volume. May be called again. */
PetscErrorCode TrafficAssignRelays(const Topology *topology, Strategy strategy, PetscInt piece_length,
                                   TrafficTable *table);
/* Collective. Fills in other_relay, which each pair of nodes tells each other. */
PetscErrorCode TrafficExchangeRelays(const Port *port, Strategy strategy, TrafficTable *outgoing,
                                     TrafficTable *incoming);
PetscErrorCode TrafficDestroy(TrafficTable *table);

const TrafficEntry *TrafficFindEntry(const TrafficTable *table, PetscMPIInt other_node, PetscMPIInt source,
                                     PetscMPIInt reporter);

static inline PetscInt64 PieceStart(const NodeMessage *message, PetscMPIInt piece)
{
  return message->length * piece / message->piece_count;
}

static inline PetscInt PieceLength(const NodeMessage *message, PetscMPIInt piece)
{
  return (PetscInt)(PieceStart(message, piece + 1) - PieceStart(message, piece));
}

/* By rank in the node. */
static inline PetscMPIInt PieceRelay(const Topology *topology, const NodeMessage *message, PetscMPIInt piece)
{
  return (message->relay + piece) % topology->node_size;
}
