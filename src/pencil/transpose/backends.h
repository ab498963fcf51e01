/* The ways in which a move's pieces can travel. A new one is a file of this folder and a row in backends.c. */
#pragma once

#include "device/device.h"
#include "pencil/grid/layout.h"

/* In the order of DMPencilBackend. The keys of the tuning cache hold these numbers. */
typedef enum {
  BACKEND_AUTO,
  BACKEND_SHARED,
  BACKEND_ALLTOALLV,
  BACKEND_P2P,
  BACKEND_PIPELINED,
  BACKEND_AGGREGATED,
  BACKEND_GPUMPI,
  BACKEND_NCCL,
  BACKEND_NVSHMEM,
  BACKEND_NVSHMEM_PIPELINED,
  BACKEND_COUNT
} Backend;

typedef struct Move        Move;
typedef struct MoveRequest MoveRequest;

typedef PetscErrorCode MovePlanFn(Move *move, const Layout from[], const Layout to[]);
typedef PetscErrorCode MoveDestroyFn(Move *move);
typedef PetscErrorCode MoveStepFn(MoveRequest *request);

typedef struct {
  const char    *name;          /* in options, views and the tuning cache */
  MovePlanFn    *plan;          /* collective; may be NULL */
  MoveDestroyFn *destroy;       /* frees what the move's data points to; may be NULL */
  MoveStepFn    *begin, *end;   /* collective; the first has packed all pieces if a target overlaps a source */
  int64_t        split_bytes;   /* pieces are cut to about this size; 0 leaves them whole */
  int            most_parts;    /* into which a piece is cut; 0 sets no limit */
  bool           is_collective; /* it is one MPI collective, and so are its halos */

  /* What it needs. A move that lacks any of it takes the fallback. */
  bool      shares_memory; /* the nodes are known; pieces inside a node then go through its heap */
  bool      joins_nodes;   /* there are several */
  Transport transport;     /* any but TRANSPORT_STAGED needs fields on devices that it can link */
  Backend   fallback;
} MoveBackend;

extern const MoveBackend move_backends[BACKEND_COUNT];
