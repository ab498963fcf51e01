/*
  The stand-in for NVSHMEM, over MPI. It faults unless:
  - all ranks allocate, release and close together, with the same arguments;
  - the arrays and the signal of a put lie in the symmetric heap;
  - a put's target was last used before a signal that its sender has awaited from the receiver;
  - every put has been awaited, and the streams are idle, when a block is released.
  A put lands only when its own signal is awaited, so none can rely on the order of two. Puts and signals leave at once,
  as a device goes on without its host. Here that holds the host until the stream's earlier waits have ended.
*/
#include <petscsys.h>
#include <sched.h>

#include "device/checking/checking.h"

enum {
  MAX_BLOCKS = 64
};

typedef enum {
  CALL_ALLOCATE,
  CALL_RELEASE,
  CALL_CLOSE
} Collective;

/* A symmetric address, as all ranks understand it. */
typedef struct {
  size_t block, offset;
} Place;

/* Travels before the data. A signal alone has no bytes. */
typedef struct {
  Place    word, target;
  uint64_t value;
  size_t   bytes;
  uint32_t epoch, seen_epoch; /* the sender's, and the latest of the receiver's that it has heard of */
  int      sender;
} Header;

typedef struct Message {
  struct Message *next;
  MPI_Request     request;
  Header          header;
  char            data[];
} Message;

_Static_assert(offsetof(Message, data) == offsetof(Message, header) + sizeof(Header), "They travel as one");

typedef struct {
  uint64_t *word, least;
} Awaited;

static const Device *table;
static struct {
  MPI_Comm comm;
  int      rank, size;
  struct {
    char   *start;
    size_t  bytes;
    int64_t balance; /* puts and signals sent, less those landed */
  } blocks[MAX_BLOCKS];
  Message  *sent, *arrived;
  uint32_t *seen_epochs;
} heap;

static bool IsSetTo(const char state[])
{
  const char *given = getenv("CHECKING_NVSHMEM");

  return given && !strcmp(given, state);
}

static Failure MakeId(char id[LINK_ID_BYTES])
{
  memset(id, 0, LINK_ID_BYTES);
  return NULL;
}

static Failure Open(const char id[LINK_ID_BYTES], int rank, int size)
{
  if (heap.size) Fault("NVSHMEM was started twice");
  if (IsSetTo("broken")) return "no network was found";
  MPI_Comm_rank(PETSC_COMM_WORLD, &heap.rank);
  MPI_Comm_size(PETSC_COMM_WORLD, &heap.size);
  if (rank != heap.rank || size != heap.size) Fault("NVSHMEM was started on other ranks than the world's");
  MPI_Comm_dup(PETSC_COMM_WORLD, &heap.comm);
  heap.seen_epochs = calloc((size_t)size, sizeof(uint32_t));
  return heap.seen_epochs ? NULL : "out of memory";
}

static void Meet(Collective call, size_t argument)
{
  int64_t most[] = {call, -(int64_t)call, (int64_t)argument, -(int64_t)argument};

  if (call != CALL_ALLOCATE && !(IsIdle(STREAM_MAIN) && IsIdle(STREAM_HALO)))
    Fault("symmetric memory is released while a stream has work to do");
  MPI_Allreduce(MPI_IN_PLACE, most, 4, MPI_INT64_T, MPI_MAX, heap.comm);
  if (most[0] != -most[1]) Fault("the ranks are in different collective calls of NVSHMEM");
  if (most[2] != -most[3])
    Fault("the ranks %s", call == CALL_ALLOCATE ? "allocate different sizes" : "release different blocks");
}

static Place Locate(const void *address, size_t bytes)
{
  for (size_t block = 0; block < MAX_BLOCKS; block++) {
    const size_t offset = (uintptr_t)address - (uintptr_t)heap.blocks[block].start;

    if (offset < heap.blocks[block].bytes && bytes <= heap.blocks[block].bytes - offset) return (Place){block, offset};
  }
  Fault("%zu bytes at %p are not in the symmetric heap", bytes, address);
}

static void *Allocate(size_t bytes)
{
  size_t block = 0;
  void  *memory;

  Meet(CALL_ALLOCATE, bytes);
  while (block < MAX_BLOCKS && heap.blocks[block].start) block++;
  if (block == MAX_BLOCKS || IsSetTo("full") || table->allocate(ALLOCATOR_PLAIN, bytes, &memory) || !memory)
    return NULL;
  memset(Reach(memory, bytes), 0, bytes);
  WatchUses(memory);
  heap.blocks[block].start = memory;
  heap.blocks[block].bytes = bytes;
  return memory;
}

