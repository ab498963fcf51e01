/* Solvers on pencils: distributed transforms, tridiagonal solves, and a direct Poisson solver. */
#pragma once

#include <nodeaware/dmpencil.h>
#include <petscpc.h>

#define PCPENCILPOISSON "pencilpoisson"

/*E
  DMPencilTransform - The kind of transform along one axis of a `DMPENCIL`

  Values:
+ `DM_PENCIL_TRANSFORM_FOURIER`       - the discrete Fourier transform, for periodic data
. `DM_PENCIL_TRANSFORM_COSINE`        - DCT-II, for cell-centred data with Neumann boundaries
. `DM_PENCIL_TRANSFORM_SINE`          - DST-II, for cell-centred data with Dirichlet boundaries
. `DM_PENCIL_TRANSFORM_NONE`          - the axis is not transformed
. `DM_PENCIL_TRANSFORM_COSINE_VERTEX` - DCT-I, where the end points lie on Neumann boundaries
- `DM_PENCIL_TRANSFORM_SINE_VERTEX`   - DST-I, where a Dirichlet boundary lies one point beyond each end

  Level: intermediate

.seealso: `DMPENCIL`, `DMPencilCreateTransform()`, `DMPencilCreateFFT()`, `DMPencilFFTGetWavenumbers()`
E*/
typedef enum {
  DM_PENCIL_TRANSFORM_FOURIER,
  DM_PENCIL_TRANSFORM_COSINE,
  DM_PENCIL_TRANSFORM_SINE,
  DM_PENCIL_TRANSFORM_NONE,
  DM_PENCIL_TRANSFORM_COSINE_VERTEX,
  DM_PENCIL_TRANSFORM_SINE_VERTEX
} DMPencilTransform;

PETSC_EXTERN PetscErrorCode DMPencilCreateFFT(DM, Mat *);
PETSC_EXTERN PetscErrorCode DMPencilCreateTransform(DM, const DMPencilTransform[3], PetscBool, Mat *);
PETSC_EXTERN PetscErrorCode DMPencilFFTGetSpectrumDM(Mat, DM *);
PETSC_EXTERN PetscErrorCode DMPencilFFTGetWavenumbers(Mat, DMDirection, const PetscReal *[]);

PETSC_EXTERN PetscErrorCode DMPencilSolveLines(DM, const PetscScalar[], const PetscScalar[], const PetscScalar[],
                                               PetscBool, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilSolveVaryingLines(DM, Vec, Vec, Vec, PetscBool, Vec, Vec);

PETSC_EXTERN PetscErrorCode PCPencilPoissonIsExact(PC, PetscBool *);
