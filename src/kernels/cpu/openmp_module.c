/* libnodeaware-openmp.so, the only part that links to OpenMP. Merely loading its run-time library may pin the calling
   thread to one core, so that waits until threads are asked for. */
#include "kernels/cpu/threaded.h"

__attribute__((visibility("default"))) ParallelForFn NodeAwareParallelFor;

void NodeAwareParallelFor(int thread_count, int part_count, PartFn *run, const void *task)
{
#pragma omp parallel for schedule(static) num_threads(thread_count)
  for (int part = 0; part < part_count; part++) run(task, part);
}
