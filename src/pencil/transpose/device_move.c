/* Moves of fields that lie on the device. Pieces are packed and unpacked there, and cross to the host one at a time. */
#include "pencil/transpose/move_request.h"

static PetscErrorCode GetOwnPiece(MoveRequest *request, PetscScalar **piece)
{
  PetscCall(device_memory.reserve(&request->device_piece, NULL, MoveScalars(request, request->move->own.points)));
  *piece = request->device_piece.values;
  return PETSC_SUCCESS;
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
  WorkArray *piece = &request->device_piece;

  PetscCall(device_memory.reserve(piece, NULL, MoveScalars(request, packed->points)));
  PetscCall(MovePack(request, packed, piece->values));
  return DeviceStage(host, piece->values, MoveScalars(request, packed->points) * sizeof(PetscScalar), STREAM_MAIN,
                     true);
}

static PetscErrorCode Unpack(MoveRequest *request, PetscInt field, Box region, const Layout *layout,
                             const PetscScalar host[])
{
  const size_t bytes = (size_t)(layout->points * request->move->dof) * sizeof(PetscScalar);
  WorkArray   *piece = &request->device_piece;

  PetscCall(device_memory.reserve(piece, NULL, MoveScalars(request, layout->points)));
  PetscCall(DeviceStage(piece->values, host, bytes, STREAM_MAIN, true));
  return MoveCopyToTarget(request, field, region, layout, piece->values);
}

const MoveOps device_move_ops = {.has_transports = true,
                                 .copy           = CopyRegionOnDevice,
                                 .get_own_piece  = GetOwnPiece,
                                 .reserve        = Reserve,
                                 .pack           = Pack,
                                 .unpack         = Unpack};
