/* For plain loops that the compiler vectorises. The loader picks the widest copy that the processor runs. */
#pragma once

#ifdef __x86_64__
  #define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
  #define VECTORISED
#endif
