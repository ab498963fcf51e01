/* The products and the vector kernels, for NEON. */
#include "kernels/cpu/cpu.h"

#if defined(__AARCH64EL__) && HAVE_TUNED_KERNELS
  #include "kernels/cpu/arm/simd.h"

  #include "kernels/cpu/csr.h"
  #include "kernels/cpu/diagonal.h"
  #include "kernels/cpu/level1.h"
  #include "kernels/cpu/panel.h"
  #include "kernels/cpu/sorted.h"

void ExecutorUseNeon(Executor *executor)
{
  executor->instruction_set    = "NEON";
  executor->is_tuned           = true;
  executor->multiply_csr       = MultiplyCsr;
  executor->multiply_diagonal  = MultiplyDiagonal;
  executor->multiply_sorted    = MultiplySorted;
  executor->multiply_panel     = MultiplyPanel;
  executor->add_transposed_csr = AddTransposedCsr;
  executor->triangles          = &neon_triangle_kernels;
  executor->blocks             = &neon_block_kernels;
  executor->sum                = Sum;
  executor->multiply_pointwise = MultiplyPointwise;
  executor->dots               = Dots;
}
#endif
