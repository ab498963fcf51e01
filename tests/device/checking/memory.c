/* Allocations that the host cannot read, copies, and the counts of traffic. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "device/checking/checking.h"
#include "device/checking/controls.h"

/* No processor maps an address that has this bit. */
#define DEVICE_BIT ((uintptr_t)1 << 54)

enum {
  SECTOR_BYTES = 32,
  WORD_BYTES   = 4, /* the smallest scalar */
  RECENT_SLOTS = 1024,
  PAGE_BYTES   = 4096
};

typedef struct {
  uintptr_t start;
  size_t    bytes;
  Allocator allocator;
  uint32_t (*last_launches)[2]; /* that read and that wrote each sector */
  uint32_t *last_uses;          /* the epoch of each word, if it is watched */
} Allocation;

typedef struct {
  void       *to;
  const void *from;
  size_t      bytes;
} Copy;

static void        *allocations; /* a tree */
static Allocation  *recent[RECENT_SLOTS];
static DeviceCounts counts;
static bool         counts_bytes;
uint32_t            memory_epoch = 1;

static int Compare(const void *left, const void *right)
{
  const Allocation *a = left, *b = right;

  return a->start + a->bytes <= b->start ? -1 : b->start + b->bytes <= a->start;
}

static Allocation *Find(const void *address)
{
  Allocation *const *found = tfind(&(Allocation){.start = (uintptr_t)address, .bytes = 1}, &allocations, Compare);

  return found ? *found : NULL;
}

static void *Uncover(uintptr_t address)
{
  return (void *)(address & ~DEVICE_BIT); // NOLINT(performance-no-int-to-ptr)
}

static Allocation *FindOrFault(const void *address, size_t bytes)
{
  Allocation **slot = &recent[(uintptr_t)address / PAGE_BYTES % RECENT_SLOTS];

  if (!*slot || (uintptr_t)address - (*slot)->start >= (*slot)->bytes) *slot = Find(address);
  if (!*slot) Fault("%p is not the device's memory", address);
  if ((uintptr_t)address + bytes > (*slot)->start + (*slot)->bytes)
    Fault("%zu bytes at %p pass their allocation", bytes, address);
  return *slot;
}

void WatchUses(const void *memory)
{
  Allocation *allocation = FindOrFault(memory, 1);

  allocation->last_uses = calloc(allocation->bytes / WORD_BYTES + 1, sizeof(uint32_t));
  if (!allocation->last_uses) Fault("out of memory");
}

uint32_t LastUse(const void *address, size_t bytes)
{
  const Allocation *allocation = FindOrFault(address, bytes);
  const size_t      offset     = (uintptr_t)address - allocation->start;
  uint32_t          last       = 0;

  for (size_t word = offset / WORD_BYTES; word * WORD_BYTES < offset + bytes; word++)
    if (allocation->last_uses[word] > last) last = allocation->last_uses[word];
  return last;
}

static Allocation *Use(const void *address, size_t bytes)
{
  Allocation  *allocation = FindOrFault(address, bytes);
  const size_t offset     = (uintptr_t)address - allocation->start;

  for (size_t word = offset / WORD_BYTES; allocation->last_uses && word * WORD_BYTES < offset + bytes; word++)
    allocation->last_uses[word] = memory_epoch;
  return allocation;
}

void *Reach(const void *address, size_t bytes)
{
  (void)Use(address, bytes);
  return Uncover((uintptr_t)address);
}

void CountLaunch(void)
{
  counts.launches++;
}

static void CountSectors(Allocation *allocation, size_t offset, size_t bytes, bool writes)
{
  if (!allocation->last_launches)
    allocation->last_launches = calloc(allocation->bytes / SECTOR_BYTES + 1, sizeof(*allocation->last_launches));
  if (!allocation->last_launches) Fault("out of memory");
  for (size_t sector = offset / SECTOR_BYTES; sector * SECTOR_BYTES < offset + bytes; sector++) {
    uint32_t *last = &allocation->last_launches[sector][writes];

    if (*last != (uint32_t)counts.launches) counts.bytes += SECTOR_BYTES;
    *last = (uint32_t)counts.launches;
  }
}

void *Touch(const void *address, size_t bytes, bool writes)
{
  Allocation *allocation = Use(address, bytes);

  if (counts_bytes) CountSectors(allocation, (uintptr_t)address - allocation->start, bytes, writes);
  return Uncover((uintptr_t)address);
}

static Failure Allocate(Allocator allocator, size_t bytes, void **memory)
{
  if (!bytes) Fault("an allocation of no bytes");
  *memory = NULL;
  if (allocator != ALLOCATOR_PINNED && getenv("CHECKING_FULL")) return NULL;
  Allocation *allocation = malloc(sizeof(*allocation));
  if (!allocation || posix_memalign(memory, 256, bytes)) {
    free(allocation);
    return "out of memory";
  }
  memset(*memory, 0xff, bytes);
  *allocation =
      (Allocation){(uintptr_t)*memory | (allocator < ALLOCATOR_UNIFIED ? DEVICE_BIT : 0), bytes, allocator, NULL, NULL};
  *memory = (void *)allocation->start; // NOLINT(performance-no-int-to-ptr)
  return tsearch(allocation, &allocations, Compare) ? NULL : "out of memory";
}

static void Free(void *argument)
{
  Allocation *allocation = *(Allocation **)argument;

  tdelete(allocation, &allocations, Compare);
  memset(recent, 0, sizeof(recent));
  free(allocation->last_launches);
  free(allocation->last_uses);
  free(Uncover(allocation->start));
  free(allocation);
}

static Failure Release(Allocator allocator, void *memory)
{
  Allocation *allocation = Find(memory);

  if (!allocation || allocation->start != (uintptr_t)memory || allocation->allocator != allocator)
    Fault("a wrong release of %p", memory);
  const Failure failure = Enqueue(STREAM_MAIN, Free, &allocation, sizeof(Allocation *));
  return failure || allocator == ALLOCATOR_STREAM ? failure : WaitAndCount(STREAM_MAIN);
}

static void *ReachEither(const void *address, size_t bytes)
{
  return (uintptr_t)address & DEVICE_BIT || Find(address) ? Reach(address, bytes) : (void *)address;
}

static void RunCopy(void *argument)
{
  const Copy *copy = argument;

  if (Find(copy->to) && Find(copy->from)) {
    CountLaunch();
    (void)Touch(copy->from, copy->bytes, false);
    (void)Touch(copy->to, copy->bytes, true);
  }
  memcpy(ReachEither(copy->to, copy->bytes), ReachEither(copy->from, copy->bytes), copy->bytes);
}

static Failure QueueCopy(void *to, const void *from, size_t bytes, Stream stream)
{
  if (!Find(to) && !Find(from)) Fault("a copy from the host to the host");
  return Enqueue(stream, RunCopy, &(Copy){to, from, bytes}, sizeof(Copy));
}

Failure WaitAndCount(Stream stream)
{
  counts.waits += !IsIdle(stream);
  return Wait(stream);
}

DeviceCounts CheckingCounts(void)
{
  for (Stream stream = 0; stream < STREAM_COUNT; stream++) (void)Wait(stream);
  counts_bytes = true;
  return counts;
}

bool HoldsMemory(void)
{
  return allocations;
}

void AddMemory(Device *device)
{
  device->allocate = Allocate;
  device->release  = Release;
  device->copy     = QueueCopy;
}
