/* What the wrappers in table.c do around PETSc's own functions. */
#pragma once

#include <petscksp.h>

#include "base/compat.h"

/* aijname.c */
PetscErrorCode ColorAsAij(MatColoring coloring, PetscErrorCode (*apply)(MatColoring, ISColoring *), ISColoring *result);
PetscErrorCode SetUpAsAij(PC pc, PetscErrorCode (*set_up)(PC));
PetscErrorCode SetUpMultigrid(PC pc, PetscErrorCode (*set_up)(PC));
PetscErrorCode SetUpGamg(PC pc, PetscErrorCode (*set_up)(PC));

/* dmdamatrix.c */
PetscErrorCode DMDACreateMatrixDirectly(DM da, PetscErrorCode (*create)(DM, Mat *), bool replaces_aij, Mat *A);

/* quasinewton.c */
PetscErrorCode MatQuasiNewtonAvoidPencils(Mat B);

/* aijcalls.c */
PetscErrorCode RedirectAijCallsWhenNeeded(void);

/* veccalls.c. Each call reaches the libraries that were loaded since the last. */
PetscErrorCode RedirectVecCalls(void);

/* hostarrays.c. The second is for a process with a device, and reaches the libraries that are loaded by then. */
PetscErrorCode SolveOnHostArrays(KSP ksp, PetscErrorCode (*solve)(KSP));
PetscErrorCode RedirectVecSetType(void);

/* pbjacobi.c */
PetscErrorCode SetUpPointBlockJacobi(PC pc, PetscErrorCode (*set_up)(PC));

/* smoothers.c */
PetscErrorCode KSPChebyshevFuseSteps(KSP ksp);
PetscErrorCode KSPRichardsonFuseSteps(KSP ksp);

/* baij.c and maij.c, for a matrix that PETSc has just made. The last does nothing unless it is a MAIJ of one of ours. */
PetscErrorCode MatSeqBAIJUseKernels(Mat A);
PetscErrorCode MatSeqSBAIJUseKernels(Mat A);
PetscErrorCode MatMAIJUseKernels(Mat A);