static void Release(void *memory)
{
  const size_t block = Locate(memory, 1).block;
  int64_t      in_flight;

  Meet(CALL_RELEASE, block);
  MPI_Allreduce(&heap.blocks[block].balance, &in_flight, 1, MPI_INT64_T, MPI_SUM, heap.comm);
  if (in_flight) Fault("a block is released before a put or a signal to it was awaited");
  (void)table->release(ALLOCATOR_PLAIN, memory);
  memset(&heap.blocks[block], 0, sizeof(heap.blocks[block]));
}

static void Reclaim(bool waits)
{
  for (Message **place = &heap.sent, *message; (message = *place);) {
    int done = waits;

    if (waits) MPI_Wait(&message->request, MPI_STATUS_IGNORE);
    else MPI_Test(&message->request, &done, MPI_STATUS_IGNORE);
    if (!done) place = &message->next;
    else {
      *place = message->next;
      free(message);
    }
  }
}

static void Close(void)
{
  Meet(CALL_CLOSE, 0);
  Reclaim(true);
  MPI_Comm_free(&heap.comm);
  free(heap.seen_epochs);
  memset(&heap, 0, sizeof(heap));
}

static Failure Put(void *to, const void *from, size_t bytes, SymmetricSignal signal, Stream stream)
{
  const Failure failure = Wait(stream);

  if (failure) return failure;
  if (signal.rank < 0 || signal.rank >= heap.size || (uintptr_t)signal.word % sizeof(uint64_t))
    Fault("a signal for no rank, or a misaligned one");
  Message *message = malloc(sizeof(Message) + bytes);
  if (!message) return "out of memory";
  *message = (Message){.next   = heap.sent,
                       .header = {.word       = Locate(signal.word, sizeof(uint64_t)),
                                  .value      = signal.value,
                                  .bytes      = bytes,
                                  .seen_epoch = heap.seen_epochs[signal.rank],
                                  .sender     = heap.rank}};
  if (bytes) {
    message->header.target = Locate(to, bytes);
    (void)Locate(from, bytes);
    memcpy(message->data, Reach(from, bytes), bytes);
  }
  message->header.epoch = memory_epoch++;
  heap.blocks[(bytes ? message->header.target : message->header.word).block].balance++;
  heap.sent = message;
  MPI_Isend(&message->header, (int)(sizeof(Header) + bytes), MPI_BYTE, signal.rank, 0, heap.comm, &message->request);
  Reclaim(false);
  return NULL;
}

static Failure Signal(SymmetricSignal signal, Stream stream)
{
  return Put(NULL, NULL, 0, signal, stream);
}

static void Receive(void)
{
  MPI_Status status;
  int        found, bytes;

  MPI_Iprobe(MPI_ANY_SOURCE, 0, heap.comm, &found, &status);
  if (!found) {
    /* The sender may need this core. */
    sched_yield();
    return;
  }
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  Message *message = malloc(sizeof(Message) + (size_t)bytes), **last = &heap.arrived;
  if (!message) Fault("out of memory");
  MPI_Recv(&message->header, bytes, MPI_BYTE, status.MPI_SOURCE, 0, heap.comm, &status);
  while (*last) last = &(*last)->next;
  message->next = NULL;
  *last         = message;
}

static void Land(const Message *message, uint64_t *word)
{
  const Header *header = &message->header;

  if (header->bytes) {
    char *target = heap.blocks[header->target.block].start + header->target.offset;

    if (LastUse(target, header->bytes) > header->seen_epoch) Fault("a put may overwrite a target that is still in use");
    memcpy(Reach(target, header->bytes), message->data, header->bytes);
  }
  *word = header->value;
  heap.blocks[(header->bytes ? header->target : header->word).block].balance--;
  if (header->epoch > heap.seen_epochs[header->sender]) heap.seen_epochs[header->sender] = header->epoch;
}

static void RunAwait(void *argument)
{
  const Awaited *awaited = argument;
  const Place    wanted  = Locate(awaited->word, sizeof(uint64_t));
  uint64_t      *word    = Reach(awaited->word, sizeof(uint64_t));

  while (*word < awaited->least) {
    Message **place = &heap.arrived;

    while (*place && ((*place)->header.word.block != wanted.block || (*place)->header.word.offset != wanted.offset))
      place = &(*place)->next;
    Message *message = *place;
    if (message) {
      *place = message->next;
      Land(message, word);
      free(message);
    } else if (KeepWaiting()) Receive();
    else return;
  }
}

static Failure Await(uint64_t *word, uint64_t least, Stream stream)
{
  return Enqueue(stream, RunAwait, &(Awaited){word, least}, sizeof(Awaited));
}

void AddSymmetricHeap(Device *device)
{
  table = device;
  if (IsSetTo("absent")) return;
  device->symmetric_make_id  = MakeId;
  device->symmetric_open     = Open;
  device->symmetric_close    = Close;
  device->symmetric_allocate = Allocate;
  device->symmetric_release  = Release;
  device->symmetric_put      = Put;
  device->symmetric_signal   = Signal;
  device->symmetric_await    = Await;
}
