/* The back ends that put pieces into the other devices' memory by NVSHMEM: when all are packed, or as soon as each is. */
#include "pencil/transpose/move_request.h"

PetscErrorCode PutsPlan(Move *move, const Layout from[], const Layout to[])
{
  PutPlan *plan;

  PetscFunctionBegin;
  PetscCall(PetscNew(&plan));
  move->data = plan;
  for (int receives = 0; receives < 2; receives++) {
    const Pieces *side = receives ? &move->receives : &move->sends;

    for (const Piece *piece = side->pieces; piece < side->pieces + side->count; piece++)
      PetscCall(PutPlanAdd(plan, receives, piece->rank, piece->start, piece->packed.points));
  }
  PetscCall(PutPlanSetUp(move->comm, 0, plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PutsDestroy(Move *move)
{
  return move->data ? PutPlanDestroy(move->data) : PETSC_SUCCESS;
}

static PetscErrorCode Start(MoveRequest *request)
{
  const Move *move = request->move;

  PetscFunctionBegin;
  PetscCall(DeviceTransportCheckAlone(&move->transport));
  PetscCall(
      WindowBorrow(&move->transport, move->data, MoveScalars(request, 1) * sizeof(PetscScalar), &request->window));
  /* The main stream may still be unpacking what the target held before. */
  DeviceCall(order(STREAM_MAIN, STREAM_HALO));
  PetscCall(WindowInvite(request->window));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PackAndPut(MoveRequest *request, PetscInt first, PetscInt end)
{
  const Piece *pieces = request->move->sends.pieces;
  PetscScalar *source = (PetscScalar *)request->window->source;

  PetscFunctionBegin;
  for (PetscInt i = first; i < end; i++)
    PetscCall(MovePack(request, &pieces[i].packed, source + MoveScalars(request, pieces[i].start)));
  DeviceCall(order(STREAM_MAIN, STREAM_HALO));
  for (PetscInt i = first; i < end; i++) PetscCall(WindowPut(request->window, i));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PutsBegin(MoveRequest *request)
{
  PetscCall(Start(request));
  return PackAndPut(request, 0, request->move->sends.count);
}

PetscErrorCode PutsPipelinedBegin(MoveRequest *request)
{
  PetscCall(Start(request));
  for (PetscInt i = 0; i < request->move->sends.count; i++) PetscCall(PackAndPut(request, i, i + 1));
  return PETSC_SUCCESS;
}

/* Each rank puts to the ranks after it in turn, so the senders at the end of the list are the first to deliver. */
PetscErrorCode PutsEnd(MoveRequest *request)
{
  const Piece       *pieces = request->move->receives.pieces;
  const PutPlan     *plan   = request->move->data;
  const PetscScalar *target = (const PetscScalar *)request->window->target;

  PetscFunctionBegin;
  for (PetscInt end = plan->counts[1], first; end > 0; end = first) {
    first = end - 1 - plan->puts[1][end - 1].part;
    for (PetscInt i = first; i < end; i++) {
      PetscCall(WindowAwait(request->window, i, STREAM_MAIN));
      PetscCall(MoveUnpack(request, &pieces[i].packed, target + MoveScalars(request, pieces[i].start)));
    }
  }
  PetscCall(WindowReturn(&request->window));
  PetscFunctionReturn(PETSC_SUCCESS);
}
