/* Launches the bodies of device/kernels. */
#include "device/cuda/launch.h"

#define ADD_PLAIN(name, Task, Body)                                                                                    \
  device->name = [](const Task *task, size_t count, Stream stream) {                                                   \
    return Launch(Threads<Task, Body>, (count + GROUP_THREADS - 1) / GROUP_THREADS, task, count, stream);              \
  };
#define ADD_GROUP(name, Task, Body, Shared, phase_count)                                                               \
  device->name = [](const Task *task, size_t count, Stream stream) {                                                   \
    return Launch(Groups<Task, Shared, Body, phase_count>, count, task, count, stream);                                \
  };

void CudaAddKernels(Device *device)
{
  DEVICE_KERNELS(ADD_PLAIN, ADD_GROUP)
}
