/* Plans a move. Every rank knows every box, so planning needs no handshake. */
#include "pencil/move.h"

#include "base/list.h"

enum {
  /* Long enough that bandwidth counts and latency does not; short enough to be in cache when it is sent. */
  PIPELINE_BYTES = 256 << 10,
  /* The engine keeps indices for each item, so an item is up to this many points, */
  MAX_UNIT_POINTS = 256,
  /* but an average piece has this many, so that little is lost in rounding it up. */
  UNITS_PER_PIECE = 16
};

const char *const backend_names[] = {"auto",       "shared",          "alltoallv",          "p2p", "pipelined",
                                     "aggregated", "DMPencilBackend", "DM_PENCIL_BACKEND_", NULL};

static int64_t RoundUp(int64_t count, int64_t unit)
{
  return (count + unit - 1) / unit * unit;
}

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
    pieces->points += RoundUp(BoxPoints(part), move->unit_points);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddPieces(Move *move, PetscMPIInt rank, PetscMPIInt size, const Layout from[], const Layout to[],
                                bool shared)
{
  /* Each rank starts with another peer, unless the engine wants them ascending. */
  const bool staggered = !shared && move->backend != BACKEND_AGGREGATED;

  PetscFunctionBegin;
  for (PetscMPIInt i = 0; i < size; i++) {
    const PetscMPIInt peer = staggered ? (rank + i) % size : i;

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

/* An edge for each unit of each message, or else one for each shared piece. */
static PetscErrorCode CreateEdges(const Move *move, const Pieces *side, bool shared, Edges *edges)
{
  const Piece   *pieces = side->pieces + (shared ? side->message_count : 0);
  const PetscInt count  = shared ? side->count - side->message_count : side->message_count;
  PetscMPIInt   *ranks;
  PetscInt      *offsets;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(count, &ranks, count + 1, &offsets));
  for (PetscInt i = 0; i < count; i++) {
    ranks[i] = pieces[i].rank;
    offsets[i + 1] =
        offsets[i] + (shared ? 1 : (PetscInt)(RoundUp(pieces[i].packed.points, move->unit_points) / move->unit_points));
  }
  *edges = (Edges){(PetscMPIInt)count, ranks, offsets, NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanExchange(const Move *move, const Pieces *sends, const Pieces *receives, bool shared,
                                   Exchange *exchange)
{
  const ExchangeSettings settings = {.strategy    = shared ? STRATEGY_STANDARD : STRATEGY_THREESTEP,
                                     .split_bytes = PETSC_INT_MAX};
  Graph                  graph;

  PetscFunctionBegin;
  PetscCall(CreateEdges(move, sends, shared, &graph.sends));
  PetscCall(CreateEdges(move, receives, shared, &graph.receives));
  PetscCall(ExchangeInitialize(move->comm, exchange));
  PetscCall(ExchangePlan(exchange, &graph, &settings, (size_t)(move->unit_points * move->dof) * sizeof(PetscScalar)));
  PetscCall(PetscFree2(graph.sends.ranks, graph.sends.offsets));
  PetscCall(PetscFree2(graph.receives.ranks, graph.receives.offsets));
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

/* Judged by what rank 0 would send if it shared out its box evenly among all, so that every rank gets the same. */
static int64_t ChooseUnit(const Layout from[], PetscMPIInt size, PetscInt dof)
{
  return PetscMax(1, PetscMin(BoxPoints(from[0].box) / size / UNITS_PER_PIECE, MAX_UNIT_POINTS / dof));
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
  PetscCall(PetscNew(&move));
  *move =
      (Move){.comm = comm, .topology = topology, .backend = backend, .dof = dof, .from = from[rank], .to = to[rank]};
  *result           = move;
  move->own         = LayoutOf(BoxIntersection(move->from.box, move->to.box), move->from.order, NULL);
  move->unit_points = backend == BACKEND_AGGREGATED ? ChooseUnit(from, size, dof) : 1;
  if (backend == BACKEND_SHARED) PetscCall(TopologyGetHeap(topology, &move->heap));
  PetscCall(AddPieces(move, rank, size, from, to, false));
  PetscCall(AddPieces(move, rank, size, from, to, true));

  if (backend == BACKEND_ALLTOALLV) PetscCall(PlanAlltoallv(move, size));
  if (backend == BACKEND_AGGREGATED)
    PetscCall(PlanExchange(move, &move->sends, &move->receives, false, &move->aggregate));
  if (backend == BACKEND_SHARED) PetscCall(PlanExchange(move, &move->sends, &move->receives, true, &move->notes));
  if (backend == BACKEND_SHARED) PetscCall(PlanExchange(move, &move->receives, &move->sends, true, &move->receipts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MoveDestroy(Move **address)
{
  Move *move = *address;

  PetscFunctionBegin;
  if (!move) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PlanDestroy(&move->notes.plan));
  PetscCall(PlanDestroy(&move->receipts.plan));
  PetscCall(PlanDestroy(&move->aggregate.plan));
  PetscCall(PetscFree(move->sends.pieces));
  PetscCall(PetscFree(move->receives.pieces));
  PetscCall(PetscFree(move->counts));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}
