/* Finds a back end's library, and opens this rank's device. */
#include <dlfcn.h>
#include <pthread.h>

#include "base/collective.h"
#include "base/module.h"
#include "base/options.h"
#include "device/device.h"

OpenDevice       device, closed_device;
static pthread_t opener;

const char *const        transport_names[] = {"staged", "gpumpi", "nccl", "nvshmem", "Transport", "", NULL};
static const char *const allocator_names[] = {"plain", "stream", "unified", "pinned", "Allocator", "", NULL};
static const char *const kernel_names[]    = {"packed", "fused",           "lines", "tiled", "all",
                                              "none",   "OptionalKernels", "",      NULL};

enum {
  ALL_KERNELS = KERNEL_SET_COUNT,
  NO_KERNELS,
  /* A level costs a device a dozen launches of some 4 us each, and the host six products at about 0.5 ns an entry. */
  HOST_LEVEL_ENTRIES = 16000,
  UNUSED_TAG         = 32749 /* a probe that finds a message makes no progress */
};

static PetscInt ReadRank(const char variable[])
{
  const char *value = getenv(variable);

  return value ? (PetscInt)(strtoul(value, NULL, 10) % INT_MAX) : PETSC_DECIDE;
}

/* A PETSc with CUDA or HIP makes this one current when it first needs a device. */
static PetscInt ForeseePetscsChoice(void)
{
  PetscInt chosen = PETSC_DECIDE;

  (void)PetscOptionsGetInt(NULL, NULL, "-device_select", &chosen, NULL);
  (void)PetscOptionsGetInt(NULL, NULL, PetscDefined(HAVE_HIP) ? "-device_select_hip" : "-device_select_cuda", &chosen,
                           NULL);
  if (chosen < 0 && getenv("TORCHELASTIC_RUN_ID")) chosen = ReadRank("LOCAL_RANK");
  return chosen < 0 ? PetscGlobalRank : chosen;
}

/* From the launcher, since the first object on the device may belong to a few ranks alone. */
static PetscInt FindNodeRank(void)
{
  const char *const names[] = {"MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID", "SLURM_LOCALID"};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(names); i++)
    if (ReadRank(names[i]) >= 0) return ReadRank(names[i]);
  return PetscGlobalRank;
}

/* A stream may wait for another rank, which may in turn wait for this rank's MPI. */
static Failure WhileWaiting(void)
{
  int found;

  if (MPI_Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, PETSC_COMM_WORLD, &found, MPI_STATUS_IGNORE)) return "MPI failed";
  return device.watch_links && device.watch_links() ? "its messages cannot arrive" : NULL;
}

static Failure AllocateForLibrary(size_t bytes, Allocator *allocator, void **memory)
{
  Buffer buffer = {0};

  if (BufferReserveFrom(&buffer, bytes, ALLOCATOR_PLAIN)) return "it is out of memory";
  *allocator = buffer.allocator;
  *memory    = buffer.memory;
  return NULL;
}

static Failure Start(const Device *calls)
{
  int     count;
  Failure failure = calls->survey(&count, &device.number);

  if (failure) return failure;
  if (device.number < 0)
    device.number =
        (int)((PetscDefined(HAVE_CUDA) || PetscDefined(HAVE_HIP) ? ForeseePetscsChoice() : FindNodeRank()) % count);
  const DeviceHooks hooks = {WhileWaiting, AllocateForLibrary,
                             calls->petsc_stream ? dlsym(RTLD_DEFAULT, calls->petsc_stream) : NULL};
  failure                 = calls->open(device.number, hooks, &device.info);
  if (failure || device.allocator != ALLOCATOR_UNIFIED || device.info.shares_unified) return failure;
  calls->close();
  return "-nodeaware_allocator unified needs a device that lets the host touch managed memory during a kernel";
}

PetscErrorCode DeviceCheckCurrent(void)
{
  const int current = device.calls->current();

  PetscFunctionBegin;
  PetscCheck(current == device.number, PETSC_COMM_SELF, PETSC_ERR_GPU,
             "The %s executor runs on device %d, but the program has since made device %d current. Choose the device "
             "before the first vector or matrix is made",
             device.name, device.number, current);
  PetscFunctionReturn(PETSC_SUCCESS);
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
  PetscCall(BufferFree(&device.dot_parts));
  PetscCall(BufferFree(&device.dot_totals));
  device.calls->close();
  closed_device = device;
  device        = (OpenDevice){0};
  return PETSC_SUCCESS;
}

static PetscErrorCode ReadOptions(MPI_Comm comm)
{
  PetscEnum sets[PETSC_STATIC_ARRAY_LENGTH(kernel_names)] = {(PetscEnum)NO_KERNELS};
  PetscInt  count                                         = PETSC_STATIC_ARRAY_LENGTH(sets);
  PetscBool given;

  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-nodeaware_device_kernels", &given));
  PetscOptionsBegin(comm, NULL, "nodeaware device options", "Sys");
  PetscCall(PetscOptionsEnum("-nodeaware_allocator", "Where the device's memory comes from", NULL, allocator_names,
                             (PetscEnum)device.allocator, (PetscEnum *)&device.allocator, NULL));
  PetscCall(PetscOptionsEnum("-nodeaware_transport", "How data travels between devices", NULL, transport_names,
                             (PetscEnum)device.transport, (PetscEnum *)&device.transport, NULL));
  device.host_level_entries = HOST_LEVEL_ENTRIES;
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-nodeaware_host_level_entries",
                               "GAMG's levels with at most this many entries on each rank run on the host", NULL, 0,
                               PETSC_INT_MAX, &device.host_level_entries));
  /* -help shows this many as the default. */
  if (PetscOptionsObject->printhelp && !given) count = 1;
  PetscCall(PetscOptionsEnumArray("-nodeaware_device_kernels", "Kernels to use that no card has run yet", NULL,
                                  kernel_names, sets, &count, &given));
  PetscOptionsEnd();
  for (PetscInt i = 0; given && i < count; i++)
    for (int set = 0; set < KERNEL_SET_COUNT; set++)
      device.uses[set] |= (int)sets[i] == set || (int)sets[i] == ALL_KERNELS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *Advise(const char name[])
{
  if (!strcmp(name, "cuda")) return "It needs nodeaware built with nvcc on the path, and an NVIDIA GPU with its driver";
  if (!strcmp(name, "hip")) return "It needs nodeaware built by make HIP=yes, and an AMD GPU with its driver";
  if (!strcmp(name, "sycl"))
    return "It needs nodeaware built by make SYCL=path/to/icpx, and a device that sycl-ls lists";
  return "Choose cpu, reference, cuda, hip or sycl";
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
    if (!failure) failure = Start(calls);
  }
  if (calls && !failure) {
    device.calls = calls;
    opener       = pthread_self();
    PetscCall(PetscStrncpy(device.name, name, sizeof(device.name)));
    PetscCall(PetscRegisterFinalize(Close));
    PetscCall(PetscInfo(NULL, "The %s executor runs on device %d, %s\n", name, device.number, device.info.model));
  }
  PetscCall(NodeAwareCheckAll(comm, !failure, PETSC_ERR_GPU_RESOURCE, "-nodeaware_executor %s cannot start: %s. %s",
                              name, failure, Advise(name)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
