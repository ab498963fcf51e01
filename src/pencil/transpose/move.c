/* Plans a move. Every rank knows every box, so it finds its pieces with no communication. */
#include "base/list.h"
#include "pencil/transpose/move_request.h"

static PetscErrorCode AddPiece(const Move *move, PetscMPIInt rank, Box box, const Layout *source, Pieces *pieces)
{
  const int64_t bytes = BoxPoints(box) * move->dof * (int64_t)sizeof(PetscScalar);
  const int     axis  = (int)source->order[box.count[source->order[2]] > 1 ? 2 : 1];
  const int64_t split = move->backend->split_bytes;
  const int64_t most =
      move->backend->most_parts ? PetscMin(move->backend->most_parts, box.count[axis]) : box.count[axis];
  const int64_t parts = split ? PetscMax(1, PetscMin(most, bytes / split)) : 1;

  PetscFunctionBegin;
  for (int64_t i = 0; bytes && i < parts; i++) {
    Box part = box;

    part.start[axis] += (PetscInt)(box.count[axis] * i / parts);
    part.count[axis] = box.start[axis] + (PetscInt)(box.count[axis] * (i + 1) / parts) - part.start[axis];
    ListAppend(pieces->pieces, pieces->count,
               (Piece){rank, LayoutOf(part, source->order, NULL), pieces->points, false});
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
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool CanServe(const MoveBackend *backend, const Move *move)
{
  if (backend->transport != TRANSPORT_STAGED)
    return move->ops->has_transports && move->transport.kind == backend->transport;
  if (backend->joins_nodes) return move->topology && move->topology->node_count > 1;
  return backend->begin && (move->topology || !backend->shares_memory);
}

PetscErrorCode MoveCreate(MPI_Comm comm, Backend backend, const Memory *memory, PetscInt dof, const Layout from[],
                          const Layout to[], Move **result)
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
  if (size > 1) PetscCall(TopologyGet(comm, &topology));
  PetscCall(PetscNew(&move));
  *move         = (Move){.comm = comm, .topology = topology, .dof = dof, .from = from[rank], .to = to[rank]};
  *result       = move;
  move->own     = LayoutOf(BoxIntersection(move->from.box, move->to.box), move->from.order, NULL);
  move->ops     = memory->on_device ? &device_move_ops : &host_move_ops;
  move->backend = &move_backends[backend];
  PetscCall(DeviceTransportOpen(comm, move->backend->transport, &move->transport));
  while (!CanServe(move->backend, move)) move->backend = &move_backends[move->backend->fallback];

  if (move->backend->shares_memory) PetscCall(TopologyGetHeap(topology, &move->heap));
  PetscCall(AddPieces(move, rank, size, from, to, false));
  move->sends.message_count     = move->sends.count;
  move->sends.message_points    = move->sends.points;
  move->receives.message_count  = move->receives.count;
  move->receives.message_points = move->receives.points;
  PetscCall(AddPieces(move, rank, size, from, to, true));
  if (move->backend->plan) PetscCall(move->backend->plan(move, from, to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MoveDestroy(Move **address)
{
  Move *move = *address;

  PetscFunctionBegin;
  if (!move) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(RendezvousDestroy(&move->rendezvous));
  if (move->backend->destroy) PetscCall(move->backend->destroy(move));
  for (PetscMPIInt peer = 0; move->views && peer < move->topology->node_size; peer++) ViewClose(&move->views[peer]);
  PetscCall(PetscFree(move->data));
  PetscCall(PetscFree(move->views));
  PetscCall(PetscFree(move->sends.pieces));
  PetscCall(PetscFree(move->receives.pieces));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}
