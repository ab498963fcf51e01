/* Finite volumes for diffusion on a cube, in natural order, so that the matrix is the same on any ranks. */
#pragma once

#include <petscmat.h>

typedef struct {
  PetscInt  size;
  PetscReal jump;       /* the coefficient in every other cell of a 4 x 4 x 4 board; 1 elsewhere */
  PetscReal roughness;  /* each face is up to this many powers of 10 stronger, at random */
  PetscReal anisotropy; /* its factor along y */
  PetscReal wind;       /* along x, upwinded */
  PetscBool neumann;    /* the constants are then attached as the null space */
  PetscBool line;       /* one line of cells along x */
  PetscBool gaps;       /* the even ranks own nothing, unless there is only one */
} Diffusion;

/* Each field has an option of its name. */
PetscErrorCode DiffusionFromOptions(Diffusion *problem);
PetscErrorCode CreateDiffusion(MPI_Comm comm, Diffusion problem, Mat *A);
