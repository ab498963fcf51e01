/* The kernels for square blocks and interlaced unknowns, for AVX2 with FMA. */
#include "kernels/cpu/cpu.h"

#if defined(__x86_64__) && HAVE_TUNED_KERNELS
  #include "kernels/cpu/x86/simd.h"

  #include "kernels/cpu/blocks.h"
  #include "kernels/cpu/interlaced.h"

const BlockKernels avx2_block_kernels = {MultiplyBlocks,         AddSymmetricBlocks,         MultiplyBlockDiagonal,
                                         SubstituteBlocks,       SubstituteBlocksTransposed, MultiplyInterlaced,
                                         AddInterlacedTransposed};
#endif
