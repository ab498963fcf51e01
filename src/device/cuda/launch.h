/* Turns a body into a kernel. Threads meet only at barriers of their whole group, so a warp may have any width. */
#pragma once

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
