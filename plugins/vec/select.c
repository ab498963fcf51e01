/* Which vectors use our kernels or the device: a VECPENCIL, and under -nodeaware the standard ones too. */
#include "base/compat.h"
#include "executor.h"
#include "register.h"
#include "vec/kernels.h"

static PetscErrorCode (*create_seq)(Vec), (*create_mpi)(Vec), (*set_mpi_from_options)(Vec, OptionItems);

struct _VecOps  petsc_ops;
const Executor *vector_executor;

PetscErrorCode VecUseKernels(Vec v, bool on_device)
{
  Vec fresh;

  PetscFunctionBegin;
  if (!petsc_ops.set) {
    /* This way of making one passes by the constructors that -nodeaware replaces. */
    PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, 0, NULL, &fresh));
    petsc_ops = *fresh->ops;
    PetscCall(VecDestroy(&fresh));
  }
  PetscCall(ExecutorOfVectors(((PetscObject)v)->options, &vector_executor));
  VecSetUpdateOps(v->ops, on_device);
  VecSetReductionOps(v->ops, on_device);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecSetFromOptions_Device(Vec v, OptionItems PetscOptionsObject)
{
  const PetscObject object = (PetscObject)v;
  bool              uses;

  PetscFunctionBegin;
  if (v->map->size > 1 && set_mpi_from_options) PetscCall(set_mpi_from_options(v, PetscOptionsObject));
  PetscCall(VecIsResident(v, &uses));
  const bool used = uses;
  PetscCall(ExecutorNamesDevice(object->comm, object->options, object->prefix, &uses));
  if (uses != used) PetscCall(VecUseDevice(v, uses));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecFollowExecutor(Vec v)
{
  bool uses = false;

  PetscFunctionBegin;
  if (v->ops->setfromoptions == VecSetFromOptions_Device) PetscFunctionReturn(PETSC_SUCCESS);
  if (v->map->size > 1) set_mpi_from_options = v->ops->setfromoptions;
  v->ops->setfromoptions = VecSetFromOptions_Device;
  PetscCall(ExecutorNamesDevice(PETSC_COMM_SELF, ((PetscObject)v)->options, NULL, &uses));
  PetscCall(uses ? VecUseDevice(v, true) : VecUseKernels(v, false));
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
  if (!wanted) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecInitializePackage());
  PetscCall(PetscFunctionListFind(VecList, VECSEQ, &create_seq));
  PetscCall(PetscFunctionListFind(VecList, VECMPI, &create_mpi));
  PetscCall(VecRegister(VECSEQ, VecCreate_Seq_NodeAware));
  PetscCall(VecRegister(VECMPI, VecCreate_MPI_NodeAware));
  PetscFunctionReturn(PETSC_SUCCESS);
}
