/* Which vectors use the device: a VECPENCIL by its options, and under -nodeaware the standard ones too. */
#include <petsc/private/vecimpl.h>

#include "base/compat.h"
#include "executor.h"
#include "register.h"
#include "vec/vecdevice.h"

static PetscErrorCode (*create_seq)(Vec), (*create_mpi)(Vec), (*set_mpi_from_options)(Vec, OptionItems);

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
  PetscCall(VecUseDevice(v, uses));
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
  PetscBool has_executor;

  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-nodeaware_executor", &has_executor));
  if (!everywhere || !has_executor) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecInitializePackage());
  PetscCall(PetscFunctionListFind(VecList, VECSEQ, &create_seq));
  PetscCall(PetscFunctionListFind(VecList, VECMPI, &create_mpi));
  PetscCall(VecRegister(VECSEQ, VecCreate_Seq_NodeAware));
  PetscCall(VecRegister(VECMPI, VecCreate_MPI_NodeAware));
  PetscFunctionReturn(PETSC_SUCCESS);
}
