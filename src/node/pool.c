#include "node/pool.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
  #define MADV_POPULATE_WRITE 23
#endif

enum {
  MAX_MEBIBYTES = 1 << 20,
  /* Pages are claimed in steps of this size. A node that cannot give each rank one step shares nothing. */
  COMMIT_BYTES = 64 << 10,
  /* MPICH crashes where a window finds no free communicator, but a duplicate fails cleanly. */
  SPARE_COMMUNICATORS = 4,
  SIZE_CLASSES        = 48
};

struct Pool {
  MPI_Win window;
  char   *mine;
  size_t  capacity, used, committed;
  int64_t free_blocks[SIZE_CLASSES]; /* lists of blocks of CACHE_LINE_BYTES << class, linked through their first word */
  char   *segments[];
};

bool PoolClaimPages(char *memory, size_t bytes)
{
  /* Kernels before 5.14 do not know the request; there the limit taken from the free space must do. */
  return !madvise(memory, bytes, MADV_POPULATE_WRITE) || errno == EINVAL;
}

static bool Commit(Pool *pool, size_t end)
{
  if (end <= pool->committed) return true;
  end = (end + COMMIT_BYTES - 1) / COMMIT_BYTES * COMMIT_BYTES;
  if (end > pool->capacity || !PoolClaimPages(pool->mine + pool->committed, end - pool->committed)) return false;
  pool->committed = end;
  return true;
}

static PetscErrorCode ChooseCapacity(MPI_Comm node, PetscMPIInt size, const PoolLimit *limit, size_t *capacity)
{
  PetscReal      mebibytes = limit->mebibytes;
  struct statvfs space;

  PetscFunctionBegin;
  PetscOptionsBegin(node, NULL, "Node-aware shared memory options", "PetscSF");
  PetscCall(PetscOptionsReal(limit->option, limit->text, NULL, mebibytes, &mebibytes, NULL));
  PetscOptionsEnd();
  PetscCheck(mebibytes >= 0 && mebibytes <= MAX_MEBIBYTES, node, PETSC_ERR_ARG_OUTOFRANGE, "%s %g must be from 0 to %d",
             limit->option, (double)mebibytes, MAX_MEBIBYTES);
  int64_t bytes = (int64_t)(mebibytes * (1 << 20));
  /* MPI needs /dev/shm too, so half of it is left alone. */
  if (size > 1 && !statvfs("/dev/shm", &space) && space.f_blocks)
    bytes = PetscMin(bytes, (int64_t)(space.f_bavail * space.f_frsize / 2 / (size_t)size));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MIN, node));
  *capacity = (size_t)bytes / COMMIT_BYTES * COMMIT_BYTES;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AllAgree(MPI_Comm node, bool mine, bool *all)
{
  int agreed = mine;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &agreed, 1, MPI_INT, MPI_MIN, node));
  *all = agreed;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HasSpareCommunicators(MPI_Comm node, bool *spare)
{
  MPI_Comm trials[SPARE_COMMUNICATORS];
  int      made = 0;

  PetscFunctionBegin;
  while (made < SPARE_COMMUNICATORS && MPI_Comm_dup(node, &trials[made]) == MPI_SUCCESS) made++;
  for (int i = 0; i < made; i++) PetscCallMPI(MPI_Comm_free(&trials[i]));
  PetscCall(AllAgree(node, made == SPARE_COMMUNICATORS, spare));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves pool->mine NULL if the window is refused. */
static PetscErrorCode OpenWindow(MPI_Comm node, PetscMPIInt size, Pool *pool)
{
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  MPI_Info     info;
  PetscMPIInt  rank;
  void        *base;
  bool         opened;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(node, &rank));
  PetscCallMPI(MPI_Info_create(&info));
  PetscCallMPI(MPI_Info_set(info, "alloc_shared_noncontig", "true"));
  const int status = MPI_Win_allocate_shared((MPI_Aint)(pool->capacity + page), 1, info, node, &base, &pool->window);
  PetscCallMPI(MPI_Info_free(&info));
  PetscCall(AllAgree(node, status == MPI_SUCCESS, &opened));
  /* A window that only some ranks got cannot be freed. */
  if (!opened) pool->window = MPI_WIN_NULL;
  for (PetscMPIInt peer = 0; opened && peer < size; peer++) {
    MPI_Aint bytes;
    int      unit;

    PetscCallMPI(MPI_Win_shared_query(pool->window, peer, &bytes, &unit, &base));
    pool->segments[peer] = (char *)base + (page - (uintptr_t)base % page) % page;
  }
  pool->mine = pool->segments[rank];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Share(MPI_Comm node, PetscMPIInt size, Pool *pool, bool *shared)
{
  PetscFunctionBegin;
  PetscCall(HasSpareCommunicators(node, shared));
  if (!*shared) {
    PetscCall(PetscInfo(NULL, "MPI is out of communicators, so this node falls back to messages\n"));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (pool->capacity) PetscCall(OpenWindow(node, size, pool));
  PetscCall(AllAgree(node, pool->mine && Commit(pool, 1), shared));
  if (!*shared) PetscCall(PetscInfo(NULL, "Shared memory is short, so this node falls back to messages\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PoolCreate(MPI_Comm node, const PoolLimit *limit, Pool **result)
{
  PetscMPIInt size;
  bool        usable = true;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(node, &size));
  /* It outlives PETSc's allocator. */
  Pool *pool = *result = calloc(1, sizeof(Pool) + (size_t)size * sizeof(char *));
  PetscCheck(pool, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the table of segments");
  pool->window = MPI_WIN_NULL;
  for (int i = 0; i < SIZE_CLASSES; i++) pool->free_blocks[i] = NO_OFFSET;
  PetscCall(ChooseCapacity(node, size, limit, &pool->capacity));
  if (size > 1) PetscCall(Share(node, size, pool, &usable));
  else {
    void *memory =
        mmap(NULL, pool->capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (memory == MAP_FAILED) pool->capacity = 0;
    else pool->mine = pool->segments[0] = memory;
  }
  if (!usable) PetscCall(PoolDestroy(result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PoolDestroy(Pool **pool)
{
  PetscFunctionBegin;
  if ((*pool)->window != MPI_WIN_NULL) PetscCallMPI(MPI_Win_free(&(*pool)->window));
  else if ((*pool)->mine) (void)munmap((*pool)->mine, (*pool)->capacity);
  free(*pool);
  *pool = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int SizeClass(size_t bytes)
{
  int size_class = 0;

  while ((size_t)CACHE_LINE_BYTES << size_class < bytes) size_class++;
  return size_class;
}

int64_t PoolAllocate(Pool *pool, size_t bytes)
{
  if (bytes > pool->capacity) return NO_OFFSET;
  const int    size_class = SizeClass(bytes);
  const size_t rounded    = (size_t)CACHE_LINE_BYTES << size_class;
  int64_t      offset     = pool->free_blocks[size_class];

  if (offset != NO_OFFSET) memcpy(&pool->free_blocks[size_class], pool->mine + offset, sizeof(offset));
  else if (Commit(pool, pool->used + rounded)) {
    offset = (int64_t)pool->used;
    pool->used += rounded;
  }
  return offset;
}

void PoolFree(Pool *pool, int64_t offset, size_t bytes)
{
  int64_t *list = &pool->free_blocks[SizeClass(bytes)];

  memcpy(pool->mine + offset, list, sizeof(*list));
  *list = offset;
}

char *PoolSegment(const Pool *pool, PetscMPIInt node_rank)
{
  return pool->segments[node_rank];
}

size_t PoolCapacity(const Pool *pool)
{
  return pool->capacity;
}
