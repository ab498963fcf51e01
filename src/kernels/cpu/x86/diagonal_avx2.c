#include "kernels/cpu/x86/x86.h"

#if HAVE_X86_KERNELS
  #include "kernels/cpu/diagonal.h"

void MultiplyDiagonalAvx2(const DiagonalSlices *slices, Product product)
{
  MultiplyDiagonalSlices(slices, product);
}
#endif
