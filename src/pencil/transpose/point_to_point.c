/* The back ends that send each piece as a message: p2p when all are packed, and pipelined as soon as each is. */
#include "node/wait.h"
#include "pencil/transpose/move_request.h"

/* Whether the piece's message can use the caller's array. */
static bool LiesReady(const MoveRequest *request, const Piece *piece, const Field *field)
{
  return request->skips_packing && !piece->is_relayed &&
         RegionIsContiguous(piece->packed.box, field->layout, piece->packed.order);
}

static PetscScalar *PlaceOf(const MoveRequest *request, const Piece *piece, const Field *field, const Store *work)
{
  if (!LiesReady(request, piece, field)) return PieceIn(request, work, piece->start);
  return field->values + LayoutOffset(field->layout, piece->packed.box.start) * request->move->dof;
}

static PetscErrorCode PostReceives(MoveRequest *request)
{
  const Move *move = request->move;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < move->receives.message_count; i++) {
    const Piece *piece = &move->receives.pieces[i];
    PetscScalar *data  = PlaceOf(request, piece, request->to, &request->received);

    if (piece->is_relayed) continue;
    PetscCallMPI(MPI_Irecv(data, (PetscMPIInt)piece->packed.points, request->unit.type, piece->rank, request->tag,
                           move->comm, &request->receives[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PackPiece(MoveRequest *request, PetscInt i)
{
  const Piece *piece = &request->move->sends.pieces[i];

  return LiesReady(request, piece, request->from) ? PETSC_SUCCESS : MovePackToHost(request, piece);
}

static PetscErrorCode SendPiece(MoveRequest *request, PetscInt i)
{
  const Move        *move  = request->move;
  const Piece       *piece = &move->sends.pieces[i];
  const PetscScalar *data  = PlaceOf(request, piece, request->from, &request->sent);

  PetscFunctionBegin;
  if (piece->is_relayed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Isend(data, (PetscMPIInt)piece->packed.points, request->unit.type, piece->rank, request->tag,
                         move->comm, &request->sends[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PointToPointBegin(MoveRequest *request)
{
  PetscCall(PostReceives(request));
  for (PetscInt i = 0; i < request->move->sends.message_count; i++) PetscCall(PackPiece(request, i));
  for (PetscInt i = 0; i < request->move->sends.message_count; i++) PetscCall(SendPiece(request, i));
  return PETSC_SUCCESS;
}

PetscErrorCode PipelinedBegin(MoveRequest *request)
{
  PetscFunctionBegin;
  PetscCall(PostReceives(request));
  for (PetscInt i = 0; i < request->move->sends.message_count; i++) {
    int done;

    PetscCall(PackPiece(request, i));
    PetscCall(SendPiece(request, i));
    /* Lets MPI move what is on its way. */
    PetscCallMPI(MPI_Test(&request->sends[i], &done, MPI_STATUS_IGNORE));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Unpacks the pieces as they arrive. */
PetscErrorCode PointToPointEnd(MoveRequest *request)
{
  const Move       *move  = request->move;
  const PetscMPIInt count = (PetscMPIInt)move->receives.message_count;

  PetscFunctionBegin;
  for (PetscMPIInt done = 0, i; done < count; done++) {
    CallAsComm(WaitAny(move->topology, MOVE_MESSAGES, count, request->receives, &i));
    if (i == MPI_UNDEFINED) break;
    const Piece *piece = &move->receives.pieces[i];
    if (LiesReady(request, piece, request->to)) MoveNoteArrival(request, piece->packed.box);
    else PetscCall(MoveUnpackFromHost(request, piece, PieceIn(request, &request->received, piece->start)));
  }
  CallAsComm(WaitAll(move->topology, MOVE_MESSAGES, (PetscMPIInt)move->sends.count, request->sends));
  PetscFunctionReturn(PETSC_SUCCESS);
}
