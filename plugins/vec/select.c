/* Which vectors use our kernels or the device: a VECPENCIL, and under -nodeaware the standard ones too. */
#include "executor.h"
#include "vec/kernels.h"

static PetscErrorCode VecSetFromOptions_NodeAware(Vec v, OptionItems PetscOptionsObject)
{
  const PetscObject object = (PetscObject)v;
  bool              resident;

  PetscFunctionBegin;
  if (VecIsBuiltOnMPI(v) && petsc_mpi_ops.setfromoptions)
    PetscCall(petsc_mpi_ops.setfromoptions(v, PetscOptionsObject));
  PetscCall(VecChooseHostKernels(v, object->options, object->prefix));
  PetscCall(VecIsResident(v, &resident));
  const MemorySpace *const present = resident ? &device_space : &host_space, *space = present;
  PetscCall(ExecutorReadSpace(object->comm, object->options, object->prefix, &space));
  if (space != present) PetscCall(space->adopt(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecFollowExecutor(Vec v)
{
  const PetscOptions options = ((PetscObject)v)->options;
  const MemorySpace *space   = &host_space;

  PetscFunctionBegin;
  if (v->ops->setfromoptions == VecSetFromOptions_NodeAware) PetscFunctionReturn(PETSC_SUCCESS);
  v->ops->setfromoptions = VecSetFromOptions_NodeAware;
  PetscCall(VecChooseHostKernels(v, options, NULL));
  PetscCall(ExecutorReadSpace(PETSC_COMM_SELF, options, NULL, &space));
  PetscCall(VecUseKernels(v));
  PetscCall(space->adopt(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecUseHostKernels(Vec v)
{
  PetscCall(VecLearnPetscOps());
  if (v->ops->axpy != petsc_ops.axpy) return PETSC_SUCCESS;
  PetscCall(VecChooseHostKernels(v, ((PetscObject)v)->options, NULL));
  return VecUseKernels(v);
}
