#include "vec/kernels.h"

#include "base/lock.h"
#include "executor.h"
#include "kernels/cpu/threaded.h"

/* Whether the vector is tuned. None has it until some vector is not, and a duplicate inherits it. */
#define TUNED_KEY "VecIsTuned"

static _Atomic bool    some_are_untuned;
static const Executor *host_executor;

struct _VecOps petsc_ops, petsc_mpi_ops;

/* This way of making them passes by the constructors that -nodeaware replaces. */
static PetscErrorCode ReadFreshOps(void)
{
  Vec sequential, parallel;

  PetscFunctionBegin;
  if (petsc_ops.set) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, 0, NULL, &sequential));
  PetscCall(VecCreateMPIWithArray(PETSC_COMM_SELF, 1, 0, 0, NULL, &parallel));
  petsc_ops     = *sequential->ops;
  petsc_mpi_ops = *parallel->ops;
  host_executor = ExecutorCpu(INSTRUCTIONS_AVX2);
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

PetscErrorCode VecUseKernels(Vec v)
{
  PetscCall(VecLearnPetscOps());
  VecSetUpdateOps(v->ops);
  VecSetReductionOps(v->ops);
  return PETSC_SUCCESS;
}

static PetscErrorCode SumOnHost(const LinearSum *sum)
{
  SweepSum(host_executor, sum);
  return PetscLogFlops(LinearSumFlops(sum));
}

static PetscErrorCode PointwiseOnHost(const Pointwise *task)
{
  SweepPointwise(host_executor, task);
  return PetscLogFlops((double)task->count);
}

static PetscErrorCode DotsOnHost(size_t length, const PetscScalar x[], int count, const PetscScalar *const others[],
                                 bool conjugates, PetscScalar results[])
{
  SweepDots(host_executor, length, x, count, others, results);
  return PetscLogFlops(2.0 * count * (double)length);
}

static PetscErrorCode PointwiseOnDevice(const Pointwise *task)
{
  DeviceLaunch(pointwise, task->count, task);
  return DeviceLogFlops((double)task->count);
}

static const VecKernels host_kernels   = {&host_space, SumOnHost, PointwiseOnHost, DotsOnHost};
static const VecKernels device_kernels = {&device_space, DeviceSum, PointwiseOnDevice, DeviceDots};

PetscErrorCode VecFindDeviceKernels(Vec first, PetscInt count, const Vec others[], const VecKernels **kernels)
{
  bool resident = device.calls;

  if (resident) PetscCall(VecIsResident(first, &resident));
  for (PetscInt i = 0; resident && i < count; i++) PetscCall(VecIsResident(others[i], &resident));
  *kernels = resident ? &device_kernels : NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode VecFindKernels(Vec first, PetscInt count, const Vec others[], const VecKernels **kernels)
{
  const bool *tuned = NULL;

  PetscCall(VecFindDeviceKernels(first, count, others, kernels));
  if (*kernels) return PETSC_SUCCESS;
  if (some_are_untuned) PetscCall(PetscObjectContainerQuery((PetscObject)first, TUNED_KEY, (void **)&tuned));
  if (host_executor->is_tuned && (!tuned || *tuned)) *kernels = &host_kernels;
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
