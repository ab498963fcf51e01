#include "sparse/formats/array.h"

#include <sys/mman.h>

#include "base/spare.h"
#include "kernels/cpu/threaded.h"

enum {
  CACHE_LINE = 64,
  HUGE_PAGE  = 2 << 20
};

static void *Allocate(size_t bytes)
{
  /* From two huge pages on, they save more in page faults and TLB misses than rounding wastes. */
  const bool large  = bytes >= 2 * (size_t)HUGE_PAGE;
  void      *memory = NULL;

  if (posix_memalign(&memory, large ? HUGE_PAGE : CACHE_LINE, bytes)) return NULL;
  if (large) (void)madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

PetscErrorCode ArraySetCapacity(Array *array, size_t capacity)
{
  const size_t bytes = capacity * array->item_bytes;
  void        *items = NULL;

  PetscFunctionBegin;
  if (capacity == array->capacity) PetscFunctionReturn(PETSC_SUCCESS);
  if (capacity) {
    items = Allocate(bytes);
    PetscCheck(items, PETSC_COMM_SELF, PETSC_ERR_MEM,
               "No memory for %zu bytes of a packed matrix; -mat_distdiag_format csr needs none", bytes);
    ThreadsCopy(items, array->items, array->count * array->item_bytes);
  }
  free(array->items);
  SpareMemoryReturn(ArrayBytes(array));
  SpareMemoryTake(bytes);
  array->items    = items;
  array->capacity = capacity;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ArrayFree(Array *array)
{
  array->count = 0;
  return ArraySetCapacity(array, 0);
}
