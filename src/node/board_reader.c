#include "node/board_layout.h"
#include "node/wait.h"

PetscErrorCode BoardReaderCreate(Channel channel, PetscMPIInt writer, BoardReader *reader)
{
  const Topology *topology = channel.topology;

  PetscFunctionBegin;
  *reader = (BoardReader){
      .channel = channel, .writer = writer, .segment = PoolSegment(topology->pool, topology->node_rank_of[writer])};
  PetscCallMPI(MPI_Irecv(&reader->invitation, sizeof(Invitation), MPI_BYTE, writer, channel.tag, channel.comm,
                         &reader->invited));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BoardReaderAccept(BoardReader *reader)
{
  PetscFunctionBegin;
  PetscCall(WaitAll(reader->channel.topology, "a rank of its node to plan an exchange", 1, &reader->invited));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* NULL if the writer found no room for it. */
static Control *GetControl(const BoardReader *reader)
{
  return reader->invitation.control == NO_OFFSET ? NULL : (Control *)(reader->segment + reader->invitation.control);
}

/* Finds the posting in a slot or starts to receive it, if it has been published. */
static PetscErrorCode Locate(BoardReader *reader, uint64_t number, Item item, Reading *reading)
{
  const Invitation *invitation = &reader->invitation;
  Control          *control    = GetControl(reader);

  PetscFunctionBegin;
  if (control && atomic_load_explicit(&control->published, memory_order_acquire) < number)
    PetscFunctionReturn(PETSC_SUCCESS);
  reader->located = number;
  for (int slot = 0; control && slot < BOARD_SLOTS; slot++) {
    if (atomic_load_explicit(&control->numbers[slot], memory_order_relaxed) != number) continue;
    reading->slot = slot;
    reading->data = reader->segment + control->offsets[slot] + (size_t)invitation->start * item.bytes;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(ReserveBytes(&reading->buffer, &reading->capacity, (size_t)invitation->count * item.bytes));
  PetscCallMPI(MPI_Irecv(reading->buffer, (PetscMPIInt)invitation->count, item.type, reader->writer,
                         reader->channel.tag, reader->channel.comm, &reading->request));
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

void BoardRelease(BoardReader *reader, uint64_t number, Reading *reading)
{
  Control *control = GetControl(reader);

  reading->data = NULL;
  if (!control) return;
  Acknowledgement *mine = &control->readers[reader->invitation.place];
  if (reading->slot != NO_SLOT) atomic_store_explicit(&mine->numbers[reading->slot], number, memory_order_release);
  /* Last, since the writer may reclaim the whole board on seeing it. */
  atomic_store_explicit(&mine->finished, ++reader->finished, memory_order_release);
}
