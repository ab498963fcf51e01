/* The part of a board that lies in the writer's shared segment. Each cache line has one rank that writes it. */
#pragma once

#include <stdatomic.h>

#include "node/board.h"

typedef struct {
  _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t finished; /* how many postings this reader is done with */
  _Atomic uint64_t numbers[BOARD_SLOTS];                /* the last that it read from each slot */
} Acknowledgement;

typedef struct Control {
  _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t published;
  _Atomic uint64_t numbers[BOARD_SLOTS]; /* the posting in each slot; one that is in none went as messages */
  _Alignas(CACHE_LINE_BYTES) int64_t offsets[BOARD_SLOTS];
  Acknowledgement readers[];
} Control;

enum {
  NO_SLOT = -1,
  /* Well below the size from which MPICH, Open MPI or UCX would wait for a receive. */
  PIECE_BYTES = 2048,
  /* From here on, one empty message costs little beside copying the span. */
  LONG_BYTES = 256 << 10
};

static inline bool IsExpected(const Channel *channel, size_t span_bytes)
{
  return span_bytes >= LONG_BYTES && channel->long_tag != channel->tag;
}

/* The length of the message that carries a span from this byte on. */
static inline size_t PieceBytes(size_t span_bytes, size_t start)
{
  return span_bytes >= LONG_BYTES || span_bytes - start < PIECE_BYTES ? span_bytes - start : PIECE_BYTES;
}
