/* Matrices that evaluate a field of one pencil DM at the points of another over the same domain, linearly. */
#pragma once

#include "dm/pencilimpl.h"

typedef struct {
  Centring centring[3]; /* none is CENTRING_BY_SIZE */
  /* Beyond the outermost points, continue the last slope. Otherwise wrap around, or at a wall keep the last value. */
  bool extrapolates;
} Sampling;

/* Collective. An AIJ matrix between global vectors. The DMs are set up, with the same ranks, dof and periodicity. */
PetscErrorCode DMPencilCreateSampler(DM from, DM to, Sampling sampling, Mat *sampler);
