/* The products with slices, for complex numbers or single precision. */
#include "kernels/cpu/cpu.h"

#if defined(__AARCH64EL__) && !HAVE_TUNED_KERNELS
  #include "kernels/cpu/arm/other_numbers.h"

  #include "kernels/cpu/parts.h"

  #include "kernels/cpu/diagonal.h"
  #include "kernels/cpu/sorted.h"

void ExecutorUseNeon(Executor *executor)
{
  executor->instruction_set   = "NEON";
  executor->multiply_diagonal = MultiplyDiagonal;
  executor->multiply_sorted   = MultiplySorted;
}
#endif
