#include "node/window.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/spare.h"
#include "node/shared_file.h"

#ifndef MADV_POPULATE_WRITE
  #define MADV_POPULATE_WRITE 23
#endif

enum {
  /* A multiple of any page size. A node that cannot give each rank this much shares nothing. */
  FIRST_CHUNK_BYTES = 64 << 10,
  MAX_CHUNKS        = 32,
  /* Those of the first 8 MiB stay mapped, so that small objects come and go with no system call. */
  LASTING_CHUNKS = 8,
  /* A segment of this many capacities has a chunk for a block of the whole capacity. */
  SEGMENT_CAPACITIES = 4,
  /* MPI needs /dev/shm too. It is left half of what was free, or this much if that is less. */
  MAX_RESERVE_BYTES = 1 << 30
};

typedef struct {
  char  *address;
  size_t holds;
} Chunk;

/* It outlives PETSc's allocator. */
struct Window {
  int         file; /* NO_FILE for private memory */
  PetscMPIInt rank, size;
  int64_t     segment_bytes, reserve_bytes;
  char       *loan; /* addresses set aside for ViewBorrow(), which therefore needs no new ones */
  size_t      loan_bytes;
  Chunk       chunks[][MAX_CHUNKS];
};

static int ChunkOf(int64_t offset)
{
  return offset < FIRST_CHUNK_BYTES ? 0 : 64 - __builtin_clzll((uint64_t)offset / FIRST_CHUNK_BYTES);
}

static int64_t ChunkStart(int index)
{
  return index > 0 ? (int64_t)FIRST_CHUNK_BYTES << (PetscMin(index, MAX_CHUNKS) - 1) : 0;
}

static size_t ChunkBytes(const Window *window, int index)
{
  return (size_t)(PetscMin(ChunkStart(index + 1), window->segment_bytes) - ChunkStart(index));
}

int64_t WindowChunkEnd(const Window *window, int64_t offset)
{
  return PetscMin(ChunkStart(ChunkOf(offset) + 1), window->segment_bytes);
}

static off_t FilePosition(const Window *window, PetscMPIInt rank, int64_t offset)
{
  return rank * window->segment_bytes + offset;
}

static bool Hold(Window *window, PetscMPIInt rank, int index)
{
  Chunk *chunk = &window->chunks[rank][index];

  if (!chunk->address) {
    const size_t bytes = ChunkBytes(window, index);
    const int    kind  = window->file == NO_FILE ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;

    if (bytes > SpareMemoryLeft()) return false;
    char *address =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, kind, window->file, FilePosition(window, rank, ChunkStart(index)));
    if (address == MAP_FAILED) return false;
    SpareMemoryTake(bytes);
    /* A core dump would fill the holes. */
    (void)madvise(address, bytes, MADV_DONTDUMP);
    chunk->address = address;
  }
  chunk->holds++;
  return true;
}

static void Unmap(Window *window, PetscMPIInt rank, int index)
{
  (void)munmap(window->chunks[rank][index].address, ChunkBytes(window, index));
  SpareMemoryReturn(ChunkBytes(window, index));
  window->chunks[rank][index].address = NULL;
}

static void Drop(Window *window, PetscMPIInt rank, int index)
{
  if (!--window->chunks[rank][index].holds && index >= LASTING_CHUNKS) Unmap(window, rank, index);
}

static char *Address(const Window *window, PetscMPIInt rank, int64_t offset)
{
  const int index = ChunkOf(offset);

  return window->chunks[rank][index].address + (offset - ChunkStart(index));
}

/* The most for a segment of a file that all ranks may write, and may map whole. */
static int64_t LargestSegment(PetscMPIInt size)
{
  size_t        bytes = PetscMin(SpareMemoryLeft(), (size_t)INT64_MAX);
  struct rlimit limit;

  if (size > 1 && !getrlimit(RLIMIT_FSIZE, &limit)) bytes = PetscMin(bytes, limit.rlim_cur);
  return (int64_t)(bytes / (size_t)size);
}

static int64_t FreeBytes(const struct statvfs *space)
{
  return space->f_blocks ? (int64_t)(space->f_bavail * space->f_frsize) : INT64_MAX;
}

