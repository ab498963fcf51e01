/* The kernels that vector operations run on, the host's or the device's. For the files of this folder. */
#pragma once

#include "vec/vecdevice.h"

/* Each takes arrays of the space, of any length, and logs its flops. */
typedef struct {
  const MemorySpace *space;
  PetscErrorCode (*sum)(const LinearSum *sum);
  PetscErrorCode (*pointwise)(const Pointwise *task); /* only the device's divides */
  PetscErrorCode (*dots)(size_t length, const PetscScalar x[], int count, const PetscScalar *const others[],
                         bool conjugates, PetscScalar results[]);
} VecKernels;

extern struct _VecOps petsc_ops, petsc_mpi_ops; /* of a sequential vector, and of a parallel one */

PetscErrorCode VecLearnPetscOps(void);

/* Only those have a stash to assemble. A VECMPI may lie on one rank, and a subtype may have any name. */
static inline bool VecIsBuiltOnMPI(Vec v)
{
  return v->ops->assemblybegin;
}

/* Each call looks anew, since an operand may be lent to the host for a while. The first gives the device's kernels if
   all operands are resident, and the second falls back on the host's if the first operand may use them. Otherwise they
   give NULL. The ranks may differ in this: their reductions are the same either way. */
PetscErrorCode VecFindDeviceKernels(Vec first, PetscInt count, const Vec others[], const VecKernels **kernels);
PetscErrorCode VecFindKernels(Vec first, PetscInt count, const Vec others[], const VecKernels **kernels);

/* Declares `kernels`, for the call that finds them. If there are none, the caller returns with PETSc's result. */
#define FIND_OR_RETURN(find, by_petsc)                                                                                 \
  const VecKernels *kernels;                                                                                           \
  PetscCall(find);                                                                                                     \
  if (!kernels) return by_petsc

/* For an operand that is only read. */
static inline PetscErrorCode GetOperand(Vec v, const VecKernels *kernels, const PetscScalar **array)
{
  return kernels->space->get_array(v, ACCESS_READ, (PetscScalar **)array);
}

static inline PetscErrorCode RestoreOperand(Vec v, const VecKernels *kernels, const PetscScalar **array)
{
  return kernels->space->restore_array(v, ACCESS_READ, (PetscScalar **)array);
}

/* Gives the vector the operations that gain on the host too. */
PetscErrorCode VecUseKernels(Vec v);
void           VecSetUpdateOps(struct _VecOps *ops);
void           VecSetReductionOps(struct _VecOps *ops);
/* What a vector on the device needs besides, since PETSc's own would bring it back. */
void VecSetDeviceOps(struct _VecOps *ops);
/* Only the reductions that span the ranks. */
void VecSetSumOps(struct _VecOps *ops);
/* A replacement may call the one that it found, which need not be the same on all ranks. */
bool VecHasOurSums(const struct _VecOps *ops);
