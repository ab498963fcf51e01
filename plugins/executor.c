#include "executor.h"

#include <nodeaware.h>
#include <petsc/private/petscimpl.h>

#include "base/module.h"
#include "base/options.h"
#include "base/spare.h"
#include "device/device.h"
#include "kernels/cpu/threaded.h"
#include "overrides/overrides.h"
#include "register.h"

enum {
  NAME_BYTES  = 64,
  MAX_THREADS = 1024
};

/* Products with dense and sparse matrices stay on the host, with its kernels. */
static const Executor *ExecutorOfDevice(void)
{
  static Executor executor;

  executor                 = *ExecutorCpu(INSTRUCTIONS_AVX512);
  executor.name            = device.name;
  executor.instruction_set = device.info.model;
  executor.packs           = false;
  executor.on_device       = true;
  return &executor;
}

static Instructions MostInstructions(bool portable, bool avx512)
{
  return portable ? INSTRUCTIONS_PORTABLE : avx512 ? INSTRUCTIONS_AVX512 : INSTRUCTIONS_AVX2;
}

/* Collective. Any name but those of the host's two executors is a back end's. */
static PetscErrorCode ChooseExecutor(MPI_Comm comm, const char name[], Instructions most, const Executor **executor)
{
  if (!strcmp(name, "reference")) *executor = ExecutorReference();
  else if (!strcmp(name, "cpu")) *executor = ExecutorCpu(most);
  else {
    PetscCall(DeviceOpen(comm, name));
    PetscCall(RedirectVecSetType());
    *executor = ExecutorOfDevice();
  }
  return PETSC_SUCCESS;
}

PetscErrorCode ExecutorReadOptions(PetscObject owner, const char prefix[], const Executor **executor)
{
  PetscBool portable = (PetscBool)(*executor == ExecutorCpu(INSTRUCTIONS_PORTABLE));
  PetscBool avx512   = (PetscBool)(*executor != ExecutorCpu(INSTRUCTIONS_AVX2));
  char      name[NAME_BYTES];

  PetscFunctionBegin;
  PetscCall(PetscStrncpy(name, (*executor)->name, sizeof(name)));
  PetscOptionsBegin(owner->comm, prefix, "nodeaware executor options", "Sys");
  PetscOptionsObject->options = owner->options;
  PetscCall(PetscOptionsString("-nodeaware_executor",
                               "Where data lives and kernels run: cpu, reference, cuda, hip or sycl", NULL, name, name,
                               sizeof(name), NULL));
  PetscCall(PetscOptionsBool("-nodeaware_cpu_portable", "Use no processor-specific kernels", NULL, portable, &portable,
                             NULL));
  PetscCall(
      PetscOptionsBool("-nodeaware_cpu_avx512", "Use AVX-512 where the processor has it", NULL, avx512, &avx512, NULL));
  PetscOptionsEnd();
  PetscCall(ChooseExecutor(owner->comm, name, MostInstructions(portable, avx512), executor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExecutorReadSpace(MPI_Comm comm, PetscOptions options, const char prefix[], const MemorySpace **space)
{
  char            name[NAME_BYTES] = "";
  const Executor *executor;
  PetscBool       set;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(options, prefix, "-nodeaware_executor", name, sizeof(name), &set));
  if (!set) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ChooseExecutor(comm, name, INSTRUCTIONS_PORTABLE, &executor));
  *space = executor->on_device ? &device_space : &host_space;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExecutorReadHost(PetscOptions options, const Executor **executor)
{
  PetscBool portable = PETSC_FALSE, avx512 = PETSC_TRUE;

  PetscCall(PetscOptionsGetBool(options, NULL, "-nodeaware_cpu_portable", &portable, NULL));
  PetscCall(PetscOptionsGetBool(options, NULL, "-nodeaware_cpu_avx512", &avx512, NULL));
  *executor = ExecutorCpu(MostInstructions(portable, avx512));
  return PETSC_SUCCESS;
}

PetscErrorCode ExecutorTunesVectors(PetscOptions options, const char prefix[], bool *tuned)
{
  const char *prefixes[]       = {NULL, prefix};
  char        name[NAME_BYTES] = "";
  PetscBool   portable         = PETSC_FALSE;

  PetscFunctionBegin;
  for (int i = 0; i < (prefix ? 2 : 1); i++) {
    PetscCall(PetscOptionsGetString(options, prefixes[i], "-nodeaware_executor", name, sizeof(name), NULL));
    PetscCall(PetscOptionsGetBool(options, prefixes[i], "-nodeaware_cpu_portable", &portable, NULL));
  }
  *tuned = strcmp(name, "reference") != 0 && !portable;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeAwareRegisterThreads(void)
{
  PetscInt       count        = 1;
  ParallelForFn *parallel_for = NULL;
  const char    *failure      = NULL;

  PetscFunctionBegin;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "nodeaware thread options", "Sys");
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-nodeaware_threads", "OpenMP threads of each rank's cpu executor",
                               NULL, 1, MAX_THREADS, &count));
  PetscOptionsEnd();
#ifndef _OPENMP
  PetscCheck(count == 1, PETSC_COMM_WORLD, PETSC_ERR_SUP_SYS, "-nodeaware_threads needs a compiler with OpenMP");
#endif
  const int granted = 1 + SpareMemoryTakeStacks((int)count - 1);
  if (granted < count) PetscCall(PetscInfo(NULL, "Memory is short, so this rank runs %d threads\n", granted));

  if (granted > 1)
    failure = ModuleFind("libnodeaware-openmp.so", MODULE_LOCAL, "NodeAwareParallelFor", (void **)&parallel_for);
  PetscCheck(!failure, PETSC_COMM_SELF, PETSC_ERR_LIB, "-nodeaware_threads cannot open OpenMP: %s", failure);
  ExecutorSetThreads(granted, parallel_for);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  NodeAwareGetDeviceTraffic - Gives the bytes that this rank has copied between its device and the host

  Not Collective

  Output Parameters:
+ uploaded   - the bytes of vectors and matrices copied to the device, or `NULL`
. downloaded - the bytes of vectors and matrices copied to the host, or `NULL`
- staged     - the bytes of the packed messages of halos and transposes, in both directions, or `NULL`

  Level: advanced

  Note:
  The counts start when `-nodeaware_executor` opens a device. Without one they are zero.

.seealso: `NodeAwareInitializePackage()`, `MATDISTDIAG`, `VECPENCIL`, `DMPENCIL`
@*/
PetscErrorCode NodeAwareGetDeviceTraffic(PetscInt64 *uploaded, PetscInt64 *downloaded, PetscInt64 *staged)
{
  if (uploaded) *uploaded = device.uploaded;
  if (downloaded) *downloaded = device.downloaded;
  if (staged) *staged = device.staged;
  return PETSC_SUCCESS;
}
