#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/checking/checking.h"

/* No processor maps an address that has this bit. */
#define DEVICE_BIT ((uintptr_t)1 << 54)

typedef struct {
  uintptr_t start;
  size_t    bytes;
  Allocator allocator;
} Allocation;

typedef struct {
  void       *to;
  const void *from;
  size_t      bytes;
} Copy;

static void *allocations; /* a tree */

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

void *Reach(const void *address, size_t bytes)
{
  const Allocation *allocation = Find(address);

  if (!allocation) Fault("%p is not the device's memory", address);
  if ((uintptr_t)address + bytes > allocation->start + allocation->bytes)
    Fault("%zu bytes at %p pass their allocation", bytes, address);
  return Uncover((uintptr_t)address);
}

static Failure Allocate(Allocator allocator, size_t bytes, void **memory)
{
  Allocation *allocation = malloc(sizeof(*allocation));

  if (!bytes) Fault("an allocation of no bytes");
  if (!allocation || posix_memalign(memory, 256, bytes)) {
    free(allocation);
    return "out of memory";
  }
  memset(*memory, 0xff, bytes);
  *allocation = (Allocation){(uintptr_t)*memory | (allocator < ALLOCATOR_UNIFIED ? DEVICE_BIT : 0), bytes, allocator};
  *memory     = (void *)allocation->start; // NOLINT(performance-no-int-to-ptr)
  return tsearch(allocation, &allocations, Compare) ? NULL : "out of memory";
}

static void Free(void *argument)
{
  Allocation *allocation = *(Allocation **)argument;

  tdelete(allocation, &allocations, Compare);
  free(Uncover(allocation->start));
  free(allocation);
}

static Failure Release(Allocator allocator, void *memory)
{
  Allocation *allocation = Find(memory);

  if (!allocation || allocation->start != (uintptr_t)memory || allocation->allocator != allocator)
    Fault("a wrong release of %p", memory);
  const Failure failure = Enqueue(STREAM_MAIN, Free, &allocation, sizeof(Allocation *));
  return failure || allocator == ALLOCATOR_STREAM ? failure : Wait(STREAM_MAIN);
}

static void *ReachEither(const void *address, size_t bytes)
{
  return (uintptr_t)address & DEVICE_BIT || Find(address) ? Reach(address, bytes) : (void *)address;
}

static void RunCopy(void *argument)
{
  const Copy *copy = argument;

  memcpy(ReachEither(copy->to, copy->bytes), ReachEither(copy->from, copy->bytes), copy->bytes);
}

static Failure QueueCopy(void *to, const void *from, size_t bytes, Stream stream)
{
  if (!Find(to) && !Find(from)) Fault("a copy from the host to the host");
  return Enqueue(stream, RunCopy, &(Copy){to, from, bytes}, sizeof(Copy));
}

static bool Pin(void *memory, size_t bytes)
{
  return true;
}

static void Unpin(void *memory)
{
}

/* CHECKING_DEVICES is the number of devices on a node. By default each rank has its own. */
static Failure Open(int node_rank, DeviceInfo *info)
{
  const char *given = getenv("CHECKING_DEVICES");
  const long  count = given ? strtol(given, NULL, 10) : node_rank + 1;

  if (count < 1) return "no checking device was found";
  *info = (DeviceInfo){.model = "the host"};
  (void)snprintf(info->identity, sizeof(info->identity), "%d", (int)(node_rank % count));
  return NULL;
}

static void Close(void)
{
  for (Stream stream = 0; stream < STREAM_COUNT; stream++) (void)Wait(stream);
  if (allocations) (void)fputs("checking executor: memory was not released\n", stderr);
}

const Device *NodeAwareDeviceTable(void)
{
  static Device device = {.fingerprint = DEVICE_FINGERPRINT,
                          .open        = Open,
                          .close       = Close,
                          .allocate    = Allocate,
                          .release     = Release,
                          .pin         = Pin,
                          .unpin       = Unpin,
                          .copy        = QueueCopy,
                          .order       = Order,
                          .wait        = Wait};

  AddKernels(&device);
  AddLink(&device);
  return &device;
}
