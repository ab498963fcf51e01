/* A move takes fields from one set of boxes, one on each rank, to another. A transpose is a move. */
#pragma once

#include "exchange/device_transport.h"
#include "exchange/exchange.h"
#include "node/store.h"
#include "pencil/grid/copy.h"

typedef enum {
  BACKEND_AUTO,
  BACKEND_SHARED,     /* ranks of a node copy from each other's arrays; messages go between nodes */
  BACKEND_ALLTOALLV,  /* one collective call */
  BACKEND_P2P,        /* a message for each pair of ranks */
  BACKEND_PIPELINED,  /* several, each sent as it is packed and unpacked as it arrives */
  BACKEND_AGGREGATED, /* a message for each pair of nodes */
  BACKEND_GPUMPI,     /* from device to device; like BACKEND_P2P for fields on the host */
  BACKEND_NCCL,       /* likewise */
  BACKEND_COUNT
} Backend;

extern const char *const backend_names[];

static inline Transport BackendTransport(Backend backend)
{
  return backend == BACKEND_NCCL ? TRANSPORT_NCCL : backend == BACKEND_GPUMPI ? TRANSPORT_GPUMPI : TRANSPORT_STAGED;
}

/* What one rank gives another. It travels densely, in the memory order of its source. */
typedef struct {
  PetscMPIInt rank;
  Layout      packed;
  int64_t     start;  /* in a work array, in points of one field */
  Layout      source; /* the whole of it */
} Piece;

typedef struct {
  Piece   *pieces; /* those that travel as messages, then those that are shared */
  PetscInt count, message_count;
  int64_t  points, message_points;
} Pieces;

/* A piece of a convoy, as its relay sees it. The owner is on the relay's node. */
typedef struct {
  PetscMPIInt owner, far_rank, points;
} Load;

typedef struct {
  PetscMPIInt far_relay;
  PetscInt    first_load, load_count;
} Convoy;

/* One direction of an aggregated move; see convoy.h. The edges are those of the notes, and index pieces and loads. */
typedef struct {
  Convoy  *list; /* those that this rank relays */
  Load    *loads;
  PetscInt count, load_count;
  Edges    to_relays, to_owners;
  Exchange notes, receipts;
} Convoys;

typedef struct {
  MPI_Comm        comm;
  const Topology *topology;
  Heap           *heap;
  View           *views; /* of the heap, for each rank of the node */
  Backend         backend;
  PetscInt        dof;
  Layout          from, to, own; /* `own` stays on this rank */
  Pieces          sends, receives;
  PetscMPIInt    *counts;          /* for MPI_Ialltoallv(): counts and starts of the sends, then of the receives */
  Exchange        notes, receipts; /* for the shared pieces: where they lie, and that they have been read */
  Convoys         convoys[2];      /* outgoing, then incoming */
  DeviceTransport transport;
} Move;

static inline View *MoveView(const Move *move, PetscMPIInt rank)
{
  return &move->views[move->topology->node_rank_of[rank]];
}

/* Collective on a PETSc communicator. Each array has a layout for every rank.
   The sources do not overlap, and have one memory order. */
PetscErrorCode MoveCreate(MPI_Comm comm, Backend backend, PetscInt dof, const Layout from[], const Layout to[],
                          Move **result);
/* Not collective. */
PetscErrorCode MoveDestroy(Move **address);

/* Collective. A standard exchange inside the node. */
PetscErrorCode MovePlanNotes(const Move *move, const Graph *graph, Exchange *exchange);

/* One move between its Begin and its End, and the work space that it keeps for the next. Any move can use it. */
typedef struct Transit Transit;

/* Both are collective, may wait for any rank, and come in the same order on all. The transit is NULL at first.
   A target may share memory with any source. */
PetscErrorCode MoveBegin(Move *move, bool on_device, PetscInt field_count, const PetscScalar *const from[],
                         PetscScalar *const to[], Transit **address);
PetscErrorCode MoveEnd(Transit *transit);
PetscErrorCode MoveField(Move *move, bool on_device, const PetscScalar from[], PetscScalar to[], Transit **address);

size_t         TransitWorkBytes(const Transit *transit);
PetscErrorCode TransitDestroy(Transit **address);
