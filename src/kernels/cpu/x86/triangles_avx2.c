/* The kernels for packed triangles, for AVX2 with FMA. */
#include "kernels/cpu/cpu.h"

#if defined(__x86_64__) && HAVE_TUNED_KERNELS
  #include "kernels/cpu/x86/simd.h"

  #include "kernels/cpu/groups.h"
  #include "kernels/cpu/relax.h"
  #include "kernels/cpu/triangle.h"
  #include "kernels/reference/reference.h"

const TriangleKernels avx2_triangle_kernels = {Substitute, SubstituteGroups, SubstituteGroupsTransposed, Relax,
                                               ReferenceRelaxTransposed};
#endif
