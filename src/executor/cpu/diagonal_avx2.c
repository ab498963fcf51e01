#include "executor/cpu/x86.h"

#if HAVE_X86_KERNELS
  #include "executor/cpu/diagonal.h"

void MultiplyDiagonalAvx2(const DiagonalSlices *slices, Product product)
{
  MultiplyDiagonalSlices(slices, product);
}
#endif
