/* Drives mailboxes and sums with nothing but their own flags between the ranks. ThreadSanitizer follows the C11 orders,
   not the processor's, so it reports a missing one on any machine. Usage: protocols mailbox|sum [FILE LINE to weaken] */
#include <sched.h>

#include "node/mailbox.h"
#include "ranks.h"

enum {
  READERS   = 2,
  MAILBOXES = 12,
  WRITES    = 60, /* on each mailbox */
  SPAN      = 3,  /* items for each reader */
  HELD      = MAILBOX_SLOTS + 2,
  ROUNDS    = 100
};

static const char *weak_file = "";
static long        weak_line;

memory_order OrderAt(memory_order order, const char file[], int line)
{
  return line == weak_line && !strcmp(file, weak_file) ? memory_order_relaxed : order;
}

/* Items grow, so that slots move. */
static size_t ItemBytes(int number)
{
  return sizeof(int64_t) * (size_t)(1 + number / 20);
}

static char ByteOf(int series, int number, size_t place)
{
  return (char)(series * 101 + number * 7 + (int)place);
}

static void Dawdle(void)
{
  if (!RandomBelow(4)) sched_yield();
}

/* How many each reader has finished, on all mailboxes. */
static _Atomic int writes_read[1 + READERS];

/* Shapes the schedule and orders nothing, since the load is relaxed. */
static void AwaitReaders(int series, int number)
{
  for (int reader = 1; reader <= READERS; reader++)
    while (atomic_load_explicit(&writes_read[reader], memory_order_relaxed) < series * WRITES + number) sched_yield();
}

static void Write(Channel channel, int series)
{
  const Span readers[READERS] = {{1, 0, SPAN}, {2, 1, SPAN}};
  Mailbox   *mailbox;

  pool_is_full = series == MAILBOXES / 2;
  PetscCall(MailboxCreate(channel, SPAN + 1, READERS, readers, &mailbox));
  for (int number = 1; number <= WRITES; number++) {
    const size_t bytes = ItemBytes(number);
    MailboxWrite write = {0};
    bool         sent;

    /* On a busy machine a writer that ran free might never meet a released slot. */
    if (series % 4 < 2) AwaitReaders(series, number - HELD);
    pool_is_full = !RandomBelow(8);
    PetscCall(MailboxReserve(mailbox, bytes, RandomBelow(8), &write));
    for (size_t place = 0; place < (SPAN + 1) * bytes; place++) write.data[place] = ByteOf(series, number, place);
    PetscCall(MailboxPublish(mailbox, bytes, &write));
    PetscCall(MailboxTestSent(mailbox, &write, &sent));
    Require(sent);
    PetscCall(MessageBufferFree(&write.messages));
    Dawdle();
  }
  /* Some mailboxes are reclaimed at once, and others later. */
  if (series % 2) AwaitReaders(series, WRITES);
  PetscCall(MailboxRetire(&mailbox));
}

/* Holds several writes, at times more than there are slots, and releases the last first. */
static void Read(Channel channel, int series)
{
  MailboxReader *reader;
  MailboxRead    reads[HELD] = {{0}};

  PetscCall(MailboxReaderCreate(channel, 0, &reader));
  for (int first = 1, count; first <= WRITES; first += count) {
    count = RandomBelow(4) ? 1 : 1 + (int)RandomBelow(HELD);
    if (count > WRITES + 1 - first) count = WRITES + 1 - first;
    for (int i = 0; i < count; i++)
      for (; !reads[i].data; Dawdle()) PetscCall(MailboxPoll(reader, first + i, ItemBytes(first + i), &reads[i]));
    for (int i = count - 1; i >= 0; i--) {
      const size_t bytes = ItemBytes(first + i), start = (size_t)reader->handshake.start * bytes;

      for (size_t place = 0; place < SPAN * bytes; place++)
        Require(reads[i].data && reads[i].data[place] == ByteOf(series, first + i, start + place));
      PetscCall(MailboxRelease(reader, first + i, &reads[i]));
    }
    atomic_fetch_add_explicit(&writes_read[channel.topology->rank], count, memory_order_relaxed);
  }
  PetscCall(MailboxReaderDestroy(&reader));
  for (int i = 0; i < HELD; i++) PetscCall(MessageBufferFree(&reads[i].messages));
}

static void UseMailboxes(Topology *topology)
{
  for (int series = 0; series < MAILBOXES; series++)
    (topology->rank ? Read : Write)((Channel){.topology = topology}, series);
}

static void Sum(Topology *topology)
{
  const int size = topology->size, rank_sum = size * (size - 1) / 2;

  for (int round = 0; round < ROUNDS; round++) {
    const int count = 1 + round % 5;
    PetscReal values[5];

    for (int i = 0; i < count; i++) values[i] = round * (i + 1) + topology->rank;
    PetscCall(NodeAwareSum(MPI_COMM_NULL, count, values));
    for (int i = 0; i < count; i++) Require(values[i] == round * (i + 1) * size + rank_sum);
    Dawdle();
  }
  PetscCall(ReducerDestroy(&topology->reducer));
}

int main(int argc, char **argv)
{
  Require(argc == 2 || argc == 4);
  if (argc == 4) {
    weak_file = argv[2];
    weak_line = strtol(argv[3], NULL, 10);
  }
  if (!strcmp(argv[1], "mailbox")) RunRanks(1 + READERS, 1 + READERS, UseMailboxes);
  else {
    /* All read all; one rank sums for a large node; and two nodes. */
    RunRanks(3, 3, Sum);
    RunRanks(MAX_RANKS, MAX_RANKS, Sum);
    RunRanks(5, 3, Sum);
  }
  puts("all checks passed");
  return 0;
}
