#include "executor/cpu/avx2.h"

static void UseBestKernels(Executor *executor)
{
#if HAVE_AVX2_KERNELS
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  executor->instruction_set    = "AVX2";
  executor->multiply_csr       = MultiplyCsrAvx2;
  executor->multiply_diagonal  = MultiplyDiagonalAvx2;
  executor->multiply_sorted    = MultiplySortedAvx2;
  executor->multiply_panel     = MultiplyPanelAvx2;
  executor->add_transposed_csr = AddTransposedCsrAvx2;
#endif
}

const Executor *ExecutorCpu(bool portable)
{
  static Executor plain, best;

  if (!plain.name) {
    plain         = *ExecutorReference();
    plain.name    = "cpu";
    plain.packs   = true;
    plain.threads = true;
    plain.copy    = ThreadsCopy;
    plain.zero    = ThreadsZero;
    best          = plain;
    UseBestKernels(&best);
  }
  return portable ? &plain : &best;
}
