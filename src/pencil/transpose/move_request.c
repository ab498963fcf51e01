/* Runs a move: packing, the pieces that travel as messages, and the piece that stays. */
#include "pencil/transpose/move_request.h"

#include "base/log.h"
#include "node/wait.h"
#include "pencil/transpose/aggregated.h"

static PetscErrorCode Copy(RegionCopy copy, bool streaming)
{
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_copy, 0, 0, 0, 0));
  CopyRegion(copy, streaming);
  return PetscLogEventEnd(nodeaware_events.pencil_copy, 0, 0, 0, 0);
}

PetscErrorCode TransitPack(const Transit *transit, const Layout *packed, PetscScalar piece[])
{
  const Move *move      = transit->move;
  const bool  streaming = transit->streams && move->backend != BACKEND_PIPELINED;

  if (transit->on_device) return DevicePackToHost(transit, packed, piece);
  for (PetscInt field = 0; packed->points && field < transit->field_count; field++)
    PetscCall(Copy((RegionCopy){packed->box, move->dof, &move->from, packed, transit->from[field],
                                piece + field * packed->points * move->dof},
                   streaming));
  return PETSC_SUCCESS;
}

PetscErrorCode TransitCopy(const Transit *transit, PetscInt field, Box region, const Layout *layout,
                           const PetscScalar from[])
{
  if (transit->on_device) return DeviceUnpackFromHost(transit, field, layout, from);
  return Copy((RegionCopy){region, transit->move->dof, layout, &transit->move->to, from, transit->to[field]},
              transit->streams);
}

PetscErrorCode TransitUnpack(const Transit *transit, const Layout *packed, const PetscScalar piece[])
{
  for (PetscInt field = 0; packed->points && field < transit->field_count; field++)
    PetscCall(TransitCopy(transit, field, packed->box, packed, piece + field * packed->points * transit->move->dof));
  return PETSC_SUCCESS;
}

