/*
  A node's table of its traffic in one direction, which all of its ranks hold alike.

  A stream is what crosses as one message: a bundle in two-step, or all bundles from one node to another in
  three-step. A very large stream is cut in pieces. Piece k has a relay at each end, k ranks after the stream's first.
*/
#pragma once

#include "exchange/bundles.h"

/* A bundle, as its sender or as one of its readers reports it. */
typedef struct {
  PetscMPIInt other_node, source;
  PetscMPIInt reporter; /* by rank in the node */
  PetscMPIInt neighbour_count;
  PetscInt    edge_count, length;
  PetscInt64  start; /* in its stream */
  PetscInt    stream;
} Share;

typedef struct {
  PetscInt    first_share, end_share;
  PetscInt64  length;
  PetscMPIInt piece_count;
  PetscMPIInt relay, other_relay; /* of piece 0, by rank in this node and in the other */
} NodeStream;

typedef struct {
  PetscInt    share_count, count;
  Share      *shares; /* by other node, source and reporter */
  NodeStream *streams;
} Streams;

/* Collective on the node. Each fills in the shares. */
PetscErrorCode StreamsGatherOutgoing(const Topology *topology, const Bundles *bundles, Streams *streams);
/* With no lengths, the bundles are taken to have repeats. Otherwise there is one for each neighbour. */
PetscErrorCode StreamsGatherIncoming(const Topology *topology, const Edges *receives, const PetscInt lengths[],
                                     Streams *streams);

/* Not collective. Forms the streams, and spreads them over the node's ranks by volume. May be called again. */
PetscErrorCode StreamsAssign(const Topology *topology, Strategy strategy, PetscInt piece_length, Streams *streams);
/* Collective. Fills in other_relay, with one message each way for each stream. */
PetscErrorCode StreamsIntroduce(const Port *port, Strategy strategy, Streams *outgoing, Streams *incoming);
PetscErrorCode StreamsDestroy(Streams *streams);

const Share *StreamsFindShare(const Streams *streams, PetscMPIInt other_node, PetscMPIInt source, PetscMPIInt reporter);

static inline PetscInt64 PieceStart(const NodeStream *stream, PetscMPIInt piece)
{
  return stream->length * piece / stream->piece_count;
}

static inline PetscInt PieceLength(const NodeStream *stream, PetscMPIInt piece)
{
  return (PetscInt)(PieceStart(stream, piece + 1) - PieceStart(stream, piece));
}

/* By rank in the node. */
static inline PetscMPIInt PieceRelay(const Topology *topology, const NodeStream *stream, PetscMPIInt piece)
{
  return (stream->relay + piece) % topology->node_size;
}
