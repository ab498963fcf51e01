/* The one kernel that is compiled for AVX-512. */
#include "kernels/cpu/cpu.h"

#if defined(__x86_64__) && HAVE_TUNED_KERNELS
  #include "kernels/cpu/x86/simd.h"

  #include "kernels/cpu/diagonal.h"

void ExecutorUseAvx512(Executor *executor)
{
  executor->instruction_set   = "AVX-512";
  executor->multiply_diagonal = MultiplyDiagonal;
}
#endif
