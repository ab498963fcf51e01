#include "node/heap.h"

#include <sys/mman.h>
#include <unistd.h>

/* Address space alone, until it is used. */
static const PoolLimit limit = {"-vec_pencil_shared_memory", "Most MiB of fields that a rank shares with its node",
                                16384};

typedef struct Block {
  size_t        start, end;
  struct Block *next;
} Block;

/* It outlives PETSc's allocator. */
struct Heap {
  Pool  *pool;
  char  *segment;
  size_t capacity;
  Block *blocks; /* those in use, ascending */
};

PetscErrorCode HeapCreate(MPI_Comm node, Heap **result)
{
  PetscMPIInt rank, size;
  Pool       *pool = NULL;

  PetscFunctionBegin;
  *result = NULL;
  PetscCallMPI(MPI_Comm_rank(node, &rank));
  PetscCallMPI(MPI_Comm_size(node, &size));
  PetscCall(PoolCreate(node, &limit, &pool));
  if (pool && size == 1) PetscCall(PoolDestroy(&pool));
  if (!pool) PetscFunctionReturn(PETSC_SUCCESS);
  *result = malloc(sizeof(Heap));
  PetscCheck(*result, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the heap's record");
  **result = (Heap){pool, PoolSegment(pool, rank), PoolCapacity(pool), NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HeapDestroy(Heap **heap)
{
  if (!*heap) return PETSC_SUCCESS;
  while ((*heap)->blocks) HeapFree(*heap, (*heap)->segment + (*heap)->blocks->start);
  PetscCall(PoolDestroy(&(*heap)->pool));
  free(*heap);
  *heap = NULL;
  return PETSC_SUCCESS;
}

/* The pages read as zero afterwards. */
static void Release(char *memory, size_t bytes, bool all_are_mapped)
{
  if (madvise(memory, bytes, MADV_REMOVE) && all_are_mapped) memset(memory, 0, bytes);
}

void *HeapAllocate(Heap *heap, size_t bytes)
{
  const size_t page  = (size_t)sysconf(_SC_PAGESIZE);
  size_t       start = 0;

  if (!heap || !bytes || bytes > heap->capacity) return NULL;
  bytes        = (bytes + page - 1) / page * page;
  Block **link = &heap->blocks;
  for (; *link && (*link)->start - start < bytes; link = &(*link)->next) start = (*link)->end;
  if (start + bytes > heap->capacity) return NULL;

  Block *block = PoolClaimPages(heap->segment + start, bytes) ? malloc(sizeof(Block)) : NULL;
  if (!block) {
    Release(heap->segment + start, bytes, false);
    return NULL;
  }
  *block = (Block){start, start + bytes, *link};
  *link  = block;
  return heap->segment + start;
}

void HeapFree(Heap *heap, void *memory)
{
  Block **link = &heap->blocks;

  while (heap->segment + (*link)->start != memory) link = &(*link)->next;
  Block *block = *link;
  Release(memory, block->end - block->start, true);
  *link = block->next;
  free(block);
}

int64_t HeapOffset(const Heap *heap, const void *address)
{
  if (!heap || (uintptr_t)address - (uintptr_t)heap->segment >= heap->capacity) return NO_OFFSET;
  return (const char *)address - heap->segment;
}

void *HeapAddress(const Heap *heap, PetscMPIInt node_rank, int64_t offset)
{
  return PoolSegment(heap->pool, node_rank) + offset;
}
