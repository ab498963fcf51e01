/* Arrays of scalars in the host's memory or in the device's, behind one table of operations. */
#pragma once

#include "device/device.h"
#include "node/store.h"

/* Starts as zero, and serves one Memory. */
typedef struct {
  PetscScalar *values;
  Store        store;
  Buffer       buffer;
} WorkArray;

typedef struct {
  bool on_device; /* only for choosing an object's own table of operations */

  /* Keeps an array that is large enough. The host's comes from the heap, unless that is NULL. */
  PetscErrorCode (*reserve)(WorkArray *work, Heap *heap, size_t count);
  /* to = from, or to += from. NULL stands for zeros. */
  PetscErrorCode (*assign)(size_t count, PetscScalar to[], const PetscScalar from[], bool adds);
  /* Returns once the work that was queued on these arrays is done. */
  PetscErrorCode (*wait)(void);
  PetscErrorCode (*log_flops)(double flops);
} Memory;

/* The second needs an open device. */
extern const Memory host_memory, device_memory;

PetscErrorCode WorkArrayFree(WorkArray *work);

static inline size_t WorkArrayBytes(const WorkArray *work)
{
  return work->store.count * sizeof(PetscScalar) + work->buffer.bytes;
}
