/* Launches the bodies of elements.h, a thread for each element. */
#include "device/cuda/cuda_backend.h"
#include "device/elements.h"

enum {
  BLOCK_THREADS = 256,
  /* Fills the largest card several times over; beyond it, each thread takes several elements. */
  MAX_BLOCKS = 1 << 13
};

template <typename Task, void (*Element)(const Task *, size_t)>
static __global__ void Kernel(const Task task, size_t count)
{
  for (size_t i = (size_t)blockIdx.x * BLOCK_THREADS + threadIdx.x; i < count; i += (size_t)gridDim.x * BLOCK_THREADS)
    Element(&task, i);
}

template <typename Task, void (*Element)(const Task *, size_t)>
static Failure Launch(const Task *task, size_t count, Stream stream)
{
  const size_t blocks      = (count + BLOCK_THREADS - 1) / BLOCK_THREADS;
  void        *arguments[] = {const_cast<Task *>(task), &count};
  const void  *kernel      = reinterpret_cast<const void *>(Kernel<Task, Element>);

  /* A launch of no blocks is an error. */
  if (!blocks) return NULL;
  TRY(cudaLaunchKernel(kernel, dim3(blocks > MAX_BLOCKS ? (unsigned)MAX_BLOCKS : (unsigned)blocks), dim3(BLOCK_THREADS),
                       arguments, 0, cuda_streams[stream]));
  return NULL;
}

void CudaAddKernels(Device *device)
{
  device->sum       = [](const LinearSum *sum) { return Launch<LinearSum, SumElement>(sum, sum->count, STREAM_MAIN); };
  device->pointwise = [](const Pointwise *task) {
    return Launch<Pointwise, PointwiseElement>(task, task->count, STREAM_MAIN);
  };
  device->route = [](const Routing *task, Stream stream) {
    return Launch<Routing, RouteElement>(task, task->count * task->width, stream);
  };
  device->copy_box = [](const BoxCopy *copy) { return Launch<BoxCopy, BoxElement>(copy, copy->count, STREAM_MAIN); };
}
