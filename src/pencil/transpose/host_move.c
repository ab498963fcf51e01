/* Moves of fields that lie on the host, where the work arrays lie too. */
#include "pencil/transpose/move_request.h"

static PetscErrorCode GetOwnPiece(MoveRequest *request, PetscScalar **piece)
{
  *piece = PieceIn(request, &request->sent, request->move->sends.points);
  return PETSC_SUCCESS;
}

static PetscErrorCode Reserve(MoveRequest *request)
{
  request->skips_packing = request->field_count == 1 && !request->overlaps;
  return MoveReserveHostWork(request, request->overlaps ? request->move->own.points : 0);
}

const MoveOps host_move_ops = {.copy          = CopyRegionOnHost,
                               .get_own_piece = GetOwnPiece,
                               .reserve       = Reserve,
                               .pack          = MovePack,
                               .unpack        = MoveCopyToTarget};
