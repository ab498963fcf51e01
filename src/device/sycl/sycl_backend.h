/* What the files of the SYCL library share. */
#pragma once

#include <sycl/sycl.hpp>
#include <vector>

#include "kernels/formats.h"

extern "C" {
#include "device/backend.h"
}

struct SyclStream {
  sycl::queue              queue;  /* in order */
  std::vector<sycl::event> events; /* its last command, and those of other streams that were ordered before it since */
};

/* runtime.cpp */
extern DeviceHooks sycl_hooks;
SyclStream        &SyclGetStream(Stream stream);
Failure            SyclDescribe(const std::exception &error);
Failure            SyclWait(Stream stream);
Failure            SyclCopy(void *to, const void *from, size_t bytes, Stream stream);
Failure            SyclAllocate(Allocator allocator, size_t bytes, void **memory);
Failure            SyclRelease(Allocator allocator, void *memory);

/* Each file adds its operations to the table. */
void SyclAddKernels(Device *device);
void SyclAddDots(Device *device);
void SyclAddSparse(Device *device);
/* The room for partial sums is taken at once, while there is some. */
Failure SyclOpenDots(void);
void    SyclCloseDots(void);

/* The table's callers are in C, so no exception may reach them. */
template <typename Work> Failure SyclTry(Work work)
{
  try {
    return work();
  } catch (const std::exception &error) {
    return SyclDescribe(error);
  }
}

template <typename Command> Failure SyclSubmit(Stream stream, Command command)
{
  return SyclTry([&]() -> Failure {
    SyclStream &on = SyclGetStream(stream);

    on.events = {on.queue.submit([&](sycl::handler &handler) {
      handler.depends_on(on.events);
      command(handler);
    })};
    return nullptr;
  });
}

/* Calls body(i) for each i below the count. */
template <typename Body> Failure SyclLaunchThreads(size_t count, Stream stream, Body body)
{
  const sycl::nd_range<1> range(GroupsFor(count, GROUP_THREADS) * GROUP_THREADS, GROUP_THREADS);

  return SyclSubmit(stream, [&](sycl::handler &handler) {
    handler.parallel_for(range, [=](sycl::nd_item<1> item) {
      if (item.get_global_id(0) < count) body(item.get_global_id(0));
    });
  });
}
