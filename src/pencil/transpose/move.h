/* A move takes fields from one set of boxes, one on each rank, to another. A transpose is a move. */
#pragma once

#include "exchange/device_transport.h"
#include "node/memory.h"
#include "pencil/grid/copy.h"
#include "pencil/transpose/backends.h"
#include "pencil/transpose/rendezvous.h"

/* What one rank gives another. It travels densely, in the memory order of its source. */
typedef struct {
  PetscMPIInt rank;
  Layout      packed;
  int64_t     start;      /* in a work array, in points of one field */
  bool        is_relayed; /* it is part of an aggregated message */
} Piece;

typedef struct {
  Piece   *pieces; /* those that travel as messages, then those that are shared */
  PetscInt count, message_count;
  int64_t  points, message_points;
} Pieces;

typedef struct MoveOps MoveOps;

struct Move {
  MPI_Comm           comm;
  const MoveBackend *backend;
  const MoveOps     *ops; /* for the memory in which the fields lie */
  const Topology    *topology;
  Heap              *heap, *receive_heap; /* the second is NULL unless peers write the received pieces */
  View              *views;               /* of the heap, for each rank of the node */
  PetscInt           dof;
  Layout             from, to, own; /* `own` stays on this rank */
  Pieces             sends, receives;
  Rendezvous         rendezvous; /* for the shared pieces */
  DeviceTransport    transport;
  void              *data; /* the back end's; goes to PetscFree() */
};

/* Collective on a PETSc communicator. Each array has a layout for every rank.
   The sources do not overlap, and have one memory order. */
PetscErrorCode MoveCreate(MPI_Comm comm, Backend backend, const Memory *memory, PetscInt dof, const Layout from[],
                          const Layout to[], Move **result);
/* Not collective. */
PetscErrorCode MoveDestroy(Move **address);

/* All are collective, may wait for any rank, and come in the same order on all. A field's layout may be any that has the
   planned box, and lasts until the End. A target may share memory with any source. The request is NULL at first. It
   keeps its work space for the next move, which may be any. */
PetscErrorCode MoveBegin(Move *move, PetscInt field_count, const Field from[], const Field to[], MoveRequest **address);
PetscErrorCode MoveEnd(MoveRequest *request);
PetscErrorCode MoveField(Move *move, Field from, Field to, MoveRequest **address);

/* Collective, for a field on the host. A move that leaves each piece where it is, if it can, and otherwise puts it in
   `spare`. The patches tile the target's box. Neither they nor any rank's source may change until MoveReturn(). */
PetscErrorCode MoveBorrow(Move *move, Field from, Field spare, MoveRequest **address, PetscInt *count,
                          const Patch *patches[]);
PetscErrorCode MoveReturn(MoveRequest *request);

size_t         MoveRequestWorkBytes(const MoveRequest *request);
PetscErrorCode MoveRequestDestroy(MoveRequest **address);
