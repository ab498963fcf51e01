/* Preloaded in place of MKL, which has functions with FFTW's names that make no plan for most problems. FFTW calls its own
   functions by these names too, so the stand-in stops the program as soon as anything reaches it. */
#include <stdlib.h>

#define STAND_IN(name)                                                                                                 \
  __attribute__((visibility("default"))) void fftw_##name(void)                                                        \
  {                                                                                                                    \
    abort();                                                                                                           \
  }                                                                                                                    \
  __attribute__((visibility("default"))) void fftwf_##name(void)                                                       \
  {                                                                                                                    \
    abort();                                                                                                           \
  }

STAND_IN(plan_guru64_dft)
STAND_IN(plan_guru64_dft_c2r)
STAND_IN(plan_guru64_dft_r2c)
STAND_IN(plan_guru64_r2r)
STAND_IN(execute)
STAND_IN(destroy_plan)
STAND_IN(malloc)
STAND_IN(mkapiplan)
STAND_IN(export_wisdom_to_string)
STAND_IN(import_wisdom_from_string)
