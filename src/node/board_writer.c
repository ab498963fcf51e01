#include "node/board_layout.h"
#include "node/message.h"
#include "node/wait.h"

/* A writer that has run ahead waits this long for a slot, and longer the more it has queued. That throttles it as
   MPI's rendezvous would, yet it cannot hang a reader that is waiting for it elsewhere. */
#define PATIENCE_SECONDS          1e-3
#define PATIENCE_SECONDS_PER_BYTE 1e-8

/* Private memory that is being sent to the readers, or is free for that. */
typedef struct Parcel {
  char          *data;
  size_t         capacity;
  bool           reserved;
  MPI_Request   *requests;
  struct Parcel *next;
} Parcel;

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
  uint64_t    published;
  Slot        slots[BOARD_SLOTS];
  Parcel     *parcels;
  bool        reported_shortage;
  Board      *next_retired;
};

static Board *retired;
static bool   will_finalize;

static size_t ControlBytes(const Board *board)
{
  return sizeof(Control) + (size_t)board->reader_count * sizeof(Acknowledgement);
}

/* Counts the bytes that are still being sent, and finds a parcel that is free, if there is one. */
static PetscErrorCode TestParcels(Board *board, size_t *queued_bytes, Parcel **free_parcel)
{
  PetscFunctionBegin;
  *queued_bytes = 0;
  *free_parcel  = NULL;
  for (Parcel *parcel = board->parcels; parcel; parcel = parcel->next) {
    int sent;

    PetscCallMPI(MPI_Testall(board->reader_count, parcel->requests, &sent, MPI_STATUSES_IGNORE));
    if (!sent) *queued_bytes += parcel->capacity;
    else if (!parcel->reserved) *free_parcel = parcel;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReserveParcel(Board *board, Parcel *free_parcel, size_t bytes, Parcel **result)
{
  Parcel *parcel = free_parcel;

  PetscFunctionBegin;
  if (!parcel) {
    PetscCall(PetscNew(&parcel));
    PetscCall(PetscMalloc1(board->reader_count, &parcel->requests));
    for (PetscMPIInt i = 0; i < board->reader_count; i++) parcel->requests[i] = MPI_REQUEST_NULL;
    parcel->next   = board->parcels;
    board->parcels = parcel;
  }
  PetscCall(ReserveBytes(&parcel->data, &parcel->capacity, bytes));
  parcel->reserved = true;
  *result          = parcel;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyBoard(Board *board)
{
  Pool *pool = board->channel.topology->pool;

  PetscFunctionBegin;
  while (board->parcels) {
    Parcel *parcel = board->parcels;

    board->parcels = parcel->next;
    PetscCall(WaitAll(board->channel.topology, "its messages to be received", board->reader_count, parcel->requests));
    PetscCall(PetscFree(parcel->data));
    PetscCall(PetscFree(parcel->requests));
    PetscCall(PetscFree(parcel));
  }
  for (int slot = 0; board->control && slot < BOARD_SLOTS; slot++)
    if (board->slots[slot].capacity) PoolFree(pool, board->control->offsets[slot], board->slots[slot].capacity);
  if (board->control) PoolFree(pool, board->control_offset, ControlBytes(board));
  PetscCall(PetscFree(board->readers));
  PetscCall(PetscFree(board));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool ReadersHaveFinished(const Board *board)
{
  for (PetscMPIInt i = 0; board->control && i < board->reader_count; i++)
    if (atomic_load_explicit(&board->control->readers[i].finished, memory_order_acquire) != board->published)
      return false;
  return true;
}

static PetscErrorCode ReclaimRetired(void)
{
  PetscFunctionBegin;
  for (Board **link = &retired, *board; (board = *link);) {
    size_t  queued_bytes;
    Parcel *unused;

    PetscCall(TestParcels(board, &queued_bytes, &unused));
    if (queued_bytes || !ReadersHaveFinished(board)) link = &board->next_retired;
    else {
      *link = board->next_retired;
      PetscCall(DestroyBoard(board));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Invite(Board *board)
{
  Parcel *parcel;

  PetscFunctionBegin;
  PetscCall(ReserveParcel(board, NULL, (size_t)board->reader_count * sizeof(Invitation), &parcel));
  for (PetscMPIInt i = 0; i < board->reader_count; i++) {
    Invitation *invitation = (Invitation *)parcel->data + i;
    const Span  reader     = board->readers[i];

    *invitation = (Invitation){board->control_offset, i, reader.start, reader.count};
    PetscCallMPI(MPI_Isend(invitation, sizeof(*invitation), MPI_BYTE, reader.rank, board->channel.tag,
                           board->channel.comm, &parcel->requests[i]));
  }
  parcel->reserved = false;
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

PetscErrorCode BoardReserve(Board *board, Item item, bool patient, Posting *posting)
{
  const size_t bytes = (size_t)board->item_count * item.bytes;
  Wait         wait  = {0};
  Parcel      *free_parcel;
  size_t       queued_bytes;
  bool         may_free_up;

  PetscFunctionBegin;
  while ((posting->slot = FindSlot(board, bytes, &may_free_up)) == NO_SLOT) {
    PetscCall(TestParcels(board, &queued_bytes, &free_parcel));
    const bool worth_waiting = patient && (may_free_up || queued_bytes >= BOARD_SLOTS * bytes);
    if (!worth_waiting || wait.seconds > PATIENCE_SECONDS + PATIENCE_SECONDS_PER_BYTE * (double)queued_bytes) {
      if (!may_free_up && !board->reported_shortage)
        PetscCall(PetscInfo(NULL, "Shared memory is short, so postings of %zu bytes fall back to messages\n", bytes));
      board->reported_shortage |= !may_free_up;
      PetscCall(ReserveParcel(board, free_parcel, bytes, &posting->parcel));
      posting->data = posting->parcel->data;
      PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(WaitPause(&wait, board->channel.topology, false));
  }
  board->slots[posting->slot].reserved = true;
  posting->data                        = board->slots[posting->slot].data;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BoardPublish(Board *board, Item item, const Posting *posting)
{
  const uint64_t number = ++board->published;

  PetscFunctionBegin;
  if (posting->slot != NO_SLOT) {
    board->slots[posting->slot].number   = number;
    board->slots[posting->slot].reserved = false;
    atomic_store_explicit(&board->control->numbers[posting->slot], number, memory_order_relaxed);
  } else {
    for (PetscMPIInt i = 0; i < board->reader_count; i++) {
      const Span reader = board->readers[i];

      PetscCall(MessageSend(posting->data + (size_t)reader.start * item.bytes, (size_t)reader.count * item.bytes,
                            reader.rank, board->channel.tag, board->channel.comm, &posting->parcel->requests[i]));
    }
    posting->parcel->reserved = false;
  }
  if (board->control) atomic_store_explicit(&board->control->published, number, memory_order_release);
  PetscFunctionReturn(PETSC_SUCCESS);
}
