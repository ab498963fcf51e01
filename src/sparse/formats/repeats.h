/* Finds whether the items just added to an array repeat earlier ones, so that they are stored once. */
#pragma once

#include "sparse/formats/array.h"

/* A repeat saves time only while its first copy is still in cache, so a small table of recent ones is enough. */
enum {
  RECENT_BITS = 11,
  /* Hashing takes as long as copying. So after this many misses in a row, only a sample is looked up, until one hits. */
  MISSES_BEFORE_SAMPLING = 256,
  SAMPLE_STRIDE          = 7
};

typedef struct {
  struct {
    uint32_t first, count, hash;
  } recent[1 << RECENT_BITS];
  size_t misses; /* since the last hit */
} Repeats;

/* Returns where the last `count` items are kept: in an earlier copy, after dropping them, or where they are.
   Items are multiples of 8 bytes, and are compared bit for bit. */
uint32_t KeepOnce(Repeats *repeats, Array *array, size_t count);
