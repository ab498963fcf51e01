#include "sparse/formats/array.h"

#include "base/spare.h"

PetscErrorCode ArraySetCapacity(Array *array, size_t capacity)
{
  const Executor *executor = array->executor;
  const size_t    bytes    = capacity * array->item_bytes;
  void           *items    = NULL;

  PetscFunctionBegin;
  if (capacity == array->capacity) PetscFunctionReturn(PETSC_SUCCESS);
  if (capacity) {
    items = executor->allocate(bytes);
    PetscCheck(items, PETSC_COMM_SELF, PETSC_ERR_MEM,
               "No memory for %zu bytes of a packed matrix; -mat_distdiag_format csr needs none", bytes);
    executor->copy(items, array->items, array->count * array->item_bytes);
  }
  executor->release(array->items);
  SpareMemoryReturn(ArrayBytes(array));
  SpareMemoryTake(bytes);
  array->items    = items;
  array->capacity = capacity;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ArrayFree(Array *array)
{
  PetscFunctionBegin;
  array->count = 0;
  PetscCall(ArraySetCapacity(array, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}
