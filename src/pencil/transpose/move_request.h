/* A move between its Begin and its End, and what the back ends share. Only this folder includes it. */
#pragma once

#include "base/log.h"
#include "exchange/device_window.h"
#include "pencil/transpose/move.h"

/* Tells a rank of the node where one field of its piece lies. */
typedef struct {
  int64_t offset; /* in the sender's heap, or NO_OFFSET if the piece comes as a message */
  Layout  layout; /* of the array there, which is the whole source or the piece alone */
} Location;

/* An MPI type of `count` scalars or bytes, kept while the count stays the same. */
typedef struct {
  MPI_Datatype type;
  int64_t      count;
} Unit;

/* For one direction of the aggregated messages. An offset is a piece's start where the owner is the relay, and else
   in the heap. */
typedef struct {
  PetscMPIInt      tag;
  int64_t         *piece_offsets, *part_offsets;
  ExchangeRequest *locating; /* exchanges those */
  PetscScalar    **part_values;
  MPI_Aint        *part_addresses;
  PetscMPIInt     *part_lengths;
  MPI_Request     *piece_requests, *requests;
  char            *lists; /* the memory of the arrays above */
  size_t           list_bytes;
  Store            spare; /* for other ranks' pieces that lie outside the heap */
} RelayWork;

struct MoveRequest {
  Move            *move;
  PetscInt         field_count;
  Field           *from, *to;
  Patch           *patches;
  PetscInt         patch_count;
  bool             borrows;       /* pieces become patches, and are not copied to the target */
  bool             overlaps;      /* a target shares memory with a source */
  bool             streaming;     /* copies write round the caches */
  bool             skips_packing; /* a message may use a field itself, where its piece is contiguous */
  PetscMPIInt      tag;
  Unit             unit, location_unit;
  Store            sent, received, spare; /* the last is for shared pieces that cannot be read in place */
  MPI_Request     *sends, *receives;
  Location        *sent_locations, *received_locations;
  char            *lists; /* the memory of the seven arrays above */
  size_t           list_bytes;
  ExchangeRequest *locating;                       /* exchanges the locations */
  WorkArray        device_piece, device_pieces[2]; /* one on its way to or from the host; all sent and received */
  MessageGroup     message_group;
  Window          *window; /* lent from the Begin to the End */
  RelayWork        relay_work[2];
};

/* What depends on where the fields lie. */
struct MoveOps {
  bool has_transports; /* pieces can go from device to device */

  /* Between two arrays in the fields' memory. */
  PetscErrorCode (*copy)(RegionCopy copy, CopyMode mode);
  /* Room in that memory for the piece that stays. */
  PetscErrorCode (*get_own_piece)(MoveRequest *request, PetscScalar **piece);
  /* For the back ends that work on the host: their work arrays, and the ways between those and the fields. */
  PetscErrorCode (*reserve)(MoveRequest *request);
  PetscErrorCode (*pack)(MoveRequest *request, const Layout *packed, PetscScalar host[]);
  PetscErrorCode (*unpack)(MoveRequest *request, PetscInt field, Box region, const Layout *layout,
                           const PetscScalar host[]);
};

extern const MoveOps host_move_ops, device_move_ops;

/* -log_view counts the call as communication. */
#define CallAsComm(...)                                                                                                \
  do {                                                                                                                 \
    PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));                                           \
    PetscCall(__VA_ARGS__);                                                                                            \
    PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));                                             \
  } while (0)

/* What the warning of a long wait names. */
#define MOVE_MESSAGES "the messages of a transpose"

static inline size_t MoveScalars(const MoveRequest *request, int64_t points)
{
  return (size_t)(points * request->field_count * request->move->dof);
}

static inline PetscScalar *PieceIn(const MoveRequest *request, const Store *store, int64_t start)
{
  return store->values + MoveScalars(request, start);
}

static inline View *MoveView(const Move *move, PetscMPIInt rank)
{
  return &move->views[move->topology->node_rank_of[rank]];
}

/* move_request.c. These three stay in the fields' memory. A packed piece's fields lie one after the other. */
PetscErrorCode MovePack(MoveRequest *request, const Layout *packed, PetscScalar piece[]);
PetscErrorCode MoveUnpack(MoveRequest *request, const Layout *packed, const PetscScalar piece[]);
PetscErrorCode MoveCopyToTarget(MoveRequest *request, PetscInt field, Box region, const Layout *layout,
                                const PetscScalar from[]);
/* The host's work arrays, with `extra_points` after the sent pieces; and the ways into and out of them. */
PetscErrorCode MoveReserveHostWork(MoveRequest *request, int64_t extra_points);
PetscErrorCode MovePackToHost(MoveRequest *request, const Piece *piece);
/* The piece's memory lasts until the move has ended. */
PetscErrorCode MoveTakePiece(MoveRequest *request, PetscInt field, Box region, const Layout *layout,
                             const PetscScalar host[]);
/* The region has reached the target by another way. */
void           MoveNoteArrival(MoveRequest *request, Box region);
PetscErrorCode MoveUnpackFromHost(MoveRequest *request, const Piece *piece, const PetscScalar host[]);
PetscErrorCode UnitResize(Unit *unit, int64_t count, MPI_Datatype element);

/* shared.c */
bool           SharedReadsInPlace(const MoveRequest *request);
PetscErrorCode SharedOfferPieces(MoveRequest *request);
PetscErrorCode SharedAcknowledge(MoveRequest *request);

/* The entries of move_backends. */
MovePlanFn    SharedPlan, AlltoallvPlan, AggregatedPlan, PutsPlan;
MoveDestroyFn AggregatedDestroy, PutsDestroy;
MoveStepFn    SharedBegin, AlltoallvBegin, PointToPointBegin, PipelinedBegin, AggregatedBegin, DirectBegin;
MoveStepFn    PutsBegin, PutsPipelinedBegin;
MoveStepFn    SharedEnd, AlltoallvEnd, PointToPointEnd, AggregatedEnd, DirectEnd, PutsEnd;
