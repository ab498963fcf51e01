/* Work on pencils: distributed transforms, tridiagonal solves, and a direct Poisson solver. */
#pragma once

#include <nodeaware/dmpencil.h>
#include <petscpc.h>

#define PCPENCILPOISSON "pencilpoisson"

typedef enum {
  DM_PENCIL_TRANSFORM_FOURIER,
  DM_PENCIL_TRANSFORM_COSINE, /* DCT-II, for cell-centred data */
  DM_PENCIL_TRANSFORM_SINE,   /* DST-II */
  DM_PENCIL_TRANSFORM_NONE,
  DM_PENCIL_TRANSFORM_COSINE_VERTEX, /* DCT-I: the end points lie on the boundary */
  DM_PENCIL_TRANSFORM_SINE_VERTEX    /* DST-I: the boundary lies one point beyond each end */
} DMPencilTransform;

PETSC_EXTERN PetscErrorCode DMPencilCreateFFT(DM, Mat *);
PETSC_EXTERN PetscErrorCode DMPencilCreateTransform(DM, const DMPencilTransform[3], PetscBool, Mat *);
PETSC_EXTERN PetscErrorCode DMPencilFFTGetSpectrumDM(Mat, DM *);
PETSC_EXTERN PetscErrorCode DMPencilFFTGetWavenumbers(Mat, DMDirection, const PetscReal *[]);

PETSC_EXTERN PetscErrorCode DMPencilSolveLines(DM, const PetscScalar[], const PetscScalar[], const PetscScalar[],
                                               PetscBool, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilSolveVaryingLines(DM, Vec, Vec, Vec, PetscBool, Vec, Vec);

PETSC_EXTERN PetscErrorCode PCPencilPoissonIsExact(PC, PetscBool *);
