/* A sum that must be MPI's blocking one, because on some ranks PETSc itself may make the call. */
#pragma once

#include "base/compat.h"

/* In place. It gives the wait warning only where -nodeaware_wait_warning is set, since that takes a thread. */
PetscErrorCode WaitInAllreduce(MPI_Comm comm, PetscMPIInt count, MPI_Datatype type, void *values);
