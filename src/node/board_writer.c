#include "node/board_layout.h"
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

struct Board {
  Channel     channel;
  PetscInt    item_count;
  PetscMPIInt reader_count;
  Span       *readers;
  int64_t     control_offset;
  Control    *control;
  uint64_t    published, item_total; /* a count of postings, and the sum of their item_bytes */
  Slot        slots[BOARD_SLOTS];
  Parcel      invitations;
  uint64_t    finished_at_giving_up;
  bool        gave_up, reported_shortage;
  Board      *next_retired;
};

static Board *retired;
static bool   will_finalize;

static size_t ControlBytes(const Board *board)
{
  return sizeof(Control) + (size_t)board->reader_count * sizeof(Acknowledgement);
}

static PetscErrorCode DestroyBoard(Board *board)
{
  Pool *pool = board->channel.topology->pool;

  PetscFunctionBegin;
  PetscCall(WaitAll(board->channel.topology, "its invitations to be received", board->invitations.request_count,
                    board->invitations.requests));
  PetscCall(ParcelFree(&board->invitations));
  for (int slot = 0; board->control && slot < BOARD_SLOTS; slot++)
    if (board->slots[slot].capacity) PoolFree(pool, board->control->offsets[slot], board->slots[slot].capacity);
  if (board->control) PoolFree(pool, board->control_offset, ControlBytes(board));
  PetscCall(PetscFree(board->readers));
  PetscCall(PetscFree(board));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* How many postings the slowest reader is done with, as far as the writer can tell. */
static uint64_t CountFinished(const Board *board)
{
  uint64_t least = board->published;

  for (PetscMPIInt i = 0; board->control && i < board->reader_count; i++) {
    const uint64_t finished = atomic_load_explicit(&board->control->readers[i].finished, memory_order_acquire);

    if (finished < least) least = finished;
  }
  return least;
}

static bool ReadersHaveFinished(const Board *board)
{
  return CountFinished(board) == board->published;
}

static PetscErrorCode ReclaimRetired(void)
{
  PetscFunctionBegin;
  for (Board **link = &retired, *board; (board = *link);) {
    PetscCall(ParcelTest(&board->invitations));
    if (board->invitations.request_count || !ReadersHaveFinished(board)) link = &board->next_retired;
    else {
      *link = board->next_retired;
      PetscCall(DestroyBoard(board));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Send(const Board *board, const void *data, size_t bytes, PetscMPIInt rank, PetscMPIInt tag,
                           Parcel *parcel)
{
  MPI_Request *request = NULL;

  PetscCall(ParcelAddRequest(parcel, &request));
  return MessageSend(data, bytes, rank, tag, board->channel.comm, request);
}

static PetscErrorCode Invite(Board *board)
{
  Parcel *parcel = &board->invitations;

  PetscFunctionBegin;
  PetscCall(ReserveBytes(&parcel->buffer, &parcel->capacity, (size_t)board->reader_count * sizeof(Invitation)));
  for (PetscMPIInt i = 0; i < board->reader_count; i++) {
    Invitation *invitation = (Invitation *)parcel->buffer + i;
    const Span  reader     = board->readers[i];

    *invitation = (Invitation){board->control_offset, i, reader.start, reader.count};
    PetscCall(Send(board, invitation, sizeof(*invitation), reader.rank, board->channel.tag, parcel));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BoardCreate(Channel channel, PetscInt item_count, PetscInt reader_count, const Span readers[],
                           Board **result)
{
  const Topology *topology = channel.topology;
  Board          *board;

  PetscFunctionBegin;
  PetscCall(ReclaimRetired());
  PetscCall(PetscNew(&board));
  board->channel      = channel;
  board->item_count   = item_count;
  board->reader_count = (PetscMPIInt)reader_count;
  PetscCall(PetscMalloc1(reader_count, &board->readers));
  PetscCall(PetscArraycpy(board->readers, readers, reader_count));

  board->control_offset = PoolAllocate(topology->pool, ControlBytes(board));
  if (board->control_offset != NO_OFFSET) {
    board->control = (Control *)PoolAddress(topology->pool, board->control_offset);
    memset((void *)board->control, 0, ControlBytes(board));
    atomic_thread_fence(memory_order_release);
  }
  PetscCall(Invite(board));
  *result = board;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyRetired(void)
{
  PetscFunctionBegin;
  will_finalize = false;
  while (retired) {
    Board *board = retired;

    retired = board->next_retired;
    /* Readers may still be at work, and then its shared memory stays taken. */
    if (!ReadersHaveFinished(board)) board->control = NULL;
    PetscCall(DestroyBoard(board));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The next chance to give large slots back may be far off, and their readers are usually just finishing. */
static PetscErrorCode AwaitLargeSlots(const Board *board)
{
  Wait   wait  = {.awaited = "the readers of its last exchange"};
  size_t bytes = 0;

  PetscFunctionBegin;
  for (int slot = 0; slot < BOARD_SLOTS; slot++)
    bytes = bytes > board->slots[slot].capacity ? bytes : board->slots[slot].capacity;
  while (bytes > POOL_SMALL_BYTES && !ReadersHaveFinished(board) &&
         wait.seconds < PATIENCE_SECONDS_PER_BYTE * (double)bytes)
    PetscCall(WaitPause(&wait, board->channel.topology, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BoardRetire(Board **board)
{
  PetscFunctionBegin;
  if (!*board) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(AwaitLargeSlots(*board));
  if (!will_finalize) PetscCall(PetscRegisterFinalize(DestroyRetired));
  will_finalize          = true;
  (*board)->next_retired = retired;
  retired                = *board;
  *board                 = NULL;
  PetscCall(ReclaimRetired());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsFree(const Board *board, int slot)
{
  if (board->slots[slot].reserved) return false;
  for (PetscMPIInt i = 0; i < board->reader_count; i++)
    if (atomic_load_explicit(&board->control->readers[i].numbers[slot], memory_order_acquire) !=
        board->slots[slot].number)
      return false;
  return true;
}

/* Sets *may_free_up if a slot that is large enough is only busy. */
static int FindSlot(Board *board, size_t bytes, bool *may_free_up)
{
  Pool *pool = board->channel.topology->pool;

  *may_free_up = false;
  for (int slot = 0; board->control && slot < BOARD_SLOTS; slot++) {
    size_t *capacity = &board->slots[slot].capacity;

    if (!IsFree(board, slot)) {
      *may_free_up |= *capacity >= bytes;
      continue;
    }
    if (*capacity >= bytes) return slot;
    const int64_t offset = PoolAllocate(pool, bytes);
    if (offset == NO_OFFSET) continue;
    if (*capacity) PoolFree(pool, board->control->offsets[slot], *capacity);
    board->control->offsets[slot] = offset;
    board->slots[slot].data       = PoolAddress(pool, offset);
    *capacity                     = bytes;
    return slot;
  }
  return NO_SLOT;
}

/* Readers that have not moved since the last wait ran out are probably busy elsewhere. */
static bool IsStalled(const Board *board)
{
  return board->gave_up && CountFinished(board) == board->finished_at_giving_up;
}

static PetscErrorCode ReserveParcel(Board *board, size_t bytes, bool is_shortage, Posting *posting)
{
  PetscFunctionBegin;
  if (is_shortage && !board->reported_shortage)
    PetscCall(PetscInfo(NULL, "Shared memory is short, so postings of %zu bytes fall back to messages\n", bytes));
  board->reported_shortage |= is_shortage;
  board->gave_up               = true;
  board->finished_at_giving_up = CountFinished(board);
  if (!posting->has_source) PetscCall(ReserveBytes(&posting->parcel.buffer, &posting->parcel.capacity, bytes));
  posting->data = posting->has_source ? NULL : posting->parcel.buffer;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BoardReserve(Board *board, size_t item_bytes, bool patient, Posting *posting)
{
  /* Even an empty posting needs an address. */
  const size_t bytes = item_bytes ? (size_t)board->item_count * item_bytes : 1;
  Wait         wait  = {.awaited = "the ranks of its node to read its earlier exchanges"};
  bool         may_free_up;

  PetscFunctionBegin;
  while ((posting->slot = FindSlot(board, bytes, &may_free_up)) == NO_SLOT) {
    if (!patient || !may_free_up || wait.seconds >= PATIENCE_SECONDS || IsStalled(board)) {
      PetscCall(ReserveParcel(board, bytes, !may_free_up, posting));
      PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(WaitPause(&wait, board->channel.topology, false));
  }
  board->slots[posting->slot].reserved = true;
  posting->data                        = board->slots[posting->slot].data;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BoardSendSpan(const Board *board, PetscInt reader, size_t item_bytes, const char *span, Posting *posting)
{
  const Channel    *channel = &board->channel;
  const PetscMPIInt rank    = board->readers[reader].rank;
  const PetscInt    count   = board->readers[reader].count;
  const size_t      bytes   = (size_t)count * item_bytes;
  const bool        in_slot = posting->slot != NO_SLOT;
  MPI_Request      *request = NULL;

  if (IsExpected(channel, bytes))
    return Send(board, span, in_slot ? 0 : bytes, rank, channel->long_tag, &posting->parcel);
  for (size_t start = 0; !in_slot && start < bytes; start += PieceBytes(channel, bytes, start))
    PetscCall(Send(board, span + start, PieceBytes(channel, bytes, start), rank, channel->tag, &posting->parcel));
  if (!NeedsCredit(channel, count, item_bytes, board->item_total)) return PETSC_SUCCESS;
  PetscCall(ParcelAddRequest(&posting->parcel, &request));
  return MessageReceive(NULL, 0, rank, channel->credit_tag, channel->comm, request);
}

PetscErrorCode BoardPublish(Board *board, size_t item_bytes, Posting *posting)
{
  const uint64_t number   = ++board->published;
  const int      slot     = posting->slot;
  const bool     may_send = slot == NO_SLOT || (size_t)board->item_count * item_bytes > EAGER_BYTES;

  PetscFunctionBegin;
  board->item_total += item_bytes;
  if (slot != NO_SLOT) {
    board->slots[slot].number   = number;
    board->slots[slot].reserved = false;
    /* A needless store would take the line out of the readers' caches. */
    if (board->control->item_bytes[slot] != item_bytes) board->control->item_bytes[slot] = item_bytes;
    atomic_store_explicit(&board->control->numbers[slot], number, memory_order_relaxed);
  }
  if (board->control) atomic_store_explicit(&board->control->published, number, memory_order_release);
  for (PetscMPIInt i = 0; may_send && posting->data && i < board->reader_count; i++)
    PetscCall(
        BoardSendSpan(board, i, item_bytes, posting->data + (size_t)board->readers[i].start * item_bytes, posting));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BoardTestSent(Board *board, Posting *posting, bool *sent)
{
  PetscCall(ParcelTest(&board->invitations));
  PetscCall(ParcelTest(&posting->parcel));
  *sent = !board->invitations.request_count && !posting->parcel.request_count;
  return PETSC_SUCCESS;
}
