/* The cpu executor: the reference kernels, replaced by the best that the processor runs. */
#include <pthread.h>

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threaded.h"

static void UseBestKernels(Executor *executor, Instructions most)
{
#ifdef __x86_64__
  if (most < INSTRUCTIONS_AVX2 || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  ExecutorUseAvx2(executor);
#endif
#if defined(__x86_64__) && HAVE_TUNED_KERNELS
  if (most >= INSTRUCTIONS_AVX512 && __builtin_cpu_supports("avx512f")) ExecutorUseAvx512(executor);
#endif
#ifdef __AARCH64EL__
  if (most != INSTRUCTIONS_PORTABLE) ExecutorUseNeon(executor);
#endif
}

static Executor executors[INSTRUCTIONS_AVX512 + 1];

static void FillExecutors(void)
{
  for (Instructions most = INSTRUCTIONS_PORTABLE; most <= INSTRUCTIONS_AVX512; most++) {
    Executor *executor = &executors[most];

    *executor         = *ExecutorReference();
    executor->name    = "cpu";
    executor->packs   = true;
    executor->threads = true;
    executor->copy    = ThreadsCopy;
    UseBestKernels(executor, most);
  }
}

const Executor *ExecutorCpu(Instructions most)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;

  (void)pthread_once(&once, FillExecutors);
  return &executors[most];
}
