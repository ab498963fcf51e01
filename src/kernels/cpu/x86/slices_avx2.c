/* The products with slices, for complex numbers or single precision. */
#include "kernels/cpu/cpu.h"

#if defined(__x86_64__) && !HAVE_TUNED_KERNELS
  #include "kernels/cpu/x86/other_numbers.h"

  #include "kernels/cpu/parts.h"

  #include "kernels/cpu/diagonal.h"
  #include "kernels/cpu/sorted.h"

void ExecutorUseAvx2(Executor *executor)
{
  executor->instruction_set   = "AVX2";
  executor->multiply_diagonal = MultiplyDiagonal;
  executor->multiply_sorted   = MultiplySorted;
}
#endif
