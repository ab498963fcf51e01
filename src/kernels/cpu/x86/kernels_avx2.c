/* The products and the vector kernels, for AVX2 with FMA. */
#include "kernels/cpu/cpu.h"

#if defined(__x86_64__) && HAVE_TUNED_KERNELS
  #include "kernels/cpu/x86/simd.h"

  #include "kernels/cpu/csr.h"
  #include "kernels/cpu/diagonal.h"
  #include "kernels/cpu/level1.h"
  #include "kernels/cpu/panel.h"
  #include "kernels/cpu/sorted.h"

void ExecutorUseAvx2(Executor *executor)
{
  executor->instruction_set    = "AVX2";
  executor->is_tuned           = true;
  executor->multiply_csr       = MultiplyCsr;
  executor->multiply_diagonal  = MultiplyDiagonal;
  executor->multiply_sorted    = MultiplySorted;
  executor->multiply_panel     = MultiplyPanel;
  executor->add_transposed_csr = AddTransposedCsr;
  executor->triangles          = &avx2_triangle_kernels;
  executor->blocks             = &avx2_block_kernels;
  executor->sum                = Sum;
  executor->multiply_pointwise = MultiplyPointwise;
  executor->dots               = Dots;
}
#endif
