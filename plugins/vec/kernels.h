/* The vector operations that run on our kernels, on the host or the device. For the files of this folder. */
#pragma once

#include <petsc/private/vecimpl.h>

#include "kernels/executor.h"
#include "vec/vecdevice.h"

/* The ranks may differ in this: their reductions are the same either way. */
typedef enum {
  PLACE_PETSC, /* on the host, where there are no tuned kernels */
  PLACE_HOST,
  PLACE_DEVICE /* only when all operands are resident */
} Place;

extern struct _VecOps  petsc_ops, petsc_mpi_ops; /* of a sequential vector, and of a parallel one */
extern const Executor *vector_executor;          /* the best for this processor */

PetscErrorCode VecLearnPetscOps(void);
/* False where the processor or the vector's options rule out the tuned kernels. */
PetscErrorCode VecIsTuned(Vec v, bool *tuned);

/* Only those have a stash to assemble. A VECMPI may lie on one rank, and a subtype may have any name. */
static inline bool VecIsBuiltOnMPI(Vec v)
{
  return v->ops->assemblybegin;
}

static inline PetscErrorCode FindPlace(Vec first, PetscInt count, const Vec others[], Place *place)
{
  bool resident = device.calls, tuned = false;

  if (resident) PetscCall(VecIsResident(first, &resident));
  for (PetscInt i = 0; resident && i < count; i++) PetscCall(VecIsResident(others[i], &resident));
  if (!resident) PetscCall(VecIsTuned(first, &tuned));
  *place = resident ? PLACE_DEVICE : tuned ? PLACE_HOST : PLACE_PETSC;
  return PETSC_SUCCESS;
}

/* Declares `place`. Returns from the caller with PETSc's result if that is below the lowest place. */
#define FIND_PLACE(lowest, by_petsc, first, count, ...)                                                                \
  Place place = PLACE_PETSC;                                                                                           \
  PetscCall(FindPlace(first, count, __VA_ARGS__, &place));                                                             \
  if (place < (lowest)) return by_petsc

/* For an operand that is only read. */
static inline PetscErrorCode GetOperand(Vec v, Place place, const PetscScalar **array)
{
  return VecGetArrayOn(v, place == PLACE_DEVICE, ACCESS_READ, (PetscScalar **)array);
}

static inline PetscErrorCode RestoreOperand(Vec v, Place place, const PetscScalar **array)
{
  return VecRestoreArrayOn(v, place == PLACE_DEVICE, ACCESS_READ, (PetscScalar **)array);
}

/* Without `on_device`, these leave out what PETSc does as well on the host. */
void VecSetUpdateOps(struct _VecOps *ops, bool on_device);
void VecSetReductionOps(struct _VecOps *ops, bool on_device);
/* Only the reductions that span the ranks. */
void VecSetSumOps(struct _VecOps *ops);
/* A replacement may call the one that it found, which need not be the same on all ranks. */
bool VecHasOurSums(const struct _VecOps *ops);
