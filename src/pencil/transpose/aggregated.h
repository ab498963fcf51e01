/*
  The back end that sends all pieces from one node to another as one message. One rank of each node is its relay.
  The relays keep no copy. Their message's type points into the work arrays of the pieces' owners, in the heap.
*/
#pragma once

#include "pencil/transpose/move_request.h"

/* A piece, as its relay sees it. The owner is on the relay's node. */
typedef struct {
  PetscMPIInt owner, far_rank, points;
} Part;

typedef struct {
  PetscMPIInt far_relay;
  PetscInt    first_part, part_count;
} AggregatedMessage;

/* A move's data is two of these: outgoing, then incoming. The edges of the rendezvous index pieces and parts. */
typedef struct {
  AggregatedMessage *messages; /* those that this rank relays */
  Part              *parts;
  PetscInt           count, part_count;
  Rendezvous         rendezvous;
} RelayPlan;
