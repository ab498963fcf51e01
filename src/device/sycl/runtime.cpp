/* The SYCL device: choosing it, its memory and its queues. */
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <thread>
#include <unistd.h>

#include "device/sycl/sycl_backend.h"

enum {
  ALIGNMENT = 256
};

/* Of a wait for a processor's kernels, which need the core that it would spin on. About the cost of a launch. */
static constexpr std::chrono::microseconds POLL_INTERVAL(20);

DeviceHooks sycl_hooks;
/* Not a static object, whose destructor might run after the SYCL runtime's own. */
static std::vector<SyclStream> *streams;
static int                      open_number = -1;
static bool                     is_processor;

SyclStream &SyclGetStream(Stream stream)
{
  /* PETSc's own vectors are never used in place, so there is no queue of PETSc's. */
  return (*streams)[stream == STREAM_HALO ? STREAM_HALO : STREAM_MAIN];
}

Failure SyclDescribe(const std::exception &error)
{
  static char text[512];

  (void)snprintf(text, sizeof(text), "SYCL says: %s", error.what());
  return text;
}

/* The runtime's favourite and its like. Other platforms would list the same cards again. */
static std::vector<sycl::device> ListDevices()
{
  const sycl::device favourite;

  return favourite.get_platform().get_devices(favourite.get_info<sycl::info::device::device_type>());
}

static Failure Survey(int *count, int *chosen)
{
  return SyclTry([&]() -> Failure {
    if (sycl::device::get_devices().empty()) return "no SYCL device was found";
    *count  = (int)ListDevices().size();
    *chosen = -1; /* SYCL has no current device */
    return nullptr;
  });
}

static Failure CheckAbilities(const sycl::device &device)
{
  if (sizeof(KERNEL_REAL) == sizeof(double) && !device.has(sycl::aspect::fp64))
    return "the SYCL device has no double precision";
  if (!device.has(sycl::aspect::usm_device_allocations) || !device.has(sycl::aspect::usm_host_allocations))
    return "the SYCL device has no unified shared memory";
  if (device.get_info<sycl::info::device::max_work_group_size>() < GROUP_THREADS)
    return "the SYCL device's work-groups are too small";
  return nullptr;
}

static void Describe(const sycl::device &device, int number, DeviceInfo *info)
{
  char host[256] = "";

  (void)gethostname(host, sizeof(host) - 1);
  const uint64_t identity[] = {std::hash<std::string>()(host), (uint64_t)number};
  memcpy(info->identity, identity, sizeof(info->identity));
  (void)snprintf(info->model, sizeof(info->model), "%s", device.get_info<sycl::info::device::name>().c_str());
  /* Intel's cards move shared pages on demand, but do not promise that both sides may use them at once. */
  info->shares_unified = device.is_cpu() || device.has(sycl::aspect::usm_atomic_shared_allocations);
}

/* It runs inside throw_asynchronous(), and so turns a kernel's fault into the failure of a wait. */
static void Rethrow(const sycl::exception_list &errors)
{
  for (const std::exception_ptr &error : errors) std::rethrow_exception(error);
}

static void Close(void)
{
  SyclCloseDots();
  delete streams;
  streams     = nullptr;
  open_number = -1;
}

static Failure Open(int number, DeviceHooks hooks, DeviceInfo *info)
{
  sycl_hooks = hooks;
  return SyclTry([&]() -> Failure {
    const sycl::device device = ListDevices().at((size_t)number);

    if (const Failure failure = CheckAbilities(device)) return failure;
    Describe(device, number, info);
    const sycl::context context(device);
    const auto          create = [&] {
      return SyclStream{sycl::queue(context, device, Rethrow, sycl::property::queue::in_order()), {}};
    };
    streams      = new std::vector<SyclStream>{create(), create()};
    open_number  = number;
    is_processor = device.is_cpu();
    return SyclOpenDots();
  });
}

