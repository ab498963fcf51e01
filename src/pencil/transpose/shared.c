/*
  The pieces that stay inside a node. A sender tells each reader where its piece lies, and the reader copies it
  straight to its target and sends a receipt. The notes and receipts go through the engine, which orders the memory.
  A source outside the heap is packed into it first, and if the heap is short it goes as a message.
*/
#include "base/log.h"
#include "node/wait.h"
#include "pencil/transpose/move_request.h"

bool SharedReadsInPlace(const Transit *transit)
{
  for (PetscInt field = 0; field < transit->field_count; field++)
    if (HeapOffset(transit->move->heap, transit->from[field]) == NO_OFFSET) return false;
  return !transit->overlaps;
}

static PetscErrorCode Offer(Transit *transit, PetscInt i, bool in_place, Note notes[])
{
  const Move  *move  = transit->move;
  const Piece *piece = &move->sends.pieces[i];

  PetscFunctionBegin;
  for (PetscInt field = 0; in_place && field < transit->field_count; field++)
    notes[field] = (Note){HeapOffset(move->heap, transit->from[field]), false};
  if (in_place) PetscFunctionReturn(PETSC_SUCCESS);

  PetscScalar *packed = PieceIn(transit, &transit->sent, piece->start);
  PetscCall(TransitPack(transit, &piece->packed, packed));
  for (PetscInt field = 0; field < transit->field_count; field++)
    notes[field] = (Note){HeapOffset(move->heap, packed + field * piece->packed.points * move->dof), true};
  if (notes[0].offset == NO_OFFSET)
    PetscCallMPI(MPI_Isend(packed, (PetscMPIInt)piece->packed.points, transit->unit.type, piece->rank, transit->tag,
                           move->comm, &transit->sends[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SharedBegin(Transit *transit)
{
  const Pieces *sends    = &transit->move->sends;
  const bool    in_place = SharedReadsInPlace(transit);
  Operation     copy;

  PetscFunctionBegin;
  for (PetscInt i = sends->message_count; i < sends->count; i++)
    PetscCall(
        Offer(transit, i, in_place, transit->sent_notes + (size_t)(i - sends->message_count) * transit->field_count));
  PetscCall(UnitResize(&transit->note_unit, transit->field_count * (int64_t)sizeof(Note), MPI_BYTE));
  PetscCall(OperationDescribe(transit->note_unit.type, MPI_REPLACE, &copy));
  PetscCall(PlanBegin(transit->move->notes.plan, &copy, transit->sent_notes, transit->received_notes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a source that this rank cannot map. It comes a plane at a time, since addresses are short. */
static PetscErrorCode CopyPlanes(Transit *transit, PetscInt field, Box region, const Layout *layout, const View *view,
                                 int64_t offset)
{
  const PetscInt axis = layout->order[2], end = region.start[axis] + region.count[axis];
  const size_t   count = (size_t)(layout->stride[axis] * transit->move->dof), bytes = count * sizeof(PetscScalar);
  Layout         plane = *layout;

  PetscFunctionBegin;
  PetscCall(StoreReserve(&transit->late, NULL, count));
  plane.points       = layout->stride[axis];
  plane.extent[axis] = plane.box.count[axis] = region.count[axis] = 1;
  for (; region.start[axis] < end; region.start[axis]++) {
    plane.box.start[axis] = region.start[axis];
    PetscCall(ViewRead(view, offset + (region.start[axis] - layout->box.start[axis]) * (int64_t)bytes, bytes,
                       transit->late.values));
    PetscCall(TransitCopy(transit, field, region, &plane, transit->late.values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Fetch(Transit *transit, const Piece *piece, const Note notes[])
{
  const Move *move = transit->move;
  MPI_Request request;

  PetscFunctionBegin;
  if (notes[0].offset == NO_OFFSET) {
    PetscCall(StoreReserve(&transit->late, NULL, (size_t)(piece->packed.points * transit->field_count * move->dof)));
    PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
    PetscCallMPI(MPI_Irecv(transit->late.values, (PetscMPIInt)piece->packed.points, transit->unit.type, piece->rank,
                           transit->tag, move->comm, &request));
    PetscCall(WaitAll(move->topology, "the messages of a transpose", 1, &request));
    PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
    PetscCall(TransitUnpack(transit, &piece->packed, transit->late.values));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  for (PetscInt field = 0; field < transit->field_count; field++) {
    const Layout *layout = notes[field].packed ? &piece->packed : &piece->source;
    View         *view   = MoveView(move, piece->rank);
    const void   *source = ViewAddress(view, notes[field].offset);

    if (source) PetscCall(TransitCopy(transit, field, piece->packed.box, layout, source));
    else PetscCall(CopyPlanes(transit, field, piece->packed.box, layout, view, notes[field].offset));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SharedEnd(Transit *transit)
{
  const Move    *move  = transit->move;
  const PetscInt first = move->receives.message_count, count = move->receives.count - first;
  bool           found;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(PlanEnd(move->notes.plan, transit->note_unit.type, transit->sent_notes, transit->received_notes, &found));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  /* Each rank starts with another peer, to spread the reads over the node's memory. */
  for (PetscInt step = 0; step < count; step++) {
    const PetscInt i = (move->topology->node_rank + step) % count;

    PetscCall(
        Fetch(transit, &move->receives.pieces[first + i], transit->received_notes + (size_t)i * transit->field_count));
  }
  /* A receipt is any one byte. */
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscCall(PlanCopy(move->receipts.plan, MPI_BYTE, transit->received_notes, transit->sent_notes));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_wait, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}
