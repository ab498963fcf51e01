#include "support/devices.h"

#include <dlfcn.h>
#include <petscsys.h>

void *FindInDevice(const char symbol[])
{
  char name[32] = "", file[64];

  (void)PetscOptionsGetString(NULL, NULL, "-nodeaware_executor", name, sizeof(name), NULL);
  (void)snprintf(file, sizeof(file), "libnodeaware_%s.so", name);
  void *library = dlopen(file, RTLD_NOW | RTLD_NOLOAD);
  if (!library) return NULL;
  void *found = dlsym(library, symbol);
  (void)dlclose(library);
  return found;
}

DeviceCounts TakeDeviceCounts(void)
{
  static DeviceCounts before;
  DeviceCountsFn     *count = (DeviceCountsFn *)FindInDevice("CheckingCounts");
  const DeviceCounts  last  = before;

  if (count) before = count();
  return (DeviceCounts){before.launches - last.launches, before.waits - last.waits, before.bytes - last.bytes};
}
