/* Which vectors use our kernels or the device: a VECPENCIL, and under -nodeaware the standard ones too. */
#include "executor.h"
#include "register.h"
#include "vec/kernels.h"
#include "vec/sums.h"

static PetscErrorCode (*create_seq)(Vec), (*create_mpi)(Vec);

static PetscErrorCode VecSetFromOptions_NodeAware(Vec v, OptionItems PetscOptionsObject)
{
  const PetscObject  object = (PetscObject)v;
  const MemorySpace *present;

  PetscFunctionBegin;
  if (VecIsBuiltOnMPI(v) && petsc_mpi_ops.setfromoptions)
    PetscCall(petsc_mpi_ops.setfromoptions(v, PetscOptionsObject));
  PetscCall(VecChooseHostKernels(v, object->options, object->prefix));
  PetscCall(VecGetSpace(v, &present));
  const MemorySpace *space = present;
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

static PetscErrorCode VecCreate_Seq_NodeAware(Vec v)
{
  PetscCall(create_seq(v));
  return VecFollowExecutor(v);
}

static PetscErrorCode VecCreate_MPI_NodeAware(Vec v)
{
  PetscCall(create_mpi(v));
  return VecFollowExecutor(v);
}

/* VECSTANDARD's constructor goes on to one of these two. */
PetscErrorCode NodeAwareRegisterVec(PetscBool everywhere)
{
  PetscBool wanted = everywhere;

  PetscFunctionBegin;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "nodeaware vector options", "Vec");
  PetscCall(PetscOptionsBool("-nodeaware_vectors", "Speed up every standard vector, as -nodeaware does", NULL, wanted,
                             &wanted, NULL));
  PetscOptionsEnd();
  PetscCall(VecAllowNodeSums(wanted));
  if (!wanted) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecInitializePackage());
  PetscCall(PetscFunctionListFind(VecList, VECSEQ, &create_seq));
  PetscCall(PetscFunctionListFind(VecList, VECMPI, &create_mpi));
  PetscCall(VecRegister(VECSEQ, VecCreate_Seq_NodeAware));
  PetscCall(VecRegister(VECMPI, VecCreate_MPI_NodeAware));
  PetscFunctionReturn(PETSC_SUCCESS);
}
