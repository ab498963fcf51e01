/* A standard vector or a VECPENCIL, whatever its name, can keep its values on the device and copy them lazily. */
#pragma once

#include <petsc/private/vecimpl.h>

#include "vec/space.h"

/* How the data of every standard vector begins. */
typedef struct {
  VECHEADER
} NativeData;

/* For a constructor: follows -nodeaware_executor now, and under the vector's prefix in VecSetFromOptions(). */
PetscErrorCode VecFollowExecutor(Vec v);
/* For a standard vector that has passed by the constructor. It stays on the host, and any other is left alone. */
PetscErrorCode VecUseHostKernels(Vec v);
/* Follows the executor's options without a prefix, and then those with this one. */
PetscErrorCode VecChooseHostKernels(Vec v, PetscOptions options, const char prefix[]);
/* The vectors are new, use the device, and lie on one array of this length. */
PetscErrorCode VecShareMirror(PetscInt count, Vec vectors[], size_t length);

/* These take any vector. One that lives on the host is copied each time; PETSc's device vectors are used in place.
   The array is never NULL, and stays the same from one call to the next. Writing ends with the second. */
PetscErrorCode VecGetDeviceArray(Vec v, Access access, PetscScalar **array);
PetscErrorCode VecRestoreDeviceArray(Vec v, Access access, PetscScalar **array);

/* While a vector is lent, its values are in the host's array, whoever writes them. It takes any vector. */
PetscErrorCode VecLendToHost(Vec v, bool lends);

/* For the files of this folder. A vector that is lent to the host, or lies on a placed array, is not resident. */
PetscErrorCode VecIsResident(Vec v, bool *resident);
PetscErrorCode VecAdoptOnHost(Vec v);
PetscErrorCode VecAdoptOnDevice(Vec v);
