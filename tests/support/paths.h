/* Choosing the kernels, learning which of them ran, and comparing their results element by element. */
#pragma once

#include <petscmat.h>

#include "support/check.h"

typedef enum {
  KERNELS_REFERENCE,
  KERNELS_PORTABLE,
  KERNELS_AVX2,
  KERNELS_BEST,
  KERNELS_COUNT
} KernelSet;

/* For the matrices and vectors made from now on. */
PetscErrorCode ChooseKernels(KernelSet kernels);
/* Whether the last two sets differ from the portable one in this build, on this processor. */
bool HasTunedKernels(void);

/* The format is a MatDistDiagFormat's name. */
PetscErrorCode ConvertWith(Mat aij, KernelSet kernels, const char format[], Mat *A);

/* Diverts what -info would print. Each search covers this rank's notes since the last ForgetNotes(). */
PetscErrorCode WatchNotes(void);
PetscErrorCode ForgetNotes(void);
PetscErrorCode ExpectNote(const char phrase[], bool expected, const char what[]);

/* Within so many roundings of the largest finite element on this rank, and not finite in the same places.
   With 0 the bits must be the same, except those of a NaN. */
PetscErrorCode ExpectElements(Vec y, Vec expected, int roundings, const char what[]);
PetscErrorCode CountOtherElements(Vec y, Vec other, PetscInt *count);