static Window *AllocateWindow(PetscMPIInt rank, PetscMPIInt size)
{
  Window *window = calloc(1, sizeof(Window) + (size_t)size * sizeof(window->chunks[0]));

  if (!window) return NULL;
  *window            = (Window){.file = NO_FILE, .rank = rank, .size = size};
  window->loan_bytes = 2 * (size_t)sysconf(_SC_PAGESIZE) + (size_t)size * CACHE_LINE_BYTES;
  window->loan       = mmap(NULL, window->loan_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (window->loan != MAP_FAILED) return window;
  free(window);
  return NULL;
}

PetscErrorCode WindowCreate(MPI_Comm node, size_t *capacity, Window **result)
{
  PetscMPIInt    rank, size;
  struct statvfs space;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(node, &rank));
  PetscCallMPI(MPI_Comm_size(node, &size));
  Window       *window = *result = AllocateWindow(rank, size);
  const int64_t free_bytes       = size > 1 && !statvfs(SHARED_FOLDER, &space) ? FreeBytes(&space) : INT64_MAX;
  int64_t       limits[] = {PetscMin((int64_t)*capacity, free_bytes / 2 / size), window ? LargestSegment(size) : 0};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, limits, 2, MPI_INT64_T, MPI_MIN, node));
  *capacity = (size_t)PetscMin(limits[0], limits[1]) / FIRST_CHUNK_BYTES * FIRST_CHUNK_BYTES;
  if (!window) PetscFunctionReturn(PETSC_SUCCESS);

  window->segment_bytes =
      PetscMin(SEGMENT_CAPACITIES * (int64_t)*capacity, limits[1] / FIRST_CHUNK_BYTES * FIRST_CHUNK_BYTES);
  window->reserve_bytes = PetscMin(free_bytes / 2, MAX_RESERVE_BYTES);
  if (size > 1 && *capacity) PetscCall(SharedFileOpen(node, size * window->segment_bytes, &window->file));
  if (size > 1 && window->file == NO_FILE) WindowDestroy(result);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void WindowDestroy(Window **owner)
{
  Window *window = *owner;

  for (PetscMPIInt rank = 0; rank < window->size; rank++)
    for (int index = 0; index < MAX_CHUNKS; index++)
      if (window->chunks[rank][index].address) Unmap(window, rank, index);
  (void)munmap(window->loan, window->loan_bytes);
  if (window->file != NO_FILE) (void)close(window->file);
  free(window);
  *owner = NULL;
}

bool WindowHold(Window *window, int64_t offset)
{
  return Hold(window, window->rank, ChunkOf(offset));
}

void WindowDrop(Window *window, int64_t offset)
{
  Drop(window, window->rank, ChunkOf(offset));
}

char *WindowAddress(const Window *window, int64_t offset)
{
  return Address(window, window->rank, offset);
}

int64_t WindowOffset(const Window *window, const void *address)
{
  for (int index = 0; ChunkStart(index) < window->segment_bytes; index++) {
    const char     *start    = window->chunks[window->rank][index].address;
    const uintptr_t distance = (uintptr_t)address - (uintptr_t)start;

    if (start && distance < ChunkBytes(window, index)) return ChunkStart(index) + (int64_t)distance;
  }
  return NO_OFFSET;
}

bool WindowClaimPages(Window *window, int64_t offset, size_t bytes)
{
  char          *pages = WindowAddress(window, offset);
  struct statvfs space;

  if (window->file == NO_FILE) return true;
  if (!fstatvfs(window->file, &space) && FreeBytes(&space) - (int64_t)bytes < window->reserve_bytes) return false;
  if (!madvise(pages, bytes, MADV_POPULATE_WRITE)) return true;
  /* Kernels before 5.14 know only this way, in which the node's ranks take turns. */
  if (errno == EINVAL && !fallocate(window->file, 0, FilePosition(window, window->rank, offset), (off_t)bytes))
    return true;
  (void)madvise(pages, bytes, MADV_REMOVE);
  return false;
}

void WindowReleasePages(Window *window, int64_t offset, size_t bytes)
{
  char *pages = WindowAddress(window, offset);

  if (madvise(pages, bytes, window->file == NO_FILE ? MADV_DONTNEED : MADV_REMOVE)) memset(pages, 0, bytes);
}

char *ViewAddress(View *view, int64_t offset)
{
  const int      index = ChunkOf(offset);
  const uint32_t bit   = UINT32_C(1) << index;

  if (!((view->held | view->refused) & bit)) {
    if (Hold(view->window, view->node_rank, index)) view->held |= bit;
    else view->refused |= bit;
  }
  return view->held & bit ? Address(view->window, view->node_rank, offset) : NULL;
}

PetscErrorCode ViewBorrow(const View *view, int64_t offset, void *address)
{
  const Window *window  = view->window;
  const int64_t in_page = offset % sysconf(_SC_PAGESIZE);
  char         *lines   = window->loan + in_page;

  PetscFunctionBegin;
  PetscCheck(mmap(window->loan, window->loan_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, window->file,
                  FilePosition(window, view->node_rank, offset - in_page)) != MAP_FAILED,
             PETSC_COMM_SELF, PETSC_ERR_SYS, "Cannot map a page of shared memory: %s", strerror(errno));
  memcpy(address, &lines, sizeof(lines));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One of `to` and `from` is NULL. */
static PetscErrorCode CopyThroughFile(const View *view, int64_t offset, size_t bytes, char to[], const char from[])
{
  const int file = view->window->file;

  PetscFunctionBegin;
  for (size_t done = 0; done < bytes;) {
    const off_t   position = FilePosition(view->window, view->node_rank, offset + (int64_t)done);
    const ssize_t count =
        to ? pread(file, to + done, bytes - done, position) : pwrite(file, from + done, bytes - done, position);

    PetscCheck(count > 0 || (count < 0 && errno == EINTR), PETSC_COMM_SELF, PETSC_ERR_SYS,
               "Cannot copy shared memory: %s", strerror(errno));
    done += (size_t)PetscMax(count, 0);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ViewRead(const View *view, int64_t offset, size_t bytes, void *to)
{
  return CopyThroughFile(view, offset, bytes, to, NULL);
}

PetscErrorCode ViewWrite(const View *view, int64_t offset, size_t bytes, const void *from)
{
  return CopyThroughFile(view, offset, bytes, NULL, from);
}

void ViewClose(View *view)
{
  for (int index = 0; view->held; index++, view->held >>= 1)
    if (view->held & 1) Drop(view->window, view->node_rank, index);
}
