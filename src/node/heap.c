/* First fit. A page is claimed for as long as some block touches it. */
#include "node/heap.h"

#include <unistd.h>

enum {
  MAX_MEBIBYTES = 1 << 20
};

typedef struct {
  int64_t start, end;
} Range;

/* A free range, inside one chunk. */
typedef struct Gap {
  Range       range;
  struct Gap *next;
} Gap;

/* It outlives PETSc's allocator. */
struct Heap {
  Window *window;
  size_t  capacity, used;
  Gap    *gaps; /* ascending */
};

/* With no memory for its record, a gap is never used again. */
static void InsertGap(Gap **link, Range range)
{
  Gap *gap = malloc(sizeof(Gap));

  if (!gap) return;
  *gap  = (Gap){range, *link};
  *link = gap;
}

static void RemoveGap(Gap **link)
{
  Gap *gap = *link;

  *link = gap->next;
  free(gap);
}

static PetscErrorCode ReadCapacity(MPI_Comm node, const HeapLimit *limit, size_t *capacity)
{
  PetscReal mebibytes = limit->mebibytes;

  PetscFunctionBegin;
  PetscOptionsBegin(node, NULL, "Node-aware shared memory options", "PetscSF");
  PetscCall(PetscOptionsReal(limit->option, limit->text, NULL, mebibytes, &mebibytes, NULL));
  PetscOptionsEnd();
  PetscCheck(mebibytes >= 0 && mebibytes <= MAX_MEBIBYTES, node, PETSC_ERR_ARG_OUTOFRANGE, "%s %g must be from 0 to %d",
             limit->option, (double)mebibytes, MAX_MEBIBYTES);
  *capacity = (size_t)(mebibytes * (1 << 20));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HeapCreate(MPI_Comm node, const HeapLimit *limit, Heap **result)
{
  Heap heap = {0};

  PetscFunctionBegin;
  *result = NULL;
  PetscCall(ReadCapacity(node, limit, &heap.capacity));
  PetscCall(WindowCreate(node, &heap.capacity, &heap.window));
  if (!heap.window) {
    PetscCall(PetscInfo(NULL, "Shared memory is short, so this node falls back to messages\n"));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  *result = malloc(sizeof(Heap));
  PetscCheck(*result, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the heap's record");
  Gap **link = &heap.gaps;
  for (int64_t start = 0, end; (end = WindowChunkEnd(heap.window, start)) > start; start = end) {
    InsertGap(link, (Range){start, end});
    if (*link) link = &(*link)->next;
  }
  **result = heap;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HeapDestroy(Heap **heap)
{
  if (!*heap) return;
  while ((*heap)->gaps) RemoveGap(&(*heap)->gaps);
  WindowDestroy(&(*heap)->window);
  free(*heap);
  *heap = NULL;
}

Window *HeapWindow(const Heap *heap)
{
  return heap->window;
}

/* The pages that a block touches and no other does, given the gap that it leaves when it is free. */
static Range OwnPages(Range block, Range gap)
{
  const int64_t page = sysconf(_SC_PAGESIZE);

  return (Range){PetscMax(block.start / page, (gap.start + page - 1) / page) * page,
                 PetscMin((block.end + page - 1) / page, gap.end / page) * page};
}

int64_t HeapAllocate(Heap *heap, size_t bytes)
{
  Gap **link = &heap->gaps;

  if (bytes > heap->capacity - heap->used) return NO_OFFSET;
  while (*link && (size_t)((*link)->range.end - (*link)->range.start) < bytes) link = &(*link)->next;
  if (!*link || !WindowHold(heap->window, (*link)->range.start)) return NO_OFFSET;

  Range      *gap   = &(*link)->range;
  const Range block = {gap->start, gap->start + (int64_t)bytes}, pages = OwnPages(block, *gap);
  if (pages.start < pages.end && !WindowClaimPages(heap->window, pages.start, (size_t)(pages.end - pages.start))) {
    WindowDrop(heap->window, block.start);
    return NO_OFFSET;
  }
  gap->start = block.end;
  if (gap->start == gap->end) RemoveGap(link);
  heap->used += bytes;
  return block.start;
}

void HeapFree(Heap *heap, int64_t offset, size_t bytes)
{
  const Range   block     = {offset, offset + (int64_t)bytes};
  const int64_t chunk_end = WindowChunkEnd(heap->window, offset);
  Range         gap       = block;
  Gap         **link      = &heap->gaps;

  while (*link && (*link)->range.start <= block.end && (*link)->range.start < chunk_end) {
    const Range other = (*link)->range;

    if (other.end < block.start || WindowChunkEnd(heap->window, other.start) != chunk_end) link = &(*link)->next;
    else {
      gap = (Range){PetscMin(gap.start, other.start), PetscMax(gap.end, other.end)};
      RemoveGap(link);
    }
  }
  InsertGap(link, gap);

  const Range pages = OwnPages(block, gap);
  if (pages.start < pages.end) WindowReleasePages(heap->window, pages.start, (size_t)(pages.end - pages.start));
  WindowDrop(heap->window, offset);
  heap->used -= bytes;
}

int64_t HeapOffset(const Heap *heap, const void *address)
{
  return heap ? WindowOffset(heap->window, address) : NO_OFFSET;
}
