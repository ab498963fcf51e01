/* The state of a running move, for the files that run one. */
#pragma once

#include "pencil/transpose/move.h"

/* Tells a rank of the node where one field of its piece lies. */
typedef struct {
  int64_t offset; /* in the sender's heap, or NO_OFFSET if the piece comes as a message */
  int64_t packed; /* it is the piece alone, not the whole source */
} Note;

/* An MPI type of `count` scalars or bytes, kept while the count stays the same. */
typedef struct {
  MPI_Datatype type;
  int64_t      count;
} Unit;

/* For one direction of the convoys. An offset is a piece's start where the owner is the relay, and else in the heap. */
typedef struct {
  PetscMPIInt   tag;
  int64_t      *piece_offsets, *load_offsets;
  PetscScalar **load_values;
  MPI_Aint     *load_addresses;
  PetscMPIInt  *load_lengths;
  MPI_Request  *piece_requests, *requests;
  char         *lists; /* the memory of the arrays above */
  size_t        list_bytes;
  Store         spare; /* for other ranks' pieces that lie outside the heap */
} ConvoyWork;

typedef struct {
  Buffer       packed[2]; /* sent and received, for messages from device to device */
  Buffer       piece;
  MessageGroup group;
} DeviceWork;

struct Transit {
  Move               *move;
  PetscInt            field_count;
  const PetscScalar **from;
  PetscScalar       **to;
  bool                overlaps, streams, on_device;
  PetscMPIInt         tag;
  Unit                unit, note_unit;
  Store               sent, received, late; /* `late` is for shared pieces that come as messages after all */
  MPI_Request        *sends, *receives;
  Note               *sent_notes, *received_notes;
  char               *lists; /* the memory of the six arrays above */
  size_t              list_bytes;
  DeviceWork         *device_work;
  ConvoyWork          convoy_work[2];
};

static inline PetscScalar *PieceIn(const Transit *transit, const Store *store, int64_t start)
{
  return store->values + start * transit->field_count * transit->move->dof;
}

/* A piece's fields lie one after the other. */
PetscErrorCode TransitPack(const Transit *transit, const Layout *packed, PetscScalar piece[]);
PetscErrorCode TransitUnpack(const Transit *transit, const Layout *packed, const PetscScalar piece[]);
PetscErrorCode TransitCopy(const Transit *transit, PetscInt field, Box region, const Layout *layout,
                           const PetscScalar from[]);
PetscErrorCode UnitResize(Unit *unit, int64_t count, MPI_Datatype element);

/* shared.c. Whether the peers can read the sources where they lie, then the two halves of a move's shared pieces. */
bool           SharedReadsInPlace(const Transit *transit);
PetscErrorCode SharedBegin(Transit *transit);
PetscErrorCode SharedEnd(Transit *transit);

/* device_move.c. The last two run the pieces of a move whose transport goes from device to device. */
PetscErrorCode DevicePackToHost(const Transit *transit, const Layout *packed, PetscScalar host[]);
PetscErrorCode DeviceUnpackFromHost(const Transit *transit, PetscInt field, const Layout *packed,
                                    const PetscScalar host[]);
PetscErrorCode DeviceMoveOwnPiece(const Transit *transit);
PetscErrorCode DeviceWorkDestroy(DeviceWork **address);
PetscErrorCode DirectBegin(Transit *transit);
PetscErrorCode DirectEnd(Transit *transit);
