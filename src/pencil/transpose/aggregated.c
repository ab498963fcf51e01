/*
  Runs the aggregated messages. An owner tells each relay where its pieces lie or are to land, and the relay acknowledges
  when the message is done. A piece outside the heap goes between owner and relay as a message of its own.
*/
#include "pencil/transpose/aggregated.h"

#include "node/wait.h"

/* One direction of a running move. */
typedef struct {
  MoveRequest     *request;
  bool             incoming;
  const RelayPlan *plan;
  const Pieces    *pieces;
  const Store     *store;
  RelayWork       *work;
} Side;

static Side GetSide(MoveRequest *request, bool incoming)
{
  const Move *move = request->move;

  return (Side){request,
                incoming,
                (const RelayPlan *)move->data + incoming,
                incoming ? &move->receives : &move->sends,
                incoming ? &request->received : &request->sent,
                &request->relay_work[incoming]};
}

static PetscErrorCode ReserveLists(const Side *side)
{
  const size_t pieces = (size_t)side->pieces->message_count + 1, parts = (size_t)side->plan->part_count + 1;
  RelayWork   *work = side->work;

  PetscFunctionBegin;
  PetscCall(ReserveBytes(&work->lists, &work->list_bytes,
                         (pieces + parts) * (sizeof(int64_t) + sizeof(MPI_Request)) +
                             parts * (sizeof(PetscScalar *) + sizeof(MPI_Aint) + sizeof(PetscMPIInt))));
  work->piece_offsets  = (int64_t *)work->lists;
  work->part_offsets   = work->piece_offsets + pieces;
  work->part_values    = (PetscScalar **)(work->part_offsets + parts);
  work->part_addresses = (MPI_Aint *)(work->part_values + parts);
  work->piece_requests = (MPI_Request *)(work->part_addresses + parts);
  work->requests       = work->piece_requests + pieces;
  work->part_lengths   = (PetscMPIInt *)(work->requests + parts);
  for (size_t i = 0; i < pieces + parts; i++) work->piece_requests[i] = MPI_REQUEST_NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Starts an aggregated message, or that of one piece. */
static PetscErrorCode Post(const Side *side, bool receiving, void *values, PetscMPIInt count, MPI_Datatype type,
                           PetscMPIInt rank, MPI_Request *request)
{
  const MPI_Comm    comm = side->request->move->comm;
  const PetscMPIInt tag  = IsOnNode(side->request->move->topology, rank) ? side->work->tag : side->request->tag;

  PetscFunctionBegin;
  if (receiving) PetscCallMPI(MPI_Irecv(values, count, type, rank, tag, comm, request));
  else PetscCallMPI(MPI_Isend(values, count, type, rank, tag, comm, request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BeginSide(const Side *side)
{
  const MoveRequest *request = side->request;
  const Edges       *edges   = &side->plan->rendezvous.to_users;
  RelayWork         *work    = side->work;
  Operation          copy;

  PetscFunctionBegin;
  PetscCall(ReserveLists(side));
  PetscCall(PetscCommGetNewTag(request->move->comm, &work->tag));
  for (PetscMPIInt relay = 0; relay < edges->count; relay++) {
    for (PetscInt edge = edges->offsets[relay]; edge < edges->offsets[relay + 1]; edge++) {
      const PetscInt i      = edges->indices[edge];
      const Piece   *piece  = &side->pieces->pieces[i];
      PetscScalar   *values = PieceIn(request, side->store, piece->start);

      if (edges->ranks[relay] == request->move->topology->rank) work->piece_offsets[i] = piece->start;
      else if ((work->piece_offsets[i] = HeapOffset(request->move->heap, values)) == NO_OFFSET)
        PetscCall(Post(side, side->incoming, values, (PetscMPIInt)piece->packed.points, request->unit.type,
                       edges->ranks[relay], &work->piece_requests[i]));
    }
  }
  PetscCall(OperationDescribe(MPI_INT64_T, MPI_REPLACE, &copy));
  PetscCall(ExchangeRequestBegin(side->plan->rendezvous.locations.plan, &copy, work->piece_offsets, work->part_offsets,
                                 &work->locating));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Relays act only in the End. */
PetscErrorCode AggregatedBegin(MoveRequest *request)
{
  const Side outgoing = GetSide(request, false), incoming = GetSide(request, true);

  PetscCall(PointToPointBegin(request));
  PetscCall(BeginSide(&outgoing));
  PetscCall(BeginSide(&incoming));
  return SharedOfferPieces(request);
}

/* NULL for one that lies outside the heap, or where this rank cannot map it. */
static PetscScalar *PartInPlace(const Side *side, PetscInt i)
{
  const Move       *move   = side->request->move;
  const int64_t     offset = side->work->part_offsets[i];
  const PetscMPIInt owner  = side->plan->parts[i].owner;

  if (owner == move->topology->rank) return PieceIn(side->request, side->store, offset);
  return offset == NO_OFFSET ? NULL : (PetscScalar *)ViewAddress(MoveView(move, owner), offset);
}

static PetscErrorCode LocateParts(const Side *side)
{
  RelayWork *work  = side->work;
  int64_t    spare = 0;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < side->plan->part_count; i++)
    if (!(work->part_values[i] = PartInPlace(side, i))) spare += side->plan->parts[i].points;
  PetscCall(StoreReserve(&work->spare, NULL, MoveScalars(side->request, spare)));
  for (PetscInt i = 0; i < side->plan->part_count; i++) {
    const Part *part = &side->plan->parts[i];

    if (!work->part_values[i]) work->part_values[i] = PieceIn(side->request, &work->spare, spare -= part->points);
    work->part_lengths[i] = part->points;
    PetscCallMPI(MPI_Get_address(work->part_values[i], &work->part_addresses[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyUnmappedPart(const Side *side, PetscInt i)
{
  const Part  *part  = &side->plan->parts[i];
  const View  *view  = MoveView(side->request->move, part->owner);
  const size_t bytes = (size_t)(part->points * side->request->unit.count) * sizeof(PetscScalar);

  if (side->incoming) return ViewWrite(view, side->work->part_offsets[i], bytes, side->work->part_values[i]);
  return ViewRead(view, side->work->part_offsets[i], bytes, side->work->part_values[i]);
}

/* Fetches or delivers the pieces that are not in place. */
static PetscErrorCode MoveSpareParts(const Side *side)
{
  const Edges *edges = &side->plan->rendezvous.to_owners;
  RelayWork   *work  = side->work;

  PetscFunctionBegin;
  for (PetscInt edge = 0; edge < EdgeTotal(edges); edge++) {
    const PetscInt i    = edges->indices[edge];
    const Part    *part = &side->plan->parts[i];

    if (work->part_offsets[i] == NO_OFFSET)
      PetscCall(Post(side, !side->incoming, work->part_values[i], part->points, side->request->unit.type, part->owner,
                     &work->requests[i]));
    else if (!PartInPlace(side, i)) PetscCall(CopyUnmappedPart(side, i));
  }
  PetscCall(WaitAll(side->request->move->topology, MOVE_MESSAGES, (PetscMPIInt)side->plan->part_count, work->requests));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PostMessages(const Side *side)
{
  RelayWork *work = side->work;

  PetscFunctionBegin;
  PetscCall(ExchangeRequestEnd(work->locating));
  PetscCall(LocateParts(side));
  if (!side->incoming) PetscCall(MoveSpareParts(side));
  for (PetscInt i = 0; i < side->plan->count; i++) {
    const AggregatedMessage *message = &side->plan->messages[i];
    MPI_Datatype             type;

    PetscCallMPI(MPI_Type_create_hindexed((PetscMPIInt)message->part_count, work->part_lengths + message->first_part,
                                          work->part_addresses + message->first_part, side->request->unit.type, &type));
    PetscCallMPI(MPI_Type_commit(&type));
    PetscCall(Post(side, side->incoming, MPI_BOTTOM, 1, type, message->far_relay, &work->requests[i]));
    PetscCallMPI(MPI_Type_free(&type));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Finish(const Side *side)
{
  RelayWork *work = side->work;

  PetscFunctionBegin;
  PetscCall(WaitAll(side->request->move->topology, MOVE_MESSAGES, (PetscMPIInt)side->plan->count, work->requests));
  if (side->incoming) PetscCall(MoveSpareParts(side));
  /* An acknowledgement is any one byte. */
  PetscCall(PlanCopy(side->plan->rendezvous.acks.plan, MPI_BYTE, work->part_offsets, work->piece_offsets));
  PetscCall(WaitAll(side->request->move->topology, MOVE_MESSAGES, (PetscMPIInt)side->pieces->message_count,
                    work->piece_requests));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AggregatedEnd(MoveRequest *request)
{
  const Side    outgoing = GetSide(request, false), incoming = GetSide(request, true);
  const Pieces *receives = incoming.pieces;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(PostMessages(&incoming));
  PetscCall(PostMessages(&outgoing));
  PetscCall(Finish(&outgoing));
  PetscCall(Finish(&incoming));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  for (const Piece *piece = receives->pieces; piece < receives->pieces + receives->message_count; piece++)
    if (piece->is_relayed)
      PetscCall(MoveUnpackFromHost(request, piece, PieceIn(request, incoming.store, piece->start)));
  PetscCall(SharedEnd(request));
  PetscFunctionReturn(PETSC_SUCCESS);
}
