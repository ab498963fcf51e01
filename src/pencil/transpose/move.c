/* Plans a move. Every rank knows every box, so planning needs no handshake. */
#include "pencil/transpose/move.h"

#include "base/list.h"
#include "pencil/transpose/aggregated.h"

enum {
  /* Long enough that bandwidth counts and latency does not; short enough to be in cache when it is sent. */
  PIPELINE_BYTES = 256 << 10
};

const char *const backend_names[] = {
    "auto", "shared",          "alltoallv",          "p2p", "pipelined", "aggregated", "gpumpi",
    "nccl", "DMPencilBackend", "DM_PENCIL_BACKEND_", NULL};

static PetscErrorCode AddPiece(const Move *move, PetscMPIInt rank, Box box, const Layout *source, Pieces *pieces)
{
  const int64_t bytes = BoxPoints(box) * move->dof * (int64_t)sizeof(PetscScalar);
  const int     axis  = (int)source->order[box.count[source->order[2]] > 1 ? 2 : 1];
  const int64_t parts =
      move->backend == BACKEND_PIPELINED ? PetscMax(1, PetscMin(box.count[axis], bytes / PIPELINE_BYTES)) : 1;

  PetscFunctionBegin;
  for (int64_t i = 0; bytes && i < parts; i++) {
    Box part = box;

    part.start[axis] += (PetscInt)(box.count[axis] * i / parts);
    part.count[axis] = box.start[axis] + (PetscInt)(box.count[axis] * (i + 1) / parts) - part.start[axis];
    ListAppend(pieces->pieces, pieces->count,
               (Piece){rank, LayoutOf(part, source->order, NULL), pieces->points, *source});
    pieces->points += BoxPoints(part);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddPieces(Move *move, PetscMPIInt rank, PetscMPIInt size, const Layout from[], const Layout to[],
                                bool shared)
{
  PetscFunctionBegin;
  for (PetscMPIInt i = 0; i < size; i++) {
    /* Each rank starts its messages with another peer. The engine wants the shared ones ascending. */
    const PetscMPIInt peer = shared ? i : (rank + i) % size;

    if (peer == rank || shared != (move->heap && IsOnNode(move->topology, peer))) continue;
    PetscCall(AddPiece(move, peer, BoxIntersection(move->from.box, to[peer].box), &move->from, &move->sends));
    PetscCall(AddPiece(move, peer, BoxIntersection(from[peer].box, move->to.box), &from[peer], &move->receives));
  }
  for (int i = 0; !shared && i < 2; i++) {
    Pieces *side = i ? &move->receives : &move->sends;

    side->message_count  = side->count;
    side->message_points = side->points;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An edge for each shared piece. */
static PetscErrorCode CreateEdges(const Pieces *side, Edges *edges)
{
  const PetscInt count = side->count - side->message_count;
  PetscMPIInt   *ranks;
  PetscInt      *offsets;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(count, &ranks, count + 1, &offsets));
  for (PetscInt i = 0; i < count; i++) {
    ranks[i]       = side->pieces[side->message_count + i].rank;
    offsets[i + 1] = i + 1;
  }
  *edges = (Edges){(PetscMPIInt)count, ranks, offsets, NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MovePlanNotes(const Move *move, const Graph *graph, Exchange *exchange)
{
  const ExchangeSettings settings = {.strategy = STRATEGY_STANDARD, .split_bytes = PETSC_INT_MAX};

  PetscCall(ExchangeInitialize(move->comm, exchange));
  return ExchangePlan(exchange, graph, &settings, sizeof(int64_t));
}

static PetscErrorCode PlanShared(Move *move)
{
  Edges sends, receives;

  PetscFunctionBegin;
  PetscCall(CreateEdges(&move->sends, &sends));
  PetscCall(CreateEdges(&move->receives, &receives));
  PetscCall(MovePlanNotes(move, &(Graph){sends, receives}, &move->notes));
  PetscCall(MovePlanNotes(move, &(Graph){receives, sends}, &move->receipts));
  PetscCall(PetscFree2(sends.ranks, sends.offsets));
  PetscCall(PetscFree2(receives.ranks, receives.offsets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OpenHeap(Move *move, Topology *topology)
{
  PetscFunctionBegin;
  PetscCall(TopologyGetHeap(topology, &move->heap));
  if (move->heap) PetscCall(PetscMalloc1(topology->node_size, &move->views));
  for (PetscMPIInt peer = 0; move->heap && peer < topology->node_size; peer++)
    move->views[peer] = (View){.window = HeapWindow(move->heap), .node_rank = peer};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanAlltoallv(Move *move, PetscMPIInt size)
{
  PetscFunctionBegin;
  PetscCall(PetscCalloc1(4 * (size_t)size, &move->counts));
  for (size_t receiving = 0; receiving < 2; receiving++) {
    const Pieces *side   = receiving ? &move->receives : &move->sends;
    PetscMPIInt  *counts = move->counts + 2 * receiving * (size_t)size, *starts = counts + size;

    for (PetscInt i = 0; i < side->count; i++) {
      counts[side->pieces[i].rank] = (PetscMPIInt)side->pieces[i].packed.points;
      starts[side->pieces[i].rank] = (PetscMPIInt)side->pieces[i].start;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MoveCreate(MPI_Comm comm, Backend backend, PetscInt dof, const Layout from[], const Layout to[],
                          Move **result)
{
  PetscMPIInt rank, size;
  Topology   *topology = NULL;
  Move       *move;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  for (PetscMPIInt peer = 0; peer < size; peer++)
    PetscCheck(PetscMax(from[peer].points, to[peer].points) <= PETSC_MPI_INT_MAX, comm, PETSC_ERR_INT_OVERFLOW,
               "A rank's part of the grid passes 2^31 points");
  if (backend == BACKEND_AUTO) backend = BACKEND_SHARED;
  if (size > 1) PetscCall(TopologyGet(comm, &topology));
  if (!topology && (backend == BACKEND_SHARED || backend == BACKEND_AGGREGATED)) backend = BACKEND_P2P;
  if (backend == BACKEND_AGGREGATED && topology->node_count == 1) backend = BACKEND_SHARED;
  PetscCall(PetscNew(&move));
  *move =
      (Move){.comm = comm, .topology = topology, .backend = backend, .dof = dof, .from = from[rank], .to = to[rank]};
  *result           = move;
  move->own         = LayoutOf(BoxIntersection(move->from.box, move->to.box), move->from.order, NULL);
  const bool shares = backend == BACKEND_SHARED || backend == BACKEND_AGGREGATED;
  if (shares) PetscCall(OpenHeap(move, topology));
  PetscCall(AddPieces(move, rank, size, from, to, false));
  PetscCall(AddPieces(move, rank, size, from, to, true));

  PetscCall(DeviceTransportOpen(comm, BackendTransport(backend), &move->transport, NULL));
  if (backend == BACKEND_ALLTOALLV) PetscCall(PlanAlltoallv(move, size));
  if (shares) PetscCall(PlanShared(move));
  for (int incoming = 0; backend == BACKEND_AGGREGATED && incoming < 2; incoming++)
    PetscCall(ConvoysCreate(move, from, to, incoming));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MoveDestroy(Move **address)
{
  Move *move = *address;

  PetscFunctionBegin;
  if (!move) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PlanDestroy(&move->notes.plan));
  PetscCall(PlanDestroy(&move->receipts.plan));
  for (int incoming = 0; incoming < 2; incoming++) PetscCall(ConvoysDestroy(&move->convoys[incoming]));
  for (PetscMPIInt peer = 0; move->views && peer < move->topology->node_size; peer++) ViewClose(&move->views[peer]);
  PetscCall(PetscFree(move->views));
  PetscCall(PetscFree(move->sends.pieces));
  PetscCall(PetscFree(move->receives.pieces));
  PetscCall(PetscFree(move->counts));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}
