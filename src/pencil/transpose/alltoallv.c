/* The back end that sends all pieces in one MPI_Ialltoallv(). */
#include "node/wait.h"
#include "pencil/transpose/move_request.h"

/* The move's data is the counts and the starts of the sends, then those of the receives. */
PetscErrorCode AlltoallvPlan(Move *move, const Layout from[], const Layout to[])
{
  PetscMPIInt size, *counts;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(move->comm, &size));
  PetscCall(PetscCalloc1(4 * (size_t)size, &counts));
  move->data = counts;
  for (int receiving = 0; receiving < 2; receiving++, counts += 2 * (size_t)size) {
    const Pieces *side = receiving ? &move->receives : &move->sends;

    for (const Piece *piece = side->pieces; piece < side->pieces + side->count; piece++) {
      counts[piece->rank]        = (PetscMPIInt)piece->packed.points;
      counts[size + piece->rank] = (PetscMPIInt)piece->start;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AlltoallvBegin(MoveRequest *request)
{
  const Move *move = request->move;
  PetscMPIInt size;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < move->sends.count; i++) PetscCall(MovePackToHost(request, &move->sends.pieces[i]));
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCallMPI(MPI_Comm_size(move->comm, &size));
  const PetscMPIInt *sent = move->data, *received = sent + 2 * (size_t)size;
  PetscCallMPI(MPI_Ialltoallv(request->sent.values, sent, sent + size, request->unit.type, request->received.values,
                              received, received + size, request->unit.type, move->comm, request->sends));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AlltoallvEnd(MoveRequest *request)
{
  const Move *move = request->move;

  PetscFunctionBegin;
  CallAsComm(WaitAll(move->topology, MOVE_MESSAGES, 1, request->sends));
  for (const Piece *piece = move->receives.pieces; piece < move->receives.pieces + move->receives.count; piece++)
    PetscCall(MoveUnpackFromHost(request, piece, PieceIn(request, &request->received, piece->start)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
