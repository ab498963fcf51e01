/* Where an object's arrays lie. It keeps one of these two tables, and reaches every vector through it. */
#pragma once

#include <petscvec.h>

#include "kernels/executor.h"
#include "node/memory.h"

typedef enum {
  ACCESS_ADDRESS = 0, /* neither reads nor writes */
  ACCESS_READ    = 1,
  ACCESS_WRITE   = 2, /* of every entry */
  ACCESS_UPDATE  = ACCESS_READ | ACCESS_WRITE
} Access;

typedef PetscErrorCode ArrayAccessFn(Vec v, Access access, PetscScalar **array);

typedef struct {
  const Memory *memory; /* work arrays, and assignments between arrays */

  /* Any vector will do: one that lives elsewhere is copied. Every get has its restore, with the same access. */
  ArrayAccessFn *get_array, *restore_array;
  /* For work that spans two calls: the Begin gets and suspends, the End resumes and restores. The address stays. */
  ArrayAccessFn *suspend_array, *resume_array;
  /* Not collective. The vector lives here from now on, if it is a standard vector or a VECPENCIL. */
  PetscErrorCode (*adopt)(Vec v);
} MemorySpace;

/* The second needs an open device. */
extern const MemorySpace host_space, device_space;
