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

/*E
  DMPencilBoundary - The condition at one end of an axis of a Poisson solver

  Values:
+ `DM_PENCIL_BOUNDARY_PERIODIC`  - the axis closes on itself; both ends must say so
. `DM_PENCIL_BOUNDARY_DIRICHLET` - the solution is 0 on the wall
- `DM_PENCIL_BOUNDARY_NEUMANN`   - its derivative across the wall is 0

  Level: beginner

.seealso: `DMPENCIL`, `DMPencilCreatePoisson()`, `DMPencilPoissonSetAxis()`
E*/
typedef enum {
  DM_PENCIL_BOUNDARY_PERIODIC,
  DM_PENCIL_BOUNDARY_DIRICHLET,
  DM_PENCIL_BOUNDARY_NEUMANN
} DMPencilBoundary;

/*E
  DMPencilPlacement - Where a Poisson solver's unknowns lie along one axis

  Values:
+ `DM_PENCIL_PLACEMENT_CENTER`     - point j is the centre of cell j
. `DM_PENCIL_PLACEMENT_LOWER_FACE` - point j is the lower face of cell j, as in `DMSTAG`
- `DM_PENCIL_PLACEMENT_UPPER_FACE` - point j is the upper face of cell j

  Level: beginner

.seealso: `DMPENCIL`, `DMPencilCreatePoisson()`, `DMPencilPoissonSetAxis()`
E*/
typedef enum {
  DM_PENCIL_PLACEMENT_CENTER,
  DM_PENCIL_PLACEMENT_LOWER_FACE,
  DM_PENCIL_PLACEMENT_UPPER_FACE
} DMPencilPlacement;

PETSC_EXTERN PetscErrorCode DMPencilCreateFFT(DM, Mat *);
PETSC_EXTERN PetscErrorCode DMPencilCreateTransform(DM, const DMPencilTransform[3], PetscBool, Mat *);
PETSC_EXTERN PetscErrorCode DMPencilCreateAlignedTransform(DM, const DMPencilTransform[3], PetscBool, DMDirection,
                                                           PetscBool, Mat *);
PETSC_EXTERN PetscErrorCode DMPencilFFTGetSpectrumDM(Mat, DM *);
PETSC_EXTERN PetscErrorCode DMPencilFFTGetWavenumbers(Mat, DMDirection, const PetscReal *[]);
PETSC_EXTERN PetscErrorCode DMPencilFFTForward(Mat, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilFFTInverse(Mat, Vec, Vec);

PETSC_EXTERN PetscErrorCode DMPencilSolveLines(DM, const PetscScalar[], const PetscScalar[], const PetscScalar[],
                                               PetscBool, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilSolveVaryingLines(DM, Vec, Vec, Vec, PetscBool, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilSolveLinesAlong(DM, DMDirection, const PetscScalar[], const PetscScalar[],
                                                    const PetscScalar[], PetscBool, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilSolveVaryingLinesAlong(DM, DMDirection, Vec, Vec, Vec, PetscBool, Vec, Vec);

PETSC_EXTERN PetscErrorCode DMPencilCreatePoisson(DM, Mat *);
PETSC_EXTERN PetscErrorCode DMPencilPoissonSetAxis(Mat, DMDirection, PetscInt, const PetscReal[], DMPencilPlacement,
                                                   DMPencilBoundary, DMPencilBoundary);
PETSC_EXTERN PetscErrorCode DMPencilPoissonSetShift(Mat, PetscScalar);
PETSC_EXTERN PetscErrorCode DMPencilPoissonGetShift(Mat, PetscScalar *);
PETSC_EXTERN PetscErrorCode DMPencilPoissonSolve(Mat, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilPoissonSolveTranspose(Mat, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilPoissonGetRemovedMean(Mat, PetscScalar[]);

PETSC_EXTERN PetscErrorCode PCPencilPoissonIsExact(PC, PetscBool *);
