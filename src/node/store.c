#include "node/store.h"

#include <sys/mman.h>
#include <unistd.h>

#include "device/device.h"

enum {
  /* From here on memory is mapped: its pages come zeroed when first used, and may be huge ones. */
  MAPPED_BYTES = 1 << 20
};

static void *AllocatePrivately(size_t bytes)
{
  void *memory;

  if (bytes < MAPPED_BYTES) return posix_memalign(&memory, CACHE_LINE_BYTES, bytes) ? NULL : memset(memory, 0, bytes);
  memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return NULL;
  (void)madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

static size_t WholePages(size_t bytes)
{
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);

  return (bytes + page - 1) / page * page;
}

PetscErrorCode StoreReserve(Store *store, Heap *heap, size_t count)
{
  const size_t bytes = count * sizeof(PetscScalar);

  PetscFunctionBegin;
  if (count <= store->count) PetscFunctionReturn(PETSC_SUCCESS);
  StoreFree(store);
  PetscCheck(count <= PTRDIFF_MAX / sizeof(PetscScalar), PETSC_COMM_SELF, PETSC_ERR_MEM,
             "No memory for a field of %zu values", count);
  const int64_t offset = heap ? HeapAllocate(heap, WholePages(bytes)) : NO_OFFSET;
  if (offset != NO_OFFSET) {
    store->values = (PetscScalar *)WindowAddress(HeapWindow(heap), offset);
    store->heap   = heap;
  } else {
    if (heap) PetscCall(PetscInfo(NULL, "Shared memory is short, so a field of %zu bytes is private\n", bytes));
    store->values = AllocatePrivately(bytes);
  }
  PetscCheck(store->values, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for a field of %zu bytes", bytes);
  store->count = count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void StorePin(Store *store)
{
  const size_t bytes = store->count * sizeof(PetscScalar);

  if (!store->is_pinned && bytes >= MAPPED_BYTES) store->is_pinned = device.calls->pin(store->values, bytes);
}

void StoreFree(Store *store)
{
  const size_t bytes = store->count * sizeof(PetscScalar);

  if (store->is_pinned && device.calls) device.calls->unpin(store->values);
  if (store->heap) HeapFree(store->heap, HeapOffset(store->heap, store->values), WholePages(bytes));
  else if (bytes < MAPPED_BYTES) free(store->values);
  else (void)munmap(store->values, bytes);
  *store = (Store){0};
}
