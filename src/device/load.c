/* Finds a back end's library, and opens this rank's device. */
#include <pthread.h>

#include "base/collective.h"
#include "base/module.h"
#include "device/device.h"

OpenDevice       device;
static pthread_t opener;

const char *const        transport_names[] = {"staged", "gpumpi", "nccl", "Transport", "", NULL};
static const char *const allocator_names[] = {"plain", "stream", "unified", "pinned", "Allocator", "", NULL};

/* From the launcher, since the first object on the device may belong to a few ranks alone. */
static int FindNodeRank(void)
{
  const char *const names[] = {"MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID", "SLURM_LOCALID"};
  PetscInt          chosen  = PETSC_DECIDE;

  /* A PETSc with CUDA makes its own choice current, so that has to be ours too. */
  if (PetscDefined(HAVE_CUDA)) {
    (void)PetscOptionsGetInt(NULL, NULL, "-device_select", &chosen, NULL);
    (void)PetscOptionsGetInt(NULL, NULL, "-device_select_cuda", &chosen, NULL);
    return chosen < 0 ? PetscGlobalRank : (int)chosen;
  }
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(names); i++) {
    const char *value = getenv(names[i]);

    if (value) return (int)(strtoul(value, NULL, 10) % INT_MAX);
  }
  return PetscGlobalRank;
}

static Failure Load(const char name[], const Device **calls)
{
  char           file[sizeof(device.name) + sizeof("libnodeaware_.so")];
  DeviceTableFn *table;

  if (!name[0] || name[strspn(name, "abcdefghijklmnopqrstuvwxyz")] || strlen(name) >= sizeof(device.name))
    return "there is no such executor";
  (void)snprintf(file, sizeof(file), "libnodeaware_%s.so", name);
  Failure failure = ModuleFind(file, MODULE_LOCAL, "NodeAwareDeviceTable", (void **)&table);
  if (failure) return failure;
  *calls = table();
  return (*calls)->fingerprint == DEVICE_FINGERPRINT ? NULL : "its library comes from another build of nodeaware";
}

static PetscErrorCode Close(void)
{
  device.calls->close();
  device = (OpenDevice){0};
  return PETSC_SUCCESS;
}

static PetscErrorCode ReadOptions(MPI_Comm comm)
{
  PetscFunctionBegin;
  PetscOptionsBegin(comm, NULL, "nodeaware device options", "Sys");
  PetscCall(PetscOptionsEnum("-nodeaware_allocator", "Where the device's memory comes from", NULL, allocator_names,
                             (PetscEnum)device.allocator, (PetscEnum *)&device.allocator, NULL));
  PetscCall(PetscOptionsEnum("-nodeaware_transport", "How data travels between devices", NULL, transport_names,
                             (PetscEnum)device.transport, (PetscEnum *)&device.transport, NULL));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceOpen(MPI_Comm comm, const char name[])
{
  const Device *calls   = NULL;
  Failure       failure = NULL;

  PetscFunctionBegin;
  if (device.calls && strcmp(device.name, name) != 0) failure = "another kind of device is in use";
  /* Its streams, handles and counters are shared by all objects. */
  if (PetscDefined(HAVE_THREADSAFETY) && device.calls && !pthread_equal(opener, pthread_self()))
    failure = "another thread has opened it";
  if (!device.calls) {
    PetscCall(ReadOptions(comm));
    failure = Load(name, &calls);
    if (!failure) failure = calls->open(FindNodeRank(), &device.info);
  }
  if (calls && !failure) {
    device.calls = calls;
    opener       = pthread_self();
    PetscCall(PetscStrncpy(device.name, name, sizeof(device.name)));
    PetscCall(PetscRegisterFinalize(Close));
    PetscCall(PetscInfo(NULL, "The %s executor runs on %s\n", name, device.info.model));
  }
  PetscCall(
      NodeAwareCheckAll(comm, !failure, PETSC_ERR_GPU_RESOURCE,
                        "-nodeaware_executor %s cannot start: %s. Choose cpu or reference, or cuda where nodeaware "
                        "was built with nvcc and there is a GPU with its driver",
                        name, failure));
  PetscFunctionReturn(PETSC_SUCCESS);
}
