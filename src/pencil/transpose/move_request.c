/* Runs a move: what all back ends have in common, and the piece that stays. */
#include "pencil/transpose/move_request.h"

static PetscErrorCode Copy(const Move *move, RegionCopy copy, bool streaming)
{
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_copy, 0, 0, 0, 0));
  PetscCall(move->ops->copy(copy, streaming ? COPY_STREAMING : COPY_CACHED));
  return PetscLogEventEnd(nodeaware_events.pencil_copy, 0, 0, 0, 0);
}

PetscErrorCode MovePack(MoveRequest *request, const Layout *packed, PetscScalar piece[])
{
  const Move *move = request->move;
  /* Pieces are split so that they are still in cache when they are sent. */
  const bool streaming = request->streaming && !move->backend->split_bytes;

  for (PetscInt field = 0; packed->points && field < request->field_count; field++) {
    PetscScalar *to = piece + field * packed->points * move->dof;

    PetscCall(
        Copy(move,
             (RegionCopy){packed->box, move->dof, request->from[field].layout, packed, request->from[field].values, to},
             streaming));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MoveCopyToTarget(MoveRequest *request, PetscInt field, Box region, const Layout *layout,
                                const PetscScalar from[])
{
  const Move *move = request->move;
  const Field to   = request->to[field];

  return Copy(move, (RegionCopy){region, move->dof, layout, to.layout, from, to.values}, request->streaming);
}

PetscErrorCode MoveUnpack(MoveRequest *request, const Layout *packed, const PetscScalar piece[])
{
  for (PetscInt field = 0; packed->points && field < request->field_count; field++)
    PetscCall(
        MoveCopyToTarget(request, field, packed->box, packed, piece + field * packed->points * request->move->dof));
  return PETSC_SUCCESS;
}

PetscErrorCode MovePackToHost(MoveRequest *request, const Piece *piece)
{
  return request->move->ops->pack(request, &piece->packed, PieceIn(request, &request->sent, piece->start));
}

PetscErrorCode MoveTakePiece(MoveRequest *request, PetscInt field, Box region, const Layout *layout,
                             const PetscScalar host[])
{
  if (!request->borrows) return request->move->ops->unpack(request, field, region, layout, host);
  request->patches[request->patch_count++] = (Patch){LayoutPart(layout, region), host};
  return PETSC_SUCCESS;
}

void MoveNoteArrival(MoveRequest *request, Box region)
{
  if (request->borrows)
    request->patches[request->patch_count++] = (Patch){LayoutPart(request->to->layout, region), request->to->values};
}

PetscErrorCode MoveUnpackFromHost(MoveRequest *request, const Piece *piece, const PetscScalar host[])
{
  const Move   *move   = request->move;
  const Layout *packed = &piece->packed;

  for (PetscInt field = 0; field < request->field_count; field++)
    PetscCall(MoveTakePiece(request, field, packed->box, packed, host + field * packed->points * move->dof));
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

PetscErrorCode MoveReserveHostWork(MoveRequest *request, int64_t extra_points)
{
  const Move   *move = request->move;
  const int64_t sent = (SharedReadsInPlace(request) ? move->sends.message_points : move->sends.points) + extra_points;

  PetscFunctionBegin;
  /* Never empty, so that every piece has an address. */
  PetscCall(StoreReserve(&request->sent, move->heap, PetscMax(MoveScalars(request, sent), 1)));
  PetscCall(StoreReserve(&request->received, move->receive_heap,
                         PetscMax(MoveScalars(request, move->receives.message_points), 1)));
  PetscCall(UnitResize(&request->unit, (int64_t)MoveScalars(request, 1), MPIU_SCALAR));
  PetscCall(PetscCommGetNewTag(move->comm, &request->tag));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReserveLists(MoveRequest *request)
{
  const size_t fields = (size_t)request->field_count, sends = (size_t)request->move->sends.count + 1,
               receives = (size_t)request->move->receives.count + 1;

  PetscFunctionBegin;
  PetscCall(ReserveBytes(&request->lists, &request->list_bytes,
                         (sends + receives) * (fields * sizeof(Location) + sizeof(MPI_Request)) +
                             2 * fields * sizeof(Field) + receives * sizeof(Patch)));
  request->sent_locations     = (Location *)request->lists;
  request->received_locations = request->sent_locations + sends * fields;
  request->from               = (Field *)(request->received_locations + receives * fields);
  request->to                 = request->from + fields;
  request->patches            = (Patch *)(request->to + fields);
  request->sends              = (MPI_Request *)(request->patches + receives);
  request->receives           = request->sends + sends;
  for (size_t i = 0; i < sends + receives; i++) request->sends[i] = MPI_REQUEST_NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static uintptr_t EndOf(const Move *move, Field field)
{
  return (uintptr_t)field.values + (uintptr_t)(field.layout->points * move->dof) * sizeof(PetscScalar);
}

static bool Overlaps(const MoveRequest *request)
{
  for (const Field *from = request->from; from < request->from + request->field_count; from++)
    for (const Field *to = request->to; to < request->to + request->field_count; to++)
      if ((uintptr_t)from->values < EndOf(request->move, *to) && (uintptr_t)to->values < EndOf(request->move, *from))
        return true;
  return false;
}

/* Comes when all other pieces have left the source. */
static PetscErrorCode MoveOwnPiece(MoveRequest *request)
{
  const Move  *move = request->move;
  PetscScalar *piece;

  PetscFunctionBegin;
  if (request->borrows)
    PetscCall(MoveTakePiece(request, 0, move->own.box, request->from->layout, request->from->values));
  else if (request->overlaps) {
    PetscCall(move->ops->get_own_piece(request, &piece));
    PetscCall(MovePack(request, &move->own, piece));
    PetscCall(MoveUnpack(request, &move->own, piece));
  } else
    for (PetscInt field = 0; field < request->field_count; field++)
      PetscCall(
          MoveCopyToTarget(request, field, move->own.box, request->from[field].layout, request->from[field].values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Begin(Move *move, PetscInt field_count, const Field from[], const Field to[], bool borrows,
                            MoveRequest **address)
{
  PetscFunctionBegin;
  if (!*address) PetscCall(PetscNew(address));
  MoveRequest *request = *address;
  request->move        = move;
  request->field_count = field_count;
  request->borrows     = borrows;
  request->patch_count = 0;
  PetscCall(ReserveLists(request));
  for (PetscInt field = 0; field < field_count; field++) {
    request->from[field] = from[field];
    request->to[field]   = to[field];
  }
  request->overlaps  = Overlaps(request);
  request->streaming = MoveScalars(request, move->to.points) * sizeof(PetscScalar) >= STREAMING_BYTES;
  if (move->backend->transport == TRANSPORT_STAGED) PetscCall(move->ops->reserve(request));
  PetscCall(move->backend->begin(request));
  PetscCall(MoveOwnPiece(request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MoveBegin(Move *move, PetscInt field_count, const Field from[], const Field to[], MoveRequest **address)
{
  return Begin(move, field_count, from, to, false, address);
}

PetscErrorCode MoveEnd(MoveRequest *request)
{
  return request->move->backend->end(request);
}

PetscErrorCode MoveField(Move *move, Field from, Field to, MoveRequest **address)
{
  PetscCall(MoveBegin(move, 1, &from, &to, address));
  return MoveEnd(*address);
}

PetscErrorCode MoveBorrow(Move *move, Field from, Field spare, MoveRequest **address, PetscInt *count,
                          const Patch *patches[])
{
  PetscCall(Begin(move, 1, &from, &spare, true, address));
  PetscCall(MoveEnd(*address));
  *count   = (*address)->patch_count;
  *patches = (*address)->patches;
  return PETSC_SUCCESS;
}

PetscErrorCode MoveReturn(MoveRequest *request)
{
  return request->move->heap ? SharedAcknowledge(request) : PETSC_SUCCESS;
}

size_t MoveRequestWorkBytes(const MoveRequest *request)
{
  if (!request) return 0;
  size_t bytes = WorkArrayBytes(&request->device_piece) +
                 (request->sent.count + request->received.count + request->spare.count) * sizeof(PetscScalar);
  for (int side = 0; side < 2; side++)
    bytes +=
        WorkArrayBytes(&request->device_pieces[side]) + request->relay_work[side].spare.count * sizeof(PetscScalar);
  return bytes;
}

PetscErrorCode MoveRequestDestroy(MoveRequest **address)
{
  MoveRequest *request = *address;

  PetscFunctionBegin;
  if (!request) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(UnitResize(&request->unit, 0, MPI_BYTE));
  PetscCall(UnitResize(&request->location_unit, 0, MPI_BYTE));
  StoreFree(&request->sent);
  StoreFree(&request->received);
  StoreFree(&request->spare);
  for (int side = 0; side < 2; side++) {
    StoreFree(&request->relay_work[side].spare);
    PetscCall(PetscFree(request->relay_work[side].lists));
    PetscCall(WorkArrayFree(&request->device_pieces[side]));
  }
  PetscCall(WorkArrayFree(&request->device_piece));
  PetscCall(MessageGroupDestroy(&request->message_group));
  PetscCall(PetscFree(request->lists));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}