PetscErrorCode UnitResize(Unit *unit, int64_t count, MPI_Datatype element)
{
  PetscMPIInt length;

  PetscFunctionBegin;
  if (count == unit->count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMPIIntCast(count, &length));
  if (unit->count) PetscCallMPI(MPI_Type_free(&unit->type));
  unit->count = count;
  if (count) PetscCallMPI(MPI_Type_contiguous(length, element, &unit->type));
  if (count) PetscCallMPI(MPI_Type_commit(&unit->type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReserveLists(Transit *transit)
{
  const size_t fields = (size_t)transit->field_count, sends = (size_t)transit->move->sends.count + 1,
               receives = (size_t)transit->move->receives.count + 1;

  PetscFunctionBegin;
  PetscCall(ReserveBytes(&transit->lists, &transit->list_bytes,
                         (sends + receives) * (fields * sizeof(Note) + sizeof(MPI_Request)) +
                             2 * fields * sizeof(PetscScalar *)));
  transit->sent_notes     = (Note *)transit->lists;
  transit->received_notes = transit->sent_notes + sends * fields;
  transit->from           = (const PetscScalar **)(transit->received_notes + receives * fields);
  transit->to             = (PetscScalar **)(transit->from + fields);
  transit->sends          = (MPI_Request *)(transit->to + fields);
  transit->receives       = transit->sends + sends;
  for (size_t i = 0; i < sends + receives; i++) transit->sends[i] = MPI_REQUEST_NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool Overlaps(const Transit *transit)
{
  const Move     *move       = transit->move;
  const uintptr_t from_bytes = (uintptr_t)(move->from.points * move->dof) * sizeof(PetscScalar),
                  to_bytes   = (uintptr_t)(move->to.points * move->dof) * sizeof(PetscScalar);

  for (PetscInt i = 0; i < transit->field_count; i++)
    for (PetscInt j = 0; j < transit->field_count; j++)
      if ((uintptr_t)transit->from[i] < (uintptr_t)transit->to[j] + to_bytes &&
          (uintptr_t)transit->to[j] < (uintptr_t)transit->from[i] + from_bytes)
        return true;
  return false;
}

static bool IsDirect(const Transit *transit)
{
  return transit->on_device && transit->move->transport.kind != TRANSPORT_STAGED;
}

static PetscErrorCode Prepare(Transit *transit, const PetscScalar *const from[], PetscScalar *const to[])
{
  const Move   *move    = transit->move;
  const int64_t scalars = (int64_t)transit->field_count * move->dof;

  PetscFunctionBegin;
  PetscCall(ReserveLists(transit));
  for (PetscInt field = 0; field < transit->field_count; field++) {
    transit->from[field] = from[field];
    transit->to[field]   = to[field];
  }
  transit->overlaps = Overlaps(transit);
  if (IsDirect(transit)) PetscFunctionReturn(PETSC_SUCCESS);
  transit->streams     = move->to.points * scalars * (int64_t)sizeof(PetscScalar) >= STREAMING_BYTES;
  const int64_t packed = transit->overlaps && !transit->on_device ? move->sends.points + move->own.points
                         : SharedReadsInPlace(transit)            ? move->sends.message_points
                                                                  : move->sends.points;
  /* Never empty, so that every piece has an address. */
  PetscCall(StoreReserve(&transit->sent, move->heap, (size_t)PetscMax(packed * scalars, 1)));
  PetscCall(StoreReserve(&transit->received, move->backend == BACKEND_AGGREGATED ? move->heap : NULL,
                         (size_t)PetscMax(move->receives.message_points * scalars, 1)));
  if (transit->on_device) StorePin(&transit->sent);
  if (transit->on_device) StorePin(&transit->received);
  PetscCall(UnitResize(&transit->unit, scalars, MPIU_SCALAR));
  PetscCall(PetscCommGetNewTag(move->comm, &transit->tag));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether a message can use the caller's array. */
static bool LiesReady(const Transit *transit, const Piece *piece, const Layout *layout)
{
  return transit->field_count == 1 && !transit->overlaps && !transit->on_device &&
         !TravelsInConvoy(transit->move, piece) && RegionIsContiguous(piece->packed.box, layout, piece->packed.order);
}

static PetscErrorCode SendPiece(Transit *transit, PetscInt i)
{
  const Move        *move  = transit->move;
  const Piece       *piece = &move->sends.pieces[i];
  const PetscScalar *data  = LiesReady(transit, piece, &move->from)
                                 ? transit->from[0] + LayoutOffset(&move->from, piece->packed.box.start) * move->dof
                                 : PieceIn(transit, &transit->sent, piece->start);

  PetscFunctionBegin;
  if (TravelsInConvoy(move, piece)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Isend(data, (PetscMPIInt)piece->packed.points, transit->unit.type, piece->rank, transit->tag,
                         move->comm, &transit->sends[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BeginPointToPoint(Transit *transit)
{
  const Move *move = transit->move;
  int         done;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < move->receives.message_count; i++) {
    const Piece *piece = &move->receives.pieces[i];
    PetscScalar *data  = LiesReady(transit, piece, &move->to)
                             ? transit->to[0] + LayoutOffset(&move->to, piece->packed.box.start) * move->dof
                             : PieceIn(transit, &transit->received, piece->start);

    if (TravelsInConvoy(move, piece)) continue;
    PetscCallMPI(MPI_Irecv(data, (PetscMPIInt)piece->packed.points, transit->unit.type, piece->rank, transit->tag,
                           move->comm, &transit->receives[i]));
  }
  for (PetscInt i = 0; i < move->sends.message_count; i++) {
    const Piece *piece = &move->sends.pieces[i];

    if (!LiesReady(transit, piece, &move->from))
      PetscCall(TransitPack(transit, &piece->packed, PieceIn(transit, &transit->sent, piece->start)));
    if (move->backend != BACKEND_PIPELINED) continue;
    PetscCall(SendPiece(transit, i));
    /* Lets MPI move what is on its way. */
    PetscCallMPI(MPI_Test(&transit->sends[i], &done, MPI_STATUS_IGNORE));
  }
  for (PetscInt i = 0; move->backend != BACKEND_PIPELINED && i < move->sends.message_count; i++)
    PetscCall(SendPiece(transit, i));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EndPointToPoint(Transit *transit)
{
  const Move       *move  = transit->move;
  const PetscMPIInt count = (PetscMPIInt)move->receives.message_count;

  PetscFunctionBegin;
  for (PetscMPIInt done = 0, i; done < count; done++) {
    PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
    PetscCall(WaitAny(move->topology, "the messages of a transpose", count, transit->receives, &i));
    PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
    if (i == MPI_UNDEFINED) break;
    const Piece *piece = &move->receives.pieces[i];
    if (!LiesReady(transit, piece, &move->to))
      PetscCall(TransitUnpack(transit, &piece->packed, PieceIn(transit, &transit->received, piece->start)));
  }
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(WaitAll(move->topology, "the messages of a transpose", (PetscMPIInt)move->sends.count, transit->sends));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BeginAlltoallv(Transit *transit)
{
  const Move *move = transit->move;
  PetscMPIInt size;

  PetscFunctionBegin;
  for (const Piece *piece = move->sends.pieces; piece < move->sends.pieces + move->sends.count; piece++)
    PetscCall(TransitPack(transit, &piece->packed, PieceIn(transit, &transit->sent, piece->start)));
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCallMPI(MPI_Comm_size(move->comm, &size));
  const PetscMPIInt *sent = move->counts, *received = sent + 2 * (size_t)size;
  PetscCallMPI(MPI_Ialltoallv(transit->sent.values, sent, sent + size, transit->unit.type, transit->received.values,
                              received, received + size, transit->unit.type, move->comm, transit->sends));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EndAlltoallv(Transit *transit)
{
  const Move *move = transit->move;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(WaitAll(move->topology, "the messages of a transpose", 1, transit->sends));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  for (const Piece *piece = move->receives.pieces; piece < move->receives.pieces + move->receives.count; piece++)
    PetscCall(TransitUnpack(transit, &piece->packed, PieceIn(transit, &transit->received, piece->start)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EndConvoys(Transit *transit)
{
  const Pieces *receives = &transit->move->receives;

  PetscFunctionBegin;
  PetscCall(ConvoysEnd(transit));
  for (const Piece *piece = receives->pieces; piece < receives->pieces + receives->message_count; piece++)
    if (TravelsInConvoy(transit->move, piece))
      PetscCall(TransitUnpack(transit, &piece->packed, PieceIn(transit, &transit->received, piece->start)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Comes when all other pieces have left the source. */
static PetscErrorCode MoveOwnPiece(const Transit *transit)
{
  const Move *move = transit->move;

  PetscFunctionBegin;
  if (transit->on_device) PetscCall(DeviceMoveOwnPiece(transit));
  else if (transit->overlaps) {
    PetscCall(TransitPack(transit, &move->own, PieceIn(transit, &transit->sent, move->sends.points)));
    PetscCall(TransitUnpack(transit, &move->own, PieceIn(transit, &transit->sent, move->sends.points)));
  } else
    for (PetscInt field = 0; field < transit->field_count; field++)
      PetscCall(TransitCopy(transit, field, move->own.box, &move->from, transit->from[field]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MoveBegin(Move *move, bool on_device, PetscInt field_count, const PetscScalar *const from[],
                         PetscScalar *const to[], Transit **address)
{
  PetscFunctionBegin;
  if (!*address) PetscCall(PetscNew(address));
  Transit *transit     = *address;
  transit->move        = move;
  transit->field_count = field_count;
  transit->on_device   = on_device;
  if (on_device && !transit->device_work) PetscCall(PetscNew(&transit->device_work));
  PetscCall(Prepare(transit, from, to));
  if (IsDirect(transit)) PetscCall(DirectBegin(transit));
  else PetscCall(move->backend == BACKEND_ALLTOALLV ? BeginAlltoallv(transit) : BeginPointToPoint(transit));
  if (move->backend == BACKEND_AGGREGATED) PetscCall(ConvoysBegin(transit));
  if (move->heap) PetscCall(SharedBegin(transit));
  PetscCall(MoveOwnPiece(transit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MoveEnd(Transit *transit)
{
  PetscFunctionBegin;
  if (IsDirect(transit)) PetscFunctionReturn(DirectEnd(transit));
  if (transit->move->backend == BACKEND_AGGREGATED) PetscCall(EndConvoys(transit));
  if (transit->move->heap) PetscCall(SharedEnd(transit));
  PetscCall(transit->move->backend == BACKEND_ALLTOALLV ? EndAlltoallv(transit) : EndPointToPoint(transit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MoveField(Move *move, bool on_device, const PetscScalar from[], PetscScalar to[], Transit **address)
{
  PetscCall(MoveBegin(move, on_device, 1, &from, &to, address));
  return MoveEnd(*address);
}

size_t TransitWorkBytes(const Transit *transit)
{
  if (!transit) return 0;
  const DeviceWork *work      = transit->device_work;
  const size_t      on_device = work ? work->packed[0].bytes + work->packed[1].bytes + work->piece.bytes : 0;
  return on_device + sizeof(PetscScalar) * (transit->sent.count + transit->received.count + transit->late.count +
                                            transit->convoy_work[0].spare.count + transit->convoy_work[1].spare.count);
}

PetscErrorCode TransitDestroy(Transit **address)
{
  Transit *transit = *address;

  PetscFunctionBegin;
  if (!transit) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(UnitResize(&transit->unit, 0, MPI_BYTE));
  PetscCall(UnitResize(&transit->note_unit, 0, MPI_BYTE));
  StoreFree(&transit->sent);
  StoreFree(&transit->received);
  StoreFree(&transit->late);
  for (int incoming = 0; incoming < 2; incoming++) {
    StoreFree(&transit->convoy_work[incoming].spare);
    PetscCall(PetscFree(transit->convoy_work[incoming].lists));
  }
  PetscCall(DeviceWorkDestroy(&transit->device_work));
  PetscCall(PetscFree(transit->lists));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}
