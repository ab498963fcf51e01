#include "node/pool.h"

enum {
  SIZE_CLASSES   = 15, /* up to POOL_SMALL_BYTES */
  MAX_KEPT_BYTES = 4 << 20,
  /* A kept block counts as at least the page that it may keep claimed. */
  MIN_KEPT_BYTES = 4 << 10
};

static const HeapLimit limit = {"-nodeaware_shared_memory", "Most MiB that a rank shares with its node", 128};

/* It outlives PETSc's allocator. */
struct Pool {
  Heap   *heap;
  size_t  kept_bytes;
  int64_t kept[SIZE_CLASSES]; /* lists of blocks of CACHE_LINE_BYTES << class, linked through their first word */
};

PetscErrorCode PoolCreate(MPI_Comm node, Pool **result)
{
  Heap *heap;

  PetscFunctionBegin;
  *result = NULL;
  PetscCall(HeapCreate(node, &limit, &heap));
  if (!heap) PetscFunctionReturn(PETSC_SUCCESS);
  Pool *pool = *result = calloc(1, sizeof(Pool));
  PetscCheck(pool, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the pool's record");
  pool->heap = heap;
  for (int size_class = 0; size_class < SIZE_CLASSES; size_class++) pool->kept[size_class] = NO_OFFSET;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void PoolDestroy(Pool **pool)
{
  if (*pool) HeapDestroy(&(*pool)->heap);
  free(*pool);
  *pool = NULL;
}

static size_t ClassBytes(int size_class)
{
  return (size_t)CACHE_LINE_BYTES << size_class;
}

static int SizeClass(size_t bytes)
{
  int size_class = 0;

  while (ClassBytes(size_class) < bytes) size_class++;
  return size_class;
}

static size_t BlockBytes(size_t bytes)
{
  if (bytes <= POOL_SMALL_BYTES) return ClassBytes(SizeClass(bytes));
  return (bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
}

static int64_t TakeKept(Pool *pool, int size_class)
{
  const int64_t offset = pool->kept[size_class];

  memcpy(&pool->kept[size_class], PoolAddress(pool, offset), sizeof(offset));
  pool->kept_bytes -= PetscMax(ClassBytes(size_class), MIN_KEPT_BYTES);
  return offset;
}

static void FreeKept(Pool *pool)
{
  for (int size_class = 0; size_class < SIZE_CLASSES; size_class++)
    while (pool->kept[size_class] != NO_OFFSET)
      HeapFree(pool->heap, TakeKept(pool, size_class), ClassBytes(size_class));
}

int64_t PoolAllocate(Pool *pool, size_t bytes)
{
  if (bytes <= POOL_SMALL_BYTES && pool->kept[SizeClass(bytes)] != NO_OFFSET) return TakeKept(pool, SizeClass(bytes));
  const int64_t offset = HeapAllocate(pool->heap, BlockBytes(bytes));
  if (offset != NO_OFFSET || !pool->kept_bytes) return offset;
  FreeKept(pool);
  return HeapAllocate(pool->heap, BlockBytes(bytes));
}

void PoolFree(Pool *pool, int64_t offset, size_t bytes)
{
  if (bytes > POOL_SMALL_BYTES) {
    HeapFree(pool->heap, offset, BlockBytes(bytes));
    return;
  }
  const size_t counted = PetscMax(BlockBytes(bytes), MIN_KEPT_BYTES);
  int64_t     *list    = &pool->kept[SizeClass(bytes)];

  if (pool->kept_bytes + counted > MAX_KEPT_BYTES) FreeKept(pool);
  memcpy(PoolAddress(pool, offset), list, sizeof(*list));
  *list = offset;
  pool->kept_bytes += counted;
}

char *PoolAddress(const Pool *pool, int64_t offset)
{
  return WindowAddress(HeapWindow(pool->heap), offset);
}

View PoolView(const Pool *pool, PetscMPIInt node_rank)
{
  return (View){.window = HeapWindow(pool->heap), .node_rank = node_rank};
}
