#include "node/mailbox_layout.h"
#include "node/wait.h"

/* Readers that were destroyed before their handshake came. MPI will still write it into them. */
static MailboxReader *abandoned;
static bool           will_finalize;

static PetscErrorCode FreeAbandoned(bool waits)
{
  PetscFunctionBegin;
  for (MailboxReader **link = &abandoned, *reader; (reader = *link);) {
    int done = 1;

    if (waits) PetscCall(WaitAll(NULL, "a rank of its node to plan an exchange", 1, &reader->handshake_request));
    else PetscCallMPI(MPI_Test(&reader->handshake_request, &done, MPI_STATUS_IGNORE));
    if (!done) link = &reader->next_abandoned;
    else {
      *link = reader->next_abandoned;
      PetscCall(PetscFree(reader));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FinishAbandoned(void)
{
  will_finalize = false;
  return FreeAbandoned(true);
}

PetscErrorCode MailboxReaderCreate(Channel channel, PetscMPIInt writer, MailboxReader **result)
{
  const Topology *topology = channel.topology;

  PetscFunctionBegin;
  PetscCall(PetscNew(result));
  MailboxReader *reader = *result;
  *reader               = (MailboxReader){
                    .channel = channel, .writer = writer, .view = PoolView(topology->pool, topology->node_rank_of[writer])};
  PetscCall(MessageReceive(&reader->handshake, sizeof(Handshake), writer, channel.tag, channel.comm,
                           &reader->handshake_request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MailboxReaderDestroy(MailboxReader **reader)
{
  PetscFunctionBegin;
  ViewClose(&(*reader)->view);
  if ((*reader)->handshake_request == MPI_REQUEST_NULL) PetscCall(PetscFree(*reader));
  else {
    if (!will_finalize) PetscCall(PetscRegisterFinalize(FinishAbandoned));
    will_finalize             = true;
    (*reader)->next_abandoned = abandoned;
    abandoned                 = *reader;
    *reader                   = NULL;
    PetscCall(FreeAbandoned(false));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindRoom(MailboxRead *read, size_t bytes, char **room)
{
  if (!read->room) PetscCall(ReserveBytes(&read->messages.buffer, &read->messages.capacity, bytes));
  read->place = *room = read->room ? read->room : read->messages.buffer;
  return PETSC_SUCCESS;
}

static PetscErrorCode Receive(const MailboxReader *reader, size_t bytes, PetscMPIInt tag, MailboxRead *read)
{
  MPI_Request *request = NULL;
  char        *room;

  PetscFunctionBegin;
  PetscCall(FindRoom(read, bytes, &room));
  for (size_t start = 0, length; start < bytes; start += length) {
    length = PieceBytes(&reader->channel, bytes, start);
    PetscCall(MessageBufferAddRequest(&read->messages, &request));
    PetscCall(MessageReceive(room + start, length, reader->writer, tag, reader->channel.comm, request));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MailboxExpect(MailboxReader *reader, size_t item_bytes, char *room, MailboxRead *read)
{
  const Channel *channel = &reader->channel;
  const size_t   bytes   = (size_t)reader->count * item_bytes;
  MPI_Request   *request = NULL;

  read->room = room;
  reader->item_total += item_bytes;
  if (IsExpected(channel, bytes)) return Receive(reader, bytes, channel->long_tag, read);
  if (!NeedsCredit(channel, reader->count, item_bytes, reader->item_total)) return PETSC_SUCCESS;
  PetscCall(MessageBufferAddRequest(&read->messages, &request));
  return MessageSend(NULL, 0, reader->writer, channel->credit_tag, channel->comm, request);
}

/* Gives NULL if the writer found no room for it. */
static inline PetscErrorCode GetControl(MailboxReader *reader, Control **control)
{
  const int64_t offset = reader->handshake.control;

  if (!reader->control && offset != NO_OFFSET) reader->control = (Control *)ViewAddress(&reader->view, offset);
  *control = reader->control;
  return *control || offset == NO_OFFSET ? PETSC_SUCCESS : ViewBorrow(&reader->view, offset, control);
}

/* Copies the reader's span of a slot only where it cannot map it. */
static PetscErrorCode ReadSlot(MailboxReader *reader, int64_t slot_offset, size_t item_bytes, MailboxRead *read)
{
  const size_t start = (size_t)reader->handshake.start * item_bytes,
               bytes = (size_t)reader->handshake.count * item_bytes;
  const char *slot   = ViewAddress(&reader->view, slot_offset);
  char       *room;

  if (slot) read->place = slot + start;
  else {
    PetscCall(FindRoom(read, bytes, &room));
    PetscCall(ViewRead(&reader->view, slot_offset + (int64_t)start, bytes, room));
  }
  return PETSC_SUCCESS;
}

/* Finds the write in a slot or starts to receive it, if it has been published. */
static PetscErrorCode Locate(MailboxReader *reader, uint64_t number, size_t item_bytes, MailboxRead *read)
{
  const size_t bytes = (size_t)reader->handshake.count * item_bytes;
  Control     *control;

  PetscFunctionBegin;
  PetscCall(GetControl(reader, &control));
  if (control && atomic_load_explicit(&control->published, memory_order_acquire) < number)
    PetscFunctionReturn(PETSC_SUCCESS);
  reader->located = number;
  for (int slot = 0; control && slot < MAILBOX_SLOTS; slot++) {
    if (atomic_load_explicit(&control->numbers[slot], memory_order_relaxed) != number) continue;
    PetscCheck(control->item_bytes[slot] == item_bytes, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
               "Rank %d sent items of %zu bytes, not %zu. All ranks must begin an SF's operations in the same order",
               reader->writer, control->item_bytes[slot], item_bytes);
    read->slot = slot;
    PetscCall(ReadSlot(reader, control->offsets[slot], item_bytes, read));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  read->slot = NO_SLOT;
  if (!IsExpected(&reader->channel, bytes)) PetscCall(Receive(reader, bytes, reader->channel.tag, read));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MailboxPoll(MailboxReader *reader, uint64_t number, size_t item_bytes, MailboxRead *read)
{
  int done = 1;

  PetscFunctionBegin;
  if (reader->handshake_request != MPI_REQUEST_NULL)
    PetscCallMPI(MPI_Test(&reader->handshake_request, &done, MPI_STATUS_IGNORE));
  /* In order, because MPI matches the writes that travel as messages in order. */
  if (done && reader->located + 1 == number) PetscCall(Locate(reader, number, item_bytes, read));
  PetscCall(MessageBufferTest(&read->messages));
  if (reader->located >= number && !read->messages.request_count) read->data = read->place;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MailboxRelease(MailboxReader *reader, uint64_t number, MailboxRead *read)
{
  Control *control;

  read->data = NULL;
  PetscCall(GetControl(reader, &control));
  if (!control) return PETSC_SUCCESS;
  Acknowledgement *mine = &control->readers[reader->handshake.place];
  if (read->slot != NO_SLOT) atomic_store_explicit(&mine->numbers[read->slot], number, memory_order_release);
  /* Last, since the writer may reclaim the whole mailbox on seeing it. */
  atomic_store_explicit(&mine->finished, ++reader->finished, memory_order_release);
  return PETSC_SUCCESS;
}
