#include "sparse/formats/repeats.h"

/* Running sums of sums tell positions apart, at an addition or two a word. */
static uint64_t Hash(const char *bytes, size_t size)
{
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
  uint64_t       sum = size, weighted = 0;

  for (size_t place = 0; place < size; place += sizeof(uint64_t)) {
    uint64_t word;

    memcpy(&word, bytes + place, sizeof(word));
    /* Round numbers differ only in their top bits, which a sum would overflow. */
    sum += word ^ word >> 32;
    weighted += sum;
  }
  return (sum * golden_ratio ^ weighted) * golden_ratio;
}

static uint32_t FindOrRecord(Repeats *repeats, Array *array, size_t count)
{
  const size_t   first = array->count - count, size = count * array->item_bytes;
  const char    *items = array->items, *added = items + first * array->item_bytes;
  const uint64_t hash = Hash(added, size);
  const uint32_t tag  = (uint32_t)(hash >> 16);
  const size_t   slot = hash >> (64 - RECENT_BITS);

  /* Two slots, so that two frequent sequences with one hash do not evict each other for ever. */
  for (size_t way = 0; way < 2; way++) {
    const uint32_t earlier = repeats->recent[slot ^ way].first;

    if (repeats->recent[slot ^ way].hash != tag || repeats->recent[slot ^ way].count != count) continue;
    if (memcmp(items + earlier * array->item_bytes, added, size) != 0) continue;
    array->count = first;
    return earlier;
  }
  repeats->recent[slot ^ 1]   = repeats->recent[slot];
  repeats->recent[slot].first = (uint32_t)first;
  repeats->recent[slot].count = (uint32_t)count;
  repeats->recent[slot].hash  = tag;
  return (uint32_t)first;
}

uint32_t KeepOnce(Repeats *repeats, Array *array, size_t count)
{
  const size_t first = array->count - count;

  if (++repeats->misses > MISSES_BEFORE_SAMPLING && repeats->misses % SAMPLE_STRIDE) return (uint32_t)first;
  const uint32_t place = FindOrRecord(repeats, array, count);
  if (place != first) repeats->misses = 0;
  return place;
}
