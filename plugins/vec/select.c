/* Which vectors use our kernels or the device: a VECPENCIL, and under -nodeaware the standard ones too. */
#include "base/lock.h"
#include "executor.h"
#include "register.h"
#include "vec/kernels.h"
#include "vec/sums.h"

/* Whether the vector is tuned. None has it until some vector is not, and a duplicate inherits it. */
#define TUNED_KEY "VecIsTuned"

static PetscErrorCode (*create_seq)(Vec), (*create_mpi)(Vec);
static _Atomic bool some_are_untuned;

struct _VecOps  petsc_ops, petsc_mpi_ops;
const Executor *vector_executor;

/* This way of making them passes by the constructors that -nodeaware replaces. */
static PetscErrorCode ReadFreshOps(void)
{
  Vec sequential, parallel;

  PetscFunctionBegin;
  if (petsc_ops.set) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, 0, NULL, &sequential));
  PetscCall(VecCreateMPIWithArray(PETSC_COMM_SELF, 1, 0, 0, NULL, &parallel));
  petsc_ops       = *sequential->ops;
  petsc_mpi_ops   = *parallel->ops;
  vector_executor = ExecutorCpu(INSTRUCTIONS_AVX2);
  PetscCall(VecDestroy(&parallel));
  PetscCall(VecDestroy(&sequential));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecLearnPetscOps(void)
{
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

  PetscCallLocked(&lock, ReadFreshOps());
  return PETSC_SUCCESS;
}

PetscErrorCode VecUseKernels(Vec v, bool on_device)
{
  PetscCall(VecLearnPetscOps());
  VecSetUpdateOps(v->ops, on_device);
  VecSetReductionOps(v->ops, on_device);
  return PETSC_SUCCESS;
}

PetscErrorCode VecIsTuned(Vec v, bool *tuned)
{
  const bool *choice = NULL;

  if (some_are_untuned) PetscCall(PetscObjectContainerQuery((PetscObject)v, TUNED_KEY, (void **)&choice));
  *tuned = vector_executor->is_tuned && (!choice || *choice);
  return PETSC_SUCCESS;
}

PetscErrorCode VecChooseHostKernels(Vec v, PetscOptions options, const char prefix[])
{
  static bool choices[] = {false, true};
  bool        tuned;

  PetscFunctionBegin;
  PetscCall(ExecutorTunesVectors(options, prefix, &tuned));
  if (!tuned) some_are_untuned = true;
  if (some_are_untuned) PetscCall(ComposeLocally((PetscObject)v, TUNED_KEY, &choices[tuned], NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecSetFromOptions_NodeAware(Vec v, OptionItems PetscOptionsObject)
{
  const PetscObject object = (PetscObject)v;
  bool              uses;

  PetscFunctionBegin;
  if (VecIsBuiltOnMPI(v) && petsc_mpi_ops.setfromoptions)
    PetscCall(petsc_mpi_ops.setfromoptions(v, PetscOptionsObject));
  PetscCall(VecChooseHostKernels(v, object->options, object->prefix));
  PetscCall(VecIsResident(v, &uses));
  const bool used = uses;
  PetscCall(ExecutorNamesDevice(object->comm, object->options, object->prefix, &uses));
  if (uses != used) PetscCall(VecUseDevice(v, uses));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecFollowExecutor(Vec v)
{
  const PetscOptions options = ((PetscObject)v)->options;
  bool               uses    = false;

  PetscFunctionBegin;
  if (v->ops->setfromoptions == VecSetFromOptions_NodeAware) PetscFunctionReturn(PETSC_SUCCESS);
  v->ops->setfromoptions = VecSetFromOptions_NodeAware;
  PetscCall(VecChooseHostKernels(v, options, NULL));
  PetscCall(ExecutorNamesDevice(PETSC_COMM_SELF, options, NULL, &uses));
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
  PetscCall(VecAllowNodeSums(wanted));
  if (!wanted) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecInitializePackage());
  PetscCall(PetscFunctionListFind(VecList, VECSEQ, &create_seq));
  PetscCall(PetscFunctionListFind(VecList, VECMPI, &create_mpi));
  PetscCall(VecRegister(VECSEQ, VecCreate_Seq_NodeAware));
  PetscCall(VecRegister(VECMPI, VecCreate_MPI_NodeAware));
  PetscFunctionReturn(PETSC_SUCCESS);
}
