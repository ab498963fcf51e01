/* Launches the bodies of device/kernels. */
#include "device/cuda/cuda_backend.h"

enum {
  /* Fills the largest card several times over; beyond it, each thread takes several turns. */
  MAX_BLOCKS = 1 << 13
};

template <typename Task, void (*Body)(const Task *, size_t)>
static __global__ void Threads(const Task task, size_t count)
{
  for (size_t i = (size_t)blockIdx.x * GROUP_THREADS + threadIdx.x; i < count; i += (size_t)gridDim.x * GROUP_THREADS)
    Body(&task, i);
}

template <typename Task, typename Shared, void (*Body)(const Task *, Shared *, size_t, unsigned, int), int PHASES>
static __global__ void __launch_bounds__(GROUP_THREADS) Groups(const Task task, size_t count)
{
  __shared__ Shared shared;

  for (size_t group = blockIdx.x; group < count; group += gridDim.x) {
#pragma unroll
    for (int phase = 0; phase < PHASES; phase++) {
      Body(&task, &shared, group, threadIdx.x, phase);
      __syncthreads();
    }
  }
}

template <typename Task>
static Failure Launch(void (*kernel)(Task, size_t), size_t blocks, const Task *task, size_t count, Stream stream)
{
  void *arguments[] = {const_cast<Task *>(task), &count};

  static_assert(sizeof(Task) + sizeof(count) <= 4096, "A kernel's arguments have this much room");
  TRY(cudaLaunchKernel(reinterpret_cast<const void *>(kernel),
                       dim3(blocks > MAX_BLOCKS ? (unsigned)MAX_BLOCKS : (unsigned)blocks), dim3(GROUP_THREADS),
                       arguments, 0, cuda_streams[stream]));
  return NULL;
}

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
