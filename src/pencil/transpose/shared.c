/*
  The back end that keeps pieces inside a node out of MPI. A sender tells each reader where its piece lies, and the
  reader copies it straight to its target and acknowledges. This rendezvous goes through the exchange engine, which
  orders the memory. A source outside the heap is packed into it first, and if the heap is short it goes as a message.
*/
#include "node/wait.h"
#include "pencil/transpose/move_request.h"

PetscErrorCode SharedPlan(Move *move, const Layout from[], const Layout to[])
{
  const Pieces  *sends = &move->sends, *receives = &move->receives;
  const PetscInt owned_count = sends->count - sends->message_count,
                 used_count  = receives->count - receives->message_count;
  RendezvousEnd *owned, *used;

  PetscFunctionBegin;
  if (move->heap) PetscCall(PetscMalloc1(move->topology->node_size, &move->views));
  for (PetscMPIInt peer = 0; move->heap && peer < move->topology->node_size; peer++)
    move->views[peer] = (View){.window = HeapWindow(move->heap), .node_rank = peer};
  PetscCall(PetscMalloc2(owned_count, &owned, used_count, &used));
  for (PetscInt i = 0; i < owned_count; i++)
    owned[i] = (RendezvousEnd){sends->pieces[sends->message_count + i].rank, 0, i};
  for (PetscInt i = 0; i < used_count; i++)
    used[i] = (RendezvousEnd){receives->pieces[receives->message_count + i].rank, 0, i};
  PetscCall(RendezvousPlan(move->comm, owned_count, owned, used_count, used, &move->rendezvous));
  PetscCall(PetscFree2(owned, used));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool SharedReadsInPlace(const MoveRequest *request)
{
  for (PetscInt field = 0; field < request->field_count; field++)
    if (HeapOffset(request->move->heap, request->from[field].values) == NO_OFFSET) return false;
  return !request->overlaps;
}

static PetscErrorCode Offer(MoveRequest *request, PetscInt i, bool in_place, Location locations[])
{
  const Move  *move  = request->move;
  const Piece *piece = &move->sends.pieces[i];

  PetscFunctionBegin;
  for (PetscInt field = 0; in_place && field < request->field_count; field++)
    locations[field] = (Location){HeapOffset(move->heap, request->from[field].values), *request->from[field].layout};
  if (in_place) PetscFunctionReturn(PETSC_SUCCESS);

  PetscScalar *packed = PieceIn(request, &request->sent, piece->start);
  PetscCall(MovePackToHost(request, piece));
  for (PetscInt field = 0; field < request->field_count; field++)
    locations[field] =
        (Location){HeapOffset(move->heap, packed + field * piece->packed.points * move->dof), piece->packed};
  if (locations[0].offset == NO_OFFSET)
    PetscCallMPI(MPI_Isend(packed, (PetscMPIInt)piece->packed.points, request->unit.type, piece->rank, request->tag,
                           move->comm, &request->sends[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SharedOfferPieces(MoveRequest *request)
{
  const Pieces *sends    = &request->move->sends;
  const bool    in_place = SharedReadsInPlace(request);
  Operation     copy;

  PetscFunctionBegin;
  if (!request->move->heap) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt i = sends->message_count; i < sends->count; i++)
    PetscCall(Offer(request, i, in_place,
                    request->sent_locations + (size_t)(i - sends->message_count) * request->field_count));
  PetscCall(UnitResize(&request->location_unit, request->field_count * (int64_t)sizeof(Location), MPI_BYTE));
  PetscCall(OperationDescribe(request->location_unit.type, MPI_REPLACE, &copy));
  PetscCall(ExchangeRequestBegin(request->move->rendezvous.locations.plan, &copy, request->sent_locations,
                                 request->received_locations, &request->locating));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SharedBegin(MoveRequest *request)
{
  PetscCall(PointToPointBegin(request));
  return SharedOfferPieces(request);
}

/* For a source that this rank cannot map. It comes a plane at a time, since addresses are short. */
static PetscErrorCode CopyPlanes(MoveRequest *request, PetscInt field, Box region, const Layout *layout,
                                 const View *view, int64_t offset)
{
  const PetscInt axis = layout->order[2], end = region.start[axis] + region.count[axis];
  const size_t   count = (size_t)(layout->stride[axis] * request->move->dof), bytes = count * sizeof(PetscScalar);
  Layout         plane = *layout;

  PetscFunctionBegin;
  PetscCall(StoreReserve(&request->spare, NULL, count));
  plane.points = layout->stride[axis];
  plane.origin %= plane.points;
  offset += layout->origin / plane.points * (int64_t)bytes;
  plane.extent[axis] = plane.box.count[axis] = region.count[axis] = 1;
  for (; region.start[axis] < end; region.start[axis]++) {
    plane.box.start[axis] = region.start[axis];
    PetscCall(ViewRead(view, offset + (region.start[axis] - layout->box.start[axis]) * (int64_t)bytes, bytes,
                       request->spare.values));
    PetscCall(request->move->ops->unpack(request, field, region, &plane, request->spare.values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Fetch(MoveRequest *request, const Piece *piece, const Location locations[])
{
  const Move *move = request->move;
  MPI_Request message;

  PetscFunctionBegin;
  if (locations[0].offset == NO_OFFSET) {
    PetscCall(StoreReserve(&request->spare, NULL, MoveScalars(request, piece->packed.points)));
    PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
    PetscCallMPI(MPI_Irecv(request->spare.values, (PetscMPIInt)piece->packed.points, request->unit.type, piece->rank,
                           request->tag, move->comm, &message));
    PetscCall(WaitAll(move->topology, MOVE_MESSAGES, 1, &message));
    PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
    for (PetscInt field = 0; field < request->field_count; field++)
      PetscCall(move->ops->unpack(request, field, piece->packed.box, &piece->packed,
                                  request->spare.values + field * piece->packed.points * move->dof));
    MoveNoteArrival(request, piece->packed.box);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  for (PetscInt field = 0; field < request->field_count; field++) {
    const Layout *layout = &locations[field].layout;
    View         *view   = MoveView(move, piece->rank);
    const void   *source = ViewAddress(view, locations[field].offset);

    if (source) PetscCall(MoveTakePiece(request, field, piece->packed.box, layout, source));
    else PetscCall(CopyPlanes(request, field, piece->packed.box, layout, view, locations[field].offset));
    if (!source) MoveNoteArrival(request, piece->packed.box);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An acknowledgement is any one byte. */
PetscErrorCode SharedAcknowledge(MoveRequest *request)
{
  CallAsComm(
      PlanCopy(request->move->rendezvous.acks.plan, MPI_BYTE, request->received_locations, request->sent_locations));
  return PETSC_SUCCESS;
}

static PetscErrorCode FetchPieces(MoveRequest *request)
{
  const Move    *move  = request->move;
  const PetscInt first = move->receives.message_count, count = move->receives.count - first;

  PetscFunctionBegin;
  CallAsComm(ExchangeRequestEnd(request->locating));
  /* Each rank starts with another peer, to spread the reads over the node's memory. */
  for (PetscInt step = 0; step < count; step++) {
    const PetscInt i = (move->topology->node_rank + step) % count;

    PetscCall(Fetch(request, &move->receives.pieces[first + i],
                    request->received_locations + (size_t)i * request->field_count));
  }
  if (!request->borrows) PetscCall(SharedAcknowledge(request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SharedEnd(MoveRequest *request)
{
  if (request->move->heap) PetscCall(FetchPieces(request));
  return PointToPointEnd(request);
}
