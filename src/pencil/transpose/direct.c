/* The back ends whose pieces go from device to device, by NCCL or GPU-aware MPI, and never visit the host. */
#include "pencil/transpose/move_request.h"

PetscErrorCode DirectBegin(MoveRequest *request)
{
  Move *move = request->move;

  PetscFunctionBegin;
  PetscCall(MessageGroupReset(&request->message_group, PetscMax(move->sends.count, move->receives.count)));
  for (int receives = 0; receives < 2; receives++) {
    const Pieces *side = receives ? &move->receives : &move->sends;
    WorkArray    *work = &request->device_pieces[receives];

    PetscCall(device_memory.reserve(work, NULL, MoveScalars(request, side->points)));
    for (const Piece *piece = side->pieces; piece < side->pieces + side->count; piece++) {
      PetscScalar *values = work->values + MoveScalars(request, piece->start);

      if (!receives) PetscCall(MovePack(request, &piece->packed, values));
      MessageGroupAdd(&request->message_group, receives, piece->rank, values,
                      MoveScalars(request, piece->packed.points));
    }
  }
  DeviceCall(order(STREAM_MAIN, STREAM_HALO));
  PetscCall(MessageGroupBegin(&move->transport, &request->message_group));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DirectEnd(MoveRequest *request)
{
  const Move        *move     = request->move;
  const PetscScalar *received = request->device_pieces[1].values;

  PetscFunctionBegin;
  CallAsComm(MessageGroupEnd(&move->transport, &request->message_group));
  for (const Piece *piece = move->receives.pieces; piece < move->receives.pieces + move->receives.count; piece++)
    PetscCall(MoveUnpack(request, &piece->packed, received + MoveScalars(request, piece->start)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
