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
  NO_SLOT = -1
};
