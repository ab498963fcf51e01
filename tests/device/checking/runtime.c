#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/checking/checking.h"

static bool Pin(void *memory, size_t bytes)
{
  return true;
}

static void Unpin(void *memory)
{
}

enum {
  MANY_DEVICES = 1024
};

static int opened;

static int ReadNumber(const char variable[], int otherwise)
{
  const char *given = getenv(variable);

  return given ? (int)strtol(given, NULL, 10) : otherwise;
}

static Failure Survey(int *count, int *chosen)
{
  *count  = ReadNumber("CHECKING_DEVICES", MANY_DEVICES);
  *chosen = ReadNumber("CHECKING_CURRENT", -1);
  return *count < 1 ? "no checking device was found" : NULL;
}

static Failure Open(int number, DeviceHooks given, DeviceInfo *info)
{
  /* The first rank of this emulated node stands for it. */
  const int node = ReadNumber("PMI_RANK", 0) - ReadNumber("MPI_LOCALRANKID", 0);

  hooks  = given;
  opened = number;
  *info  = (DeviceInfo){.model = "the host", .shares_unified = !getenv("CHECKING_NO_UNIFIED")};
  memcpy(info->identity, (int[]){node, number}, 2 * sizeof(int));
  return NULL;
}

static int Current(void)
{
  return ReadNumber("CHECKING_CURRENT", opened);
}

static void Close(void)
{
  for (Stream stream = 0; stream < STREAM_COUNT; stream++) (void)Wait(stream);
  if (HoldsMemory()) (void)fputs("checking executor: memory was not released\n", stderr);
}

const Device *NodeAwareDeviceTable(void)
{
  static Device device = {.fingerprint       = DEVICE_FINGERPRINT,
                          .petsc_memory_type = 1, /* as CUDA's, which a test's own vector type can claim */
                          .survey            = Survey,
                          .current           = Current,
                          .open              = Open,
                          .close             = Close,
                          .pin               = Pin,
                          .unpin             = Unpin,
                          .order             = Order,
                          .wait              = WaitAndCount};

  AddMemory(&device);
  AddKernels(&device);
  AddLibraries(&device);
  AddLink(&device);
  AddSymmetricHeap(&device);
  return &device;
}
