/* Dot products by the kernels of device/kernels/dots.h. SYCL's own reductions do not promise an order. */
#include <algorithm>

#include "device/sycl/sycl_backend.h"

enum {
  MAX_PARTS    = 1024,             /* of a dot product: enough groups to fill the largest card */
  PART_ENTRIES = 8 * GROUP_THREADS /* at least, so that a short one is a single launch */
};

static const Device *table;
static void         *parts, *totals; /* the host reads the totals in place */

Failure SyclOpenDots(void)
{
  Failure failure = SyclAllocate(ALLOCATOR_PLAIN, sizeof(KernelScalar) * MAX_DOTS * MAX_PARTS, &parts);

  if (!failure) failure = SyclAllocate(ALLOCATOR_PINNED, sizeof(KernelScalar) * MAX_DOTS, &totals);
  return failure || (parts && totals) ? failure : "it is out of memory";
}

void SyclCloseDots(void)
{
  if (parts) (void)SyclRelease(ALLOCATOR_PLAIN, parts);
  if (totals) (void)SyclRelease(ALLOCATOR_PINNED, totals);
  parts = totals = nullptr;
}

static Failure Dots(size_t count, const KernelScalar *x, int other_count, const KernelScalar *const others[],
                    bool conjugates, KernelScalar results[])
{
  const size_t part_count = std::min<size_t>(GroupsFor(count, PART_ENTRIES), MAX_PARTS);
  DotParts first = {count, part_count, x, other_count, conjugates, (KernelScalar *)(part_count > 1 ? parts : totals),
                    {}};
  const DotTotals second = {part_count, first.parts, (KernelScalar *)totals};

  std::copy_n(others, other_count, first.others);
  Failure failure = table->sum_parts(&first, part_count * GroupsFor((size_t)other_count, DOTS_IN_GROUP), STREAM_MAIN);
  if (!failure && part_count > 1) failure = table->sum_totals(&second, (size_t)other_count, STREAM_MAIN);
  if (!failure) failure = SyclWait(STREAM_MAIN);
  if (!failure) std::copy_n(second.totals, other_count, results);
  return failure;
}

void SyclAddDots(Device *device)
{
  table        = device;
  device->dots = Dots;
}
