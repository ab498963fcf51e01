/* Moves of fields that lie on the device. Pieces are packed and unpacked there, and cross to the host one at a time. */
#include "pencil/transpose/move_request.h"

static PetscErrorCode ReservePiece(MoveRequest *request, const Layout *packed, PetscScalar **piece)
{
  PetscCall(device_memory.reserve(&request->device_piece, NULL, MoveScalars(request, packed->points)));
  *piece = request->device_piece.values;
  return PETSC_SUCCESS;
}

static PetscErrorCode GetOwnPiece(MoveRequest *request, PetscScalar **piece)
{
  return ReservePiece(request, &request->move->own, piece);
}

static PetscErrorCode Reserve(MoveRequest *request)
{
  request->skips_packing = false;
  PetscCall(MoveReserveHostWork(request, 0));
  StorePin(&request->sent);
  StorePin(&request->received);
  return PETSC_SUCCESS;
}

static PetscErrorCode Pack(MoveRequest *request, const Layout *packed, PetscScalar host[])
{
  PetscScalar *piece;

  PetscCall(ReservePiece(request, packed, &piece));
  PetscCall(MovePack(request, packed, piece));
  return DeviceStage(host, piece, MoveScalars(request, packed->points) * sizeof(PetscScalar), STREAM_MAIN, true);
}

static PetscErrorCode Unpack(MoveRequest *request, PetscInt field, Box region, const Layout *layout,
                             const PetscScalar host[])
{
  const size_t bytes = (size_t)(layout->points * request->move->dof) * sizeof(PetscScalar);
  PetscScalar *piece;

  PetscCall(ReservePiece(request, layout, &piece));
  PetscCall(DeviceStage(piece, host, bytes, STREAM_MAIN, true));
  return MoveCopyToTarget(request, field, region, layout, piece);
}

const MoveOps device_move_ops = {.has_transports = true,
                                 .copy           = CopyRegionOnDevice,
                                 .get_own_piece  = GetOwnPiece,
                                 .reserve        = Reserve,
                                 .pack           = Pack,
                                 .unpack         = Unpack};
