#include "support/checking.h"

#include <dlfcn.h>
#include <stddef.h>

void *FindInChecking(const char symbol[])
{
  void *library = dlopen("libnodeaware_checking.so", RTLD_NOW | RTLD_NOLOAD);

  if (!library) return NULL;
  void *found = dlsym(library, symbol);
  (void)dlclose(library);
  return found;
}

DeviceCounts TakeDeviceCounts(void)
{
  static DeviceCounts before;
  DeviceCountsFn     *count = (DeviceCountsFn *)FindInChecking("CheckingCounts");
  const DeviceCounts  last  = before;

  if (count) before = count();
  return (DeviceCounts){before.launches - last.launches, before.waits - last.waits, before.bytes - last.bytes};
}
