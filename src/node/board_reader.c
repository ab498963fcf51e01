#include "node/board_layout.h"
#include "node/message.h"
#include "node/wait.h"

PetscErrorCode BoardReaderCreate(Channel channel, PetscMPIInt writer, BoardReader *reader)
{
  const Topology *topology = channel.topology;

  PetscFunctionBegin;
  *reader = (BoardReader){
      .channel = channel, .writer = writer, .view = PoolView(topology->pool, topology->node_rank_of[writer])};
  PetscCallMPI(MPI_Irecv(&reader->invitation, sizeof(Invitation), MPI_BYTE, writer, channel.tag, channel.comm,
                         &reader->invited));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BoardReaderDestroy(BoardReader *reader)
{
  PetscFunctionBegin;
  PetscCall(WaitAll(reader->channel.topology, "a rank of its node to plan an exchange", 1, &reader->invited));
  ViewClose(&reader->view);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives NULL if the writer found no room for it. */
static inline PetscErrorCode GetControl(BoardReader *reader, Control **control)
{
  const int64_t offset = reader->invitation.control;

  if (!reader->control && offset != NO_OFFSET) reader->control = (Control *)ViewAddress(&reader->view, offset);
  *control = reader->control;
  return *control || offset == NO_OFFSET ? PETSC_SUCCESS : ViewBorrow(&reader->view, offset, control);
}

/* Copies the reader's span of a slot only where it cannot map it. */
static PetscErrorCode ReadSlot(BoardReader *reader, int64_t slot_offset, Item item, Reading *reading)
{
  const size_t start = (size_t)reader->invitation.start * item.bytes,
               bytes = (size_t)reader->invitation.count * item.bytes;
  const char *slot   = ViewAddress(&reader->view, slot_offset);

  if (!slot) {
    PetscCall(ReserveBytes(&reading->buffer, &reading->capacity, bytes + 1));
    PetscCall(ViewRead(&reader->view, slot_offset + (int64_t)start, bytes, reading->buffer));
  }
  reading->data = slot ? slot + start : reading->buffer;
  return PETSC_SUCCESS;
}

/* Finds the posting in a slot or starts to receive it, if it has been published. */
static PetscErrorCode Locate(BoardReader *reader, uint64_t number, Item item, Reading *reading)
{
  const Invitation *invitation = &reader->invitation;
  Control          *control;

  PetscFunctionBegin;
  PetscCall(GetControl(reader, &control));
  if (control && atomic_load_explicit(&control->published, memory_order_acquire) < number)
    PetscFunctionReturn(PETSC_SUCCESS);
  reader->located = number;
  for (int slot = 0; control && slot < BOARD_SLOTS; slot++) {
    if (atomic_load_explicit(&control->numbers[slot], memory_order_relaxed) != number) continue;
    reading->slot = slot;
    PetscCall(ReadSlot(reader, control->offsets[slot], item, reading));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(ReserveBytes(&reading->buffer, &reading->capacity, (size_t)invitation->count * item.bytes));
  PetscCall(MessageReceive(reading->buffer, (size_t)invitation->count * item.bytes, reader->writer, reader->channel.tag,
                           reader->channel.comm, &reading->request));
  reading->slot      = NO_SLOT;
  reading->receiving = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BoardPoll(BoardReader *reader, uint64_t number, Item item, Reading *reading)
{
  int done = 1;

  PetscFunctionBegin;
  if (reader->invited != MPI_REQUEST_NULL) PetscCallMPI(MPI_Test(&reader->invited, &done, MPI_STATUS_IGNORE));
  /* In order, because MPI matches the postings that travel as messages in order. */
  if (done && reader->located + 1 == number) PetscCall(Locate(reader, number, item, reading));
  if (!reading->receiving) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Test(&reading->request, &done, MPI_STATUS_IGNORE));
  reading->receiving = !done;
  if (done) reading->data = reading->buffer;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BoardRelease(BoardReader *reader, uint64_t number, Reading *reading)
{
  Control *control;

  reading->data = NULL;
  PetscCall(GetControl(reader, &control));
  if (!control) return PETSC_SUCCESS;
  Acknowledgement *mine = &control->readers[reader->invitation.place];
  if (reading->slot != NO_SLOT) atomic_store_explicit(&mine->numbers[reading->slot], number, memory_order_release);
  /* Last, since the writer may reclaim the whole board on seeing it. */
  atomic_store_explicit(&mine->finished, ++reader->finished, memory_order_release);
  return PETSC_SUCCESS;
}
