/*
  The pieces that go from one node to another, as one message: a convoy. One rank of each node is its relay.
  The relays keep no copy. Their message's type points into the work arrays of the pieces' owners, in the heap.
*/
#pragma once

#include "pencil/transpose/move.h"

/* Collective. Plans the pieces of `move` that leave this node, or those that come to it. */
PetscErrorCode ConvoysCreate(Move *move, const Layout from[], const Layout to[], bool incoming);
PetscErrorCode ConvoysDestroy(Convoys *convoys);

/* The pieces are packed. Relays act only in the End, which returns when this rank's pieces have left and come. */
PetscErrorCode ConvoysBegin(Transit *transit);
PetscErrorCode ConvoysEnd(Transit *transit);

static inline bool TravelsInConvoy(const Move *move, const Piece *piece)
{
  return move->backend == BACKEND_AGGREGATED && !IsOnNode(move->topology, piece->rank);
}
