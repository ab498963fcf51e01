/* The kernels for square blocks and interlaced unknowns, for NEON. */
#include "kernels/cpu/cpu.h"

#if defined(__AARCH64EL__) && HAVE_TUNED_KERNELS
  #include "kernels/cpu/arm/simd.h"

  #include "kernels/cpu/blocks.h"
  #include "kernels/cpu/interlaced.h"

const BlockKernels neon_block_kernels = {MultiplyBlocks,         AddSymmetricBlocks,         MultiplyBlockDiagonal,
                                         SubstituteBlocks,       SubstituteBlocksTransposed, MultiplyInterlaced,
                                         AddInterlacedTransposed};
#endif
