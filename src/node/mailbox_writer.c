#include "node/mailbox_layout.h"
#include "node/wait.h"

/* A writer that has run ahead waits this long for a slot. That throttles it, yet it cannot hang a reader that is
   waiting for it elsewhere. */
#define PATIENCE_SECONDS 1e-3
/* About as long as a slow reader takes. */
#define PATIENCE_SECONDS_PER_BYTE 1e-8

typedef struct {
  char    *data;
  size_t   capacity;
  uint64_t number;
  bool     reserved;
} Slot;

struct Mailbox {
  Channel       channel;
  PetscInt      item_count;
  PetscMPIInt   reader_count;
  Span         *readers;
  int64_t       control_offset;
  Control      *control;
  uint64_t      published, item_total; /* a count of writes, and the sum of their item_bytes */
  Slot          slots[MAILBOX_SLOTS];
  MessageBuffer handshakes;
  uint64_t      finished_at_giving_up;
  bool          gave_up, reported_shortage;
  Mailbox      *next_retired;
};

static Mailbox *retired;
static bool     will_finalize;

static size_t ControlBytes(const Mailbox *mailbox)
{
  return sizeof(Control) + (size_t)mailbox->reader_count * sizeof(Acknowledgement);
}

static PetscErrorCode DestroyMailbox(Mailbox *mailbox)
{
  Pool *pool = mailbox->channel.topology->pool;

  PetscFunctionBegin;
  PetscCall(WaitAll(mailbox->channel.topology, "its invitations to be received", mailbox->handshakes.request_count,
                    mailbox->handshakes.requests));
  PetscCall(MessageBufferFree(&mailbox->handshakes));
  for (int slot = 0; mailbox->control && slot < MAILBOX_SLOTS; slot++)
    if (mailbox->slots[slot].capacity) PoolFree(pool, mailbox->control->offsets[slot], mailbox->slots[slot].capacity);
  if (mailbox->control) PoolFree(pool, mailbox->control_offset, ControlBytes(mailbox));
  PetscCall(PetscFree(mailbox->readers));
  PetscCall(PetscFree(mailbox));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* How many writes the slowest reader is done with, as far as the writer can tell. */
static uint64_t CountFinished(const Mailbox *mailbox)
{
  uint64_t least = mailbox->published;

  for (PetscMPIInt i = 0; mailbox->control && i < mailbox->reader_count; i++) {
    const uint64_t finished = atomic_load_explicit(&mailbox->control->readers[i].finished, memory_order_acquire);

    if (finished < least) least = finished;
  }
  return least;
}

static bool ReadersHaveFinished(const Mailbox *mailbox)
{
  return CountFinished(mailbox) == mailbox->published;
}

static PetscErrorCode ReclaimRetired(void)
{
  PetscFunctionBegin;
  for (Mailbox **link = &retired, *mailbox; (mailbox = *link);) {
    PetscCall(MessageBufferTest(&mailbox->handshakes));
    if (mailbox->handshakes.request_count || !ReadersHaveFinished(mailbox)) link = &mailbox->next_retired;
    else {
      *link = mailbox->next_retired;
      PetscCall(DestroyMailbox(mailbox));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Send(const Mailbox *mailbox, const void *data, size_t bytes, PetscMPIInt rank, PetscMPIInt tag,
                           MessageBuffer *messages)
{
  MPI_Request *request = NULL;

  PetscCall(MessageBufferAddRequest(messages, &request));
  return MessageSend(data, bytes, rank, tag, mailbox->channel.comm, request);
}

static PetscErrorCode SendHandshakes(Mailbox *mailbox)
{
  MessageBuffer *messages = &mailbox->handshakes;

  PetscFunctionBegin;
  PetscCall(ReserveBytes(&messages->buffer, &messages->capacity, (size_t)mailbox->reader_count * sizeof(Handshake)));
  for (PetscMPIInt i = 0; i < mailbox->reader_count; i++) {
    Handshake *handshake = (Handshake *)messages->buffer + i;
    const Span reader    = mailbox->readers[i];

    *handshake = (Handshake){mailbox->control_offset, i, reader.start, reader.count};
    PetscCall(Send(mailbox, handshake, sizeof(*handshake), reader.rank, mailbox->channel.tag, messages));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MailboxCreate(Channel channel, PetscInt item_count, PetscInt reader_count, const Span readers[],
                             Mailbox **result)
{
  const Topology *topology = channel.topology;
  Mailbox        *mailbox;

  PetscFunctionBegin;
  PetscCall(ReclaimRetired());
  PetscCall(PetscNew(&mailbox));
  mailbox->channel      = channel;
  mailbox->item_count   = item_count;
  mailbox->reader_count = (PetscMPIInt)reader_count;
  PetscCall(PetscMalloc1(reader_count, &mailbox->readers));
  PetscCall(PetscArraycpy(mailbox->readers, readers, reader_count));

  mailbox->control_offset = PoolAllocate(topology->pool, ControlBytes(mailbox));
  if (mailbox->control_offset != NO_OFFSET) {
    mailbox->control = (Control *)PoolAddress(topology->pool, mailbox->control_offset);
    memset((void *)mailbox->control, 0, ControlBytes(mailbox));
    atomic_thread_fence(memory_order_release);
  }
  PetscCall(SendHandshakes(mailbox));
  *result = mailbox;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyRetired(void)
{
  PetscFunctionBegin;
  will_finalize = false;
  while (retired) {
    Mailbox *mailbox = retired;

    retired = mailbox->next_retired;
    /* Readers may still be at work, and then its shared memory stays taken. */
    if (!ReadersHaveFinished(mailbox)) mailbox->control = NULL;
    PetscCall(DestroyMailbox(mailbox));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The next chance to give large slots back may be far off, and their readers are usually just finishing. */
static PetscErrorCode AwaitLargeSlots(const Mailbox *mailbox)
{
  Wait   wait  = {.awaited = "the readers of its last exchange"};
  size_t bytes = 0;

  PetscFunctionBegin;
  for (int slot = 0; slot < MAILBOX_SLOTS; slot++)
    bytes = bytes > mailbox->slots[slot].capacity ? bytes : mailbox->slots[slot].capacity;
  while (bytes > POOL_SMALL_BYTES && !ReadersHaveFinished(mailbox) &&
         wait.seconds < PATIENCE_SECONDS_PER_BYTE * (double)bytes)
    PetscCall(WaitPause(&wait, mailbox->channel.topology, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MailboxRetire(Mailbox **mailbox)
{
  PetscFunctionBegin;
  if (!*mailbox) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(AwaitLargeSlots(*mailbox));
  if (!will_finalize) PetscCall(PetscRegisterFinalize(DestroyRetired));
  will_finalize            = true;
  (*mailbox)->next_retired = retired;
  retired                  = *mailbox;
  *mailbox                 = NULL;
  PetscCall(ReclaimRetired());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsFree(const Mailbox *mailbox, int slot)
{
  if (mailbox->slots[slot].reserved) return false;
  for (PetscMPIInt i = 0; i < mailbox->reader_count; i++)
    if (atomic_load_explicit(&mailbox->control->readers[i].numbers[slot], memory_order_acquire) !=
        mailbox->slots[slot].number)
      return false;
  return true;
}

/* Sets *may_free_up if a slot that is large enough is only busy. */
static int FindSlot(Mailbox *mailbox, size_t bytes, bool *may_free_up)
{
  Pool *pool = mailbox->channel.topology->pool;

  *may_free_up = false;
  for (int slot = 0; mailbox->control && slot < MAILBOX_SLOTS; slot++) {
    size_t *capacity = &mailbox->slots[slot].capacity;

    if (!IsFree(mailbox, slot)) {
      *may_free_up |= *capacity >= bytes;
      continue;
    }
    if (*capacity >= bytes) return slot;
    const int64_t offset = PoolAllocate(pool, bytes);
    if (offset == NO_OFFSET) continue;
    if (*capacity) PoolFree(pool, mailbox->control->offsets[slot], *capacity);
    mailbox->control->offsets[slot] = offset;
    mailbox->slots[slot].data       = PoolAddress(pool, offset);
    *capacity                       = bytes;
    return slot;
  }
  return NO_SLOT;
}

/* Readers that have not moved since the last wait ran out are probably busy elsewhere. */
static bool IsStalled(const Mailbox *mailbox)
{
  return mailbox->gave_up && CountFinished(mailbox) == mailbox->finished_at_giving_up;
}

static PetscErrorCode ReserveMessages(Mailbox *mailbox, size_t bytes, bool is_shortage, MailboxWrite *write)
{
  PetscFunctionBegin;
  if (is_shortage && !mailbox->reported_shortage)
    PetscCall(PetscInfo(NULL, "Shared memory is short, so postings of %zu bytes fall back to messages\n", bytes));
  mailbox->reported_shortage |= is_shortage;
  mailbox->gave_up               = true;
  mailbox->finished_at_giving_up = CountFinished(mailbox);
  if (!write->has_source) PetscCall(ReserveBytes(&write->messages.buffer, &write->messages.capacity, bytes));
  write->data = write->has_source ? NULL : write->messages.buffer;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MailboxReserve(Mailbox *mailbox, size_t item_bytes, bool patient, MailboxWrite *write)
{
  /* Even an empty write needs an address. */
  const size_t bytes = item_bytes ? (size_t)mailbox->item_count * item_bytes : 1;
  Wait         wait  = {.awaited = "the ranks of its node to read its earlier exchanges"};
  bool         may_free_up;

  PetscFunctionBegin;
  while ((write->slot = FindSlot(mailbox, bytes, &may_free_up)) == NO_SLOT) {
    if (!patient || !may_free_up || wait.seconds >= PATIENCE_SECONDS || IsStalled(mailbox)) {
      PetscCall(ReserveMessages(mailbox, bytes, !may_free_up, write));
      PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(WaitPause(&wait, mailbox->channel.topology, false));
  }
  mailbox->slots[write->slot].reserved = true;
  write->data                          = mailbox->slots[write->slot].data;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MailboxSendSpan(const Mailbox *mailbox, PetscInt reader, size_t item_bytes, const char *span,
                               MailboxWrite *write)
{
  const Channel    *channel = &mailbox->channel;
  const PetscMPIInt rank    = mailbox->readers[reader].rank;
  const PetscInt    count   = mailbox->readers[reader].count;
  const size_t      bytes   = (size_t)count * item_bytes;
  const bool        in_slot = write->slot != NO_SLOT;
  MPI_Request      *request = NULL;

  if (IsExpected(channel, bytes))
    return Send(mailbox, span, in_slot ? 0 : bytes, rank, channel->long_tag, &write->messages);
  for (size_t start = 0; !in_slot && start < bytes; start += PieceBytes(channel, bytes, start))
    PetscCall(Send(mailbox, span + start, PieceBytes(channel, bytes, start), rank, channel->tag, &write->messages));
  if (!NeedsCredit(channel, count, item_bytes, mailbox->item_total)) return PETSC_SUCCESS;
  PetscCall(MessageBufferAddRequest(&write->messages, &request));
  return MessageReceive(NULL, 0, rank, channel->credit_tag, channel->comm, request);
}

PetscErrorCode MailboxPublish(Mailbox *mailbox, size_t item_bytes, MailboxWrite *write)
{
  const uint64_t number   = ++mailbox->published;
  const int      slot     = write->slot;
  const bool     may_send = slot == NO_SLOT || (size_t)mailbox->item_count * item_bytes > EAGER_BYTES;

  PetscFunctionBegin;
  mailbox->item_total += item_bytes;
  if (slot != NO_SLOT) {
    mailbox->slots[slot].number   = number;
    mailbox->slots[slot].reserved = false;
    /* A needless store would take the line out of the readers' caches. */
    if (mailbox->control->item_bytes[slot] != item_bytes) mailbox->control->item_bytes[slot] = item_bytes;
    atomic_store_explicit(&mailbox->control->numbers[slot], number, memory_order_relaxed);
  }
  if (mailbox->control) atomic_store_explicit(&mailbox->control->published, number, memory_order_release);
  for (PetscMPIInt i = 0; may_send && write->data && i < mailbox->reader_count; i++)
    PetscCall(
        MailboxSendSpan(mailbox, i, item_bytes, write->data + (size_t)mailbox->readers[i].start * item_bytes, write));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MailboxTestSent(Mailbox *mailbox, MailboxWrite *write, bool *sent)
{
  PetscCall(MessageBufferTest(&mailbox->handshakes));
  PetscCall(MessageBufferTest(&write->messages));
  *sent = !mailbox->handshakes.request_count && !write->messages.request_count;
  return PETSC_SUCCESS;
}
