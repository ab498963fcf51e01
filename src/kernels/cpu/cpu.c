#include <pthread.h>

#include "kernels/cpu/x86/x86.h"

static void UseBestKernels(Executor *executor, Instructions most)
{
#if HAVE_X86_KERNELS
  if (most < INSTRUCTIONS_AVX2 || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  executor->instruction_set    = "AVX2";
  executor->multiply_csr       = MultiplyCsrAvx2;
  executor->multiply_diagonal  = MultiplyDiagonalAvx2;
  executor->multiply_sorted    = MultiplySortedAvx2;
  executor->multiply_panel     = MultiplyPanelAvx2;
  executor->add_transposed_csr = AddTransposedCsrAvx2;
  executor->substitute         = SubstituteAvx2;
  executor->sum                = SumAvx2;
  executor->multiply_pointwise = MultiplyPointwiseAvx2;
  executor->dots               = DotsAvx2;
  if (most < INSTRUCTIONS_AVX512 || !__builtin_cpu_supports("avx512f")) return;
  executor->instruction_set   = "AVX-512";
  executor->multiply_diagonal = MultiplyDiagonalAvx512;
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
    executor->zero    = ThreadsZero;
    UseBestKernels(executor, most);
  }
}

const Executor *ExecutorCpu(Instructions most)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;

  (void)pthread_once(&once, FillExecutors);
  return &executors[most];
}
