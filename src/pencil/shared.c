/*
  The pieces that stay inside a node. A sender tells each reader where its piece lies, and the reader copies it
  straight to its target and sends a receipt. The notes and receipts go through the engine, which orders the memory.
  A source outside the heap is packed into it first, and if the heap is short it goes as a message.
*/
#include "base/log.h"
#include "node/wait.h"
#include "pencil/transit.h"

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
  for (PetscInt field = 0; field < transit->field_count; field++)
    PetscCall(TransitCopy(transit, field, piece->packed.box, notes[field].packed ? &piece->packed : &piece->source,
                          HeapAddress(move->heap, move->topology->node_rank_of[piece->rank], notes[field].offset)));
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
