/* Faults in what the user supplied, which every rank learns of together. */
#pragma once

#include "base/collective.h"

/* PETSc never raises this code, so whoever catches it knows that all ranks did, and can shut down in order. */
#define INPUT_ERROR PETSC_ERR_MAX_VALUE

/* Collective. */
#define CheckInput(comm, condition, ...) PetscCall(NodeAwareCheckAll(comm, condition, INPUT_ERROR, __VA_ARGS__))
