/*
  Moves of fields that lie on the device. Pieces are packed and unpacked there. With a back end of the host's, each
  packed piece crosses to that back end's work array; with NCCL or GPU-aware MPI it stays on the device.
*/
#include "base/log.h"
#include "pencil/transpose/move_request.h"

static size_t Scalars(const Transit *transit, int64_t points)
{
  return (size_t)(points * transit->field_count * transit->move->dof);
}

static PetscErrorCode Copy(RegionCopy copy)
{
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_copy, 0, 0, 0, 0));
  PetscCall(CopyRegionOnDevice(copy, false));
  return PetscLogEventEnd(nodeaware_events.pencil_copy, 0, 0, 0, 0);
}

static PetscErrorCode Pack(const Transit *transit, const Layout *packed, PetscScalar piece[])
{
  const Move *move = transit->move;

  for (PetscInt field = 0; field < transit->field_count; field++)
    PetscCall(Copy((RegionCopy){packed->box, move->dof, &move->from, packed, transit->from[field],
                                piece + field * packed->points * move->dof}));
  return PETSC_SUCCESS;
}

static PetscErrorCode Unpack(const Transit *transit, const Layout *packed, const PetscScalar piece[])
{
  const Move *move = transit->move;

  for (PetscInt field = 0; field < transit->field_count; field++)
    PetscCall(Copy((RegionCopy){packed->box, move->dof, packed, &move->to, piece + field * packed->points * move->dof,
                                transit->to[field]}));
  return PETSC_SUCCESS;
}

/* One piece at a time lies here. */
static PetscErrorCode ReservePiece(const Transit *transit, const Layout *packed, PetscScalar **piece)
{
  PetscCall(BufferReserve(&transit->device_work->piece, Scalars(transit, packed->points) * sizeof(PetscScalar)));
  *piece = transit->device_work->piece.memory;
  return PETSC_SUCCESS;
}

PetscErrorCode DevicePackToHost(const Transit *transit, const Layout *packed, PetscScalar host[])
{
  PetscScalar *piece;

  PetscCall(ReservePiece(transit, packed, &piece));
  PetscCall(Pack(transit, packed, piece));
  return DeviceStage(host, piece, Scalars(transit, packed->points) * sizeof(PetscScalar), STREAM_MAIN, true);
}

PetscErrorCode DeviceUnpackFromHost(const Transit *transit, PetscInt field, const Layout *packed,
                                    const PetscScalar host[])
{
  const Move  *move = transit->move;
  PetscScalar *piece;

  PetscCall(ReservePiece(transit, packed, &piece));
  PetscCall(DeviceStage(piece, host, (size_t)(packed->points * move->dof) * sizeof(PetscScalar), STREAM_MAIN, true));
  return Copy((RegionCopy){packed->box, move->dof, packed, &move->to, piece, transit->to[field]});
}

PetscErrorCode DeviceMoveOwnPiece(const Transit *transit)
{
  const Move  *move = transit->move;
  PetscScalar *piece;

  PetscFunctionBegin;
  if (transit->overlaps) {
    PetscCall(ReservePiece(transit, &move->own, &piece));
    PetscCall(Pack(transit, &move->own, piece));
    PetscCall(Unpack(transit, &move->own, piece));
  } else
    for (PetscInt field = 0; field < transit->field_count; field++)
      PetscCall(Copy(
          (RegionCopy){move->own.box, move->dof, &move->from, &move->to, transit->from[field], transit->to[field]}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DirectBegin(Transit *transit)
{
  Move       *move = transit->move;
  DeviceWork *work = transit->device_work;

  PetscFunctionBegin;
  PetscCall(MessageGroupReset(&work->group, PetscMax(move->sends.count, move->receives.count)));
  for (int receives = 0; receives < 2; receives++) {
    const Pieces *side = receives ? &move->receives : &move->sends;

    PetscCall(BufferReserve(&work->packed[receives], Scalars(transit, side->points) * sizeof(PetscScalar)));
    for (const Piece *piece = side->pieces; piece < side->pieces + side->count; piece++) {
      PetscScalar *values = (PetscScalar *)work->packed[receives].memory + Scalars(transit, piece->start);

      if (!receives) PetscCall(Pack(transit, &piece->packed, values));
      MessageGroupAdd(&work->group, receives, piece->rank, values, Scalars(transit, piece->packed.points));
    }
  }
  DeviceCall(order(STREAM_MAIN, STREAM_HALO));
  PetscCall(MessageGroupBegin(&move->transport, &work->group));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DirectEnd(Transit *transit)
{
  const Move *move = transit->move;
  DeviceWork *work = transit->device_work;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(MessageGroupEnd(&move->transport, &work->group));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  for (const Piece *piece = move->receives.pieces; piece < move->receives.pieces + move->receives.count; piece++)
    PetscCall(Unpack(transit, &piece->packed, (PetscScalar *)work->packed[1].memory + Scalars(transit, piece->start)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceWorkDestroy(DeviceWork **address)
{
  DeviceWork *work = *address;

  PetscFunctionBegin;
  if (!work) PetscFunctionReturn(PETSC_SUCCESS);
  for (int side = 0; side < 2; side++) PetscCall(BufferFree(&work->packed[side]));
  PetscCall(BufferFree(&work->piece));
  PetscCall(MessageGroupDestroy(&work->group));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}
