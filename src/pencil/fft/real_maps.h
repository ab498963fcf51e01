/* Each real transform as a map of its points, a Fourier transform, and a map of the modes. They follow FFTW's scaling. */
#pragma once

#include "pencil/fft/lines.h"

typedef struct {
  FourierKind kind;
  size_t      length;
  size_t      reals[2]; /* of a line before and after the Fourier transform */
  MapRow     *rows[2];  /* which give the first of those, and the result; they go to PetscFree2() */
} RealMaps;

/* From this side, for a sine or a cosine kind. */
PetscErrorCode RealMapsCreate(LineKind kind, int side, size_t length, RealMaps *maps);
