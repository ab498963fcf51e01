/* FFTW in PETSc's precision. */
#pragma once

#include <fftw3.h>

#ifdef NODEAWARE_SINGLE
  #define FFTW(name) fftwf_##name
#else
  #define FFTW(name) fftw_##name
#endif
