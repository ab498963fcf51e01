/* Launches the bodies of device/kernels. */
#include "device/sycl/sycl_backend.h"

template <typename Shared, int PHASES, typename Body>
static Failure LaunchGroups(size_t count, Stream stream, Body body)
{
  return SyclSubmit(stream, [&](sycl::handler &handler) {
    const sycl::local_accessor<Shared> shared(1, handler);

    handler.parallel_for(sycl::nd_range<1>(count * GROUP_THREADS, GROUP_THREADS), [=](sycl::nd_item<1> item) {
      UNROLLED
      for (int phase = 0; phase < PHASES; phase++) {
        if (phase) sycl::group_barrier(item.get_group());
        body(&shared[0], item.get_group(0), (unsigned)item.get_local_id(0), phase);
      }
    });
  });
}

#define ADD_PLAIN(name, Task, Body)                                                                                    \
  device->name = [](const Task *given, size_t count, Stream stream) {                                                  \
    return SyclLaunchThreads(count, stream, [task = *given](size_t thread) { Body(&task, thread); });                  \
  };
#define ADD_GROUP(name, Task, Body, Shared, phase_count)                                                               \
  device->name = [](const Task *given, size_t count, Stream stream) {                                                  \
    return LaunchGroups<Shared, phase_count>(                                                                          \
        count, stream, [task = *given](Shared *shared, size_t group, unsigned thread, int phase) {                     \
          Body(&task, shared, group, thread, phase);                                                                   \
        });                                                                                                            \
  };

void SyclAddKernels(Device *device)
{
  DEVICE_KERNELS(ADD_PLAIN, ADD_GROUP)
}
