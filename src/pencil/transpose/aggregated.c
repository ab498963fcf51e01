/*
  Runs the convoys. An owner tells each relay, through the engine, where its pieces lie or are to land, and gets a
  receipt when the message is done. A piece outside the heap goes between owner and relay as a message of its own.
*/
#include "pencil/transpose/aggregated.h"

#include "base/log.h"
#include "node/wait.h"
#include "pencil/transpose/move_request.h"

/* One direction of a running move. */
typedef struct {
  Transit       *transit;
  bool           incoming;
  const Convoys *convoys;
  const Pieces  *pieces;
  const Store   *store;
  ConvoyWork    *work;
} Side;

static Side GetSide(Transit *transit, bool incoming)
{
  const Move *move = transit->move;

  return (Side){transit,
                incoming,
                &move->convoys[incoming],
                incoming ? &move->receives : &move->sends,
                incoming ? &transit->received : &transit->sent,
                &transit->convoy_work[incoming]};
}

static PetscErrorCode ReserveLists(const Side *side)
{
  const size_t pieces = (size_t)side->pieces->message_count + 1, loads = (size_t)side->convoys->load_count + 1;
  ConvoyWork  *work = side->work;

  PetscFunctionBegin;
  PetscCall(ReserveBytes(&work->lists, &work->list_bytes,
                         (pieces + loads) * (sizeof(int64_t) + sizeof(MPI_Request)) +
                             loads * (sizeof(PetscScalar *) + sizeof(MPI_Aint) + sizeof(PetscMPIInt))));
  work->piece_offsets  = (int64_t *)work->lists;
  work->load_offsets   = work->piece_offsets + pieces;
  work->load_values    = (PetscScalar **)(work->load_offsets + loads);
  work->load_addresses = (MPI_Aint *)(work->load_values + loads);
  work->piece_requests = (MPI_Request *)(work->load_addresses + loads);
  work->requests       = work->piece_requests + pieces;
  work->load_lengths   = (PetscMPIInt *)(work->requests + loads);
  for (size_t i = 0; i < pieces + loads; i++) work->piece_requests[i] = MPI_REQUEST_NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Starts the message of a piece or a convoy. */
static PetscErrorCode Post(const Side *side, bool receiving, void *values, PetscMPIInt count, MPI_Datatype type,
                           PetscMPIInt rank, MPI_Request *request)
{
  const MPI_Comm    comm = side->transit->move->comm;
  const PetscMPIInt tag  = IsOnNode(side->transit->move->topology, rank) ? side->work->tag : side->transit->tag;

  PetscFunctionBegin;
  if (receiving) PetscCallMPI(MPI_Irecv(values, count, type, rank, tag, comm, request));
  else PetscCallMPI(MPI_Isend(values, count, type, rank, tag, comm, request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BeginSide(const Side *side)
{
  const Transit *transit = side->transit;
  const Edges   *edges   = &side->convoys->to_relays;
  ConvoyWork    *work    = side->work;
  Operation      copy;

  PetscFunctionBegin;
  PetscCall(ReserveLists(side));
  PetscCall(PetscCommGetNewTag(transit->move->comm, &work->tag));
  for (PetscMPIInt relay = 0; relay < edges->count; relay++) {
    for (PetscInt edge = edges->offsets[relay]; edge < edges->offsets[relay + 1]; edge++) {
      const PetscInt i      = edges->indices[edge];
      const Piece   *piece  = &side->pieces->pieces[i];
      PetscScalar   *values = PieceIn(transit, side->store, piece->start);

      if (edges->ranks[relay] == transit->move->topology->rank) work->piece_offsets[i] = piece->start;
      else if ((work->piece_offsets[i] = HeapOffset(transit->move->heap, values)) == NO_OFFSET)
        PetscCall(Post(side, side->incoming, values, (PetscMPIInt)piece->packed.points, transit->unit.type,
                       edges->ranks[relay], &work->piece_requests[i]));
    }
  }
  PetscCall(OperationDescribe(MPI_INT64_T, MPI_REPLACE, &copy));
  PetscCall(PlanBegin(side->convoys->notes.plan, &copy, work->piece_offsets, work->load_offsets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ConvoysBegin(Transit *transit)
{
  const Side outgoing = GetSide(transit, false), incoming = GetSide(transit, true);

  PetscCall(BeginSide(&outgoing));
  return BeginSide(&incoming);
}

/* NULL for one that lies outside the heap, or where this rank cannot map it. */
static PetscScalar *LoadInPlace(const Side *side, PetscInt i)
{
  const Move       *move   = side->transit->move;
  const int64_t     offset = side->work->load_offsets[i];
  const PetscMPIInt owner  = side->convoys->loads[i].owner;

  if (owner == move->topology->rank) return PieceIn(side->transit, side->store, offset);
  return offset == NO_OFFSET ? NULL : (PetscScalar *)ViewAddress(MoveView(move, owner), offset);
}

static PetscErrorCode LocateLoads(const Side *side)
{
  const Move *move  = side->transit->move;
  ConvoyWork *work  = side->work;
  int64_t     spare = 0;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < side->convoys->load_count; i++)
    if (!(work->load_values[i] = LoadInPlace(side, i))) spare += side->convoys->loads[i].points;
  PetscCall(StoreReserve(&work->spare, NULL, (size_t)(spare * side->transit->field_count * move->dof)));
  for (PetscInt i = 0; i < side->convoys->load_count; i++) {
    const Load *load = &side->convoys->loads[i];

    if (!work->load_values[i]) work->load_values[i] = PieceIn(side->transit, &work->spare, spare -= load->points);
    work->load_lengths[i] = load->points;
    PetscCallMPI(MPI_Get_address(work->load_values[i], &work->load_addresses[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyUnmappedLoad(const Side *side, PetscInt i)
{
  const Load  *load  = &side->convoys->loads[i];
  const View  *view  = MoveView(side->transit->move, load->owner);
  const size_t bytes = (size_t)(load->points * side->transit->unit.count) * sizeof(PetscScalar);

  if (side->incoming) return ViewWrite(view, side->work->load_offsets[i], bytes, side->work->load_values[i]);
  return ViewRead(view, side->work->load_offsets[i], bytes, side->work->load_values[i]);
}

/* Fetches or delivers the pieces that are not in place. */
static PetscErrorCode MoveSpareLoads(const Side *side)
{
  const Edges *edges = &side->convoys->to_owners;
  ConvoyWork  *work  = side->work;

  PetscFunctionBegin;
  for (PetscInt edge = 0; edge < EdgeTotal(edges); edge++) {
    const PetscInt i    = edges->indices[edge];
    const Load    *load = &side->convoys->loads[i];

    if (work->load_offsets[i] == NO_OFFSET)
      PetscCall(Post(side, !side->incoming, work->load_values[i], load->points, side->transit->unit.type, load->owner,
                     &work->requests[i]));
    else if (!LoadInPlace(side, i)) PetscCall(CopyUnmappedLoad(side, i));
  }
  PetscCall(WaitAll(side->transit->move->topology, "the messages of a transpose",
                    (PetscMPIInt)side->convoys->load_count, work->requests));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Dispatch(const Side *side)
{
  ConvoyWork *work = side->work;
  bool        found;

  PetscFunctionBegin;
  PetscCall(PlanEnd(side->convoys->notes.plan, MPI_INT64_T, work->piece_offsets, work->load_offsets, &found));
  PetscCall(LocateLoads(side));
  if (!side->incoming) PetscCall(MoveSpareLoads(side));
  for (PetscInt i = 0; i < side->convoys->count; i++) {
    const Convoy *convoy = &side->convoys->list[i];
    MPI_Datatype  type;

    PetscCallMPI(MPI_Type_create_hindexed((PetscMPIInt)convoy->load_count, work->load_lengths + convoy->first_load,
                                          work->load_addresses + convoy->first_load, side->transit->unit.type, &type));
    PetscCallMPI(MPI_Type_commit(&type));
    PetscCall(Post(side, side->incoming, MPI_BOTTOM, 1, type, convoy->far_relay, &work->requests[i]));
    PetscCallMPI(MPI_Type_free(&type));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Finish(const Side *side)
{
  ConvoyWork *work = side->work;

  PetscFunctionBegin;
  PetscCall(WaitAll(side->transit->move->topology, "the messages of a transpose", (PetscMPIInt)side->convoys->count,
                    work->requests));
  if (side->incoming) PetscCall(MoveSpareLoads(side));
  /* A receipt is any one byte. */
  PetscCall(PlanCopy(side->convoys->receipts.plan, MPI_BYTE, work->load_offsets, work->piece_offsets));
  PetscCall(WaitAll(side->transit->move->topology, "the messages of a transpose",
                    (PetscMPIInt)side->pieces->message_count, work->piece_requests));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ConvoysEnd(Transit *transit)
{
  Side outgoing = GetSide(transit, false), incoming = GetSide(transit, true);

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(Dispatch(&incoming));
  PetscCall(Dispatch(&outgoing));
  PetscCall(Finish(&outgoing));
  PetscCall(Finish(&incoming));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}
