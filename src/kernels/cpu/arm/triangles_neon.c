/* The kernels for packed triangles, for NEON. */
#include "kernels/cpu/cpu.h"

#if defined(__AARCH64EL__) && HAVE_TUNED_KERNELS
  #include "kernels/cpu/arm/simd.h"

  #include "kernels/cpu/groups.h"
  #include "kernels/cpu/relax.h"
  #include "kernels/cpu/triangle.h"
  #include "kernels/reference/reference.h"

const TriangleKernels neon_triangle_kernels = {Substitute, SubstituteGroups, SubstituteGroupsTransposed, Relax,
                                               ReferenceRelaxTransposed};
#endif
