/* Errors that all ranks of a communicator raise together. */
#pragma once

#include "base/compat.h"

/* Collective. If the condition is false on any rank, every rank raises the error of the lowest such rank. */
PetscErrorCode NodeAwareCheckAll(MPI_Comm comm, int condition, PetscErrorCode code, const char format[], ...)
    __attribute__((format(printf, 4, 5)));
