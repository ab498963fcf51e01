/* libnodeaware-fftw.so, the only part that links to FFTW. */
#ifdef NODEAWARE_FFTW
  #include <stdlib.h>

  #include "pencil/fft/fftw.h"

  #define FFTW_ENTRY(name) FFTW(name),

__attribute__((visibility("default"))) const Fftw NodeAwareFftw = {FFTW_FUNCTIONS(FFTW_ENTRY) free};
#endif