static bool IsComplete(const sycl::event &event)
{
  return event.get_info<sycl::info::event::command_execution_status>() == sycl::info::event_command_status::complete;
}

Failure SyclWait(Stream stream)
{
  return SyclTry([&]() -> Failure {
    SyclStream &on = SyclGetStream(stream);

    if (on.events.empty()) return nullptr;
#ifdef SYCL_EXT_ONEAPI_PROD
    /* A runtime may hold commands back until someone blocks on them, and polling does not block. */
    for (SyclStream &each : *streams) each.queue.ext_oneapi_prod();
#endif
    while (!std::all_of(on.events.begin(), on.events.end(), IsComplete)) {
      if (const Failure failure = sycl_hooks.while_waiting()) return failure;
      if (is_processor) std::this_thread::sleep_for(POLL_INTERVAL);
    }
    sycl::event::wait(on.events);
    on.events.clear();
    on.queue.throw_asynchronous();
    return nullptr;
  });
}

static Failure Order(Stream earlier, Stream later)
{
  return SyclTry([&]() -> Failure {
    std::vector<sycl::event> &events = SyclGetStream(later).events;

    for (const sycl::event &event : SyclGetStream(earlier).events)
      if (std::find(events.begin(), events.end(), event) == events.end()) events.push_back(event);
    return nullptr;
  });
}

/* Standard SYCL has no allocation in a queue's order, so that allocator is the plain one. */
Failure SyclAllocate(Allocator allocator, size_t bytes, void **memory)
{
  const sycl::usm::alloc kind = allocator == ALLOCATOR_PINNED    ? sycl::usm::alloc::host
                                : allocator == ALLOCATOR_UNIFIED ? sycl::usm::alloc::shared
                                                                 : sycl::usm::alloc::device;

  *memory = nullptr;
  return SyclTry([&]() -> Failure {
    *memory = sycl::aligned_alloc(ALIGNMENT, bytes, SyclGetStream(STREAM_MAIN).queue, kind);
    return nullptr;
  });
}

Failure SyclRelease(Allocator, void *memory)
{
  for (const Stream stream : {STREAM_MAIN, STREAM_HALO})
    if (const Failure failure = SyclWait(stream)) return failure;
  return SyclTry([&]() -> Failure {
    sycl::free(memory, SyclGetStream(STREAM_MAIN).queue);
    return nullptr;
  });
}

static bool Pin(void *memory, size_t bytes)
{
#ifdef SYCL_EXT_ONEAPI_COPY_OPTIMIZE
  return !SyclTry([&]() -> Failure {
    sycl::ext::oneapi::experimental::prepare_for_device_copy(memory, bytes, SyclGetStream(STREAM_MAIN).queue);
    return nullptr;
  });
#else
  return false;
#endif
}

static void Unpin(void *memory)
{
#ifdef SYCL_EXT_ONEAPI_COPY_OPTIMIZE
  (void)SyclTry([&]() -> Failure {
    sycl::ext::oneapi::experimental::release_from_device_copy(memory, SyclGetStream(STREAM_MAIN).queue);
    return nullptr;
  });
#endif
}

Failure SyclCopy(void *to, const void *from, size_t bytes, Stream stream)
{
  return SyclSubmit(stream, [&](sycl::handler &handler) { handler.memcpy(to, from, bytes); });
}

const Device *NodeAwareDeviceTable(void)
{
  static Device device;

  device.fingerprint = DEVICE_FINGERPRINT;
  device.survey      = Survey;
  device.current     = [] { return open_number; };
  device.open        = Open;
  device.close       = Close;
  device.allocate    = SyclAllocate;
  device.release     = SyclRelease;
  device.pin         = Pin;
  device.unpin       = Unpin;
  device.copy        = SyclCopy;
  device.order       = Order;
  device.wait        = SyclWait;
  SyclAddKernels(&device);
  SyclAddDots(&device);
  SyclAddSparse(&device);
  return &device;
}
