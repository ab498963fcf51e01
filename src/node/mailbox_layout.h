/* The part of a mailbox that lies in the writer's shared segment. Each cache line has one rank that writes it. */
#pragma once

#include <stdatomic.h>

#include "node/mailbox.h"

typedef struct {
  _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t finished; /* how many writes this reader is done with */
  _Atomic uint64_t numbers[MAILBOX_SLOTS];              /* the last that it read from each slot */
} Acknowledgement;

typedef struct Control {
  _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t published;
  _Atomic uint64_t numbers[MAILBOX_SLOTS]; /* the write in each slot; one that is in none went as messages */
  _Alignas(CACHE_LINE_BYTES) int64_t offsets[MAILBOX_SLOTS];
  _Alignas(CACHE_LINE_BYTES) size_t item_bytes[MAILBOX_SLOTS];
  Acknowledgement readers[];
} Control;

enum {
  NO_SLOT = -1,
  /* Well below the size from which MPICH, Open MPI or UCX would wait for a receive. */
  PIECE_BYTES = 2048,
  /* Beyond about this size they do wait, so a program cannot count on running ahead. */
  EAGER_BYTES = 8 << 10,
  /* How far a writer of longer spans may run ahead of a reader. */
  CREDIT_BYTES = 2 << 20,
  /* From here on, one empty message costs little beside copying the span. */
  LONG_BYTES = 256 << 10
};

static inline bool ReadersMayBlock(const Channel *channel)
{
  return channel->long_tag != channel->tag;
}

static inline bool IsExpected(const Channel *channel, size_t span_bytes)
{
  return span_bytes >= LONG_BYTES && ReadersMayBlock(channel);
}

/* `item_total` sums the item_bytes of all writes up to and with this one. */
static inline bool NeedsCredit(const Channel *channel, PetscInt count, size_t item_bytes, uint64_t item_total)
{
  const size_t bytes = (size_t)count * item_bytes;

  return bytes > EAGER_BYTES && bytes < LONG_BYTES && ReadersMayBlock(channel) &&
         (uint64_t)count * item_total % CREDIT_BYTES < bytes;
}

/* The length of the message that carries a span from this byte on. */
static inline size_t PieceBytes(const Channel *channel, size_t span_bytes, size_t start)
{
  const bool is_whole = span_bytes >= LONG_BYTES || !ReadersMayBlock(channel);

  return is_whole || span_bytes - start < PIECE_BYTES ? span_bytes - start : PIECE_BYTES;
}
