/* Messages of plain bytes, of any length. No datatype of the program's is needed while they travel. */
#pragma once

#include "base/compat.h"

PetscErrorCode MessageSend(const void *data, size_t bytes, PetscMPIInt rank, PetscMPIInt tag, MPI_Comm comm,
                           MPI_Request *request);
/* The message may be shorter. */
PetscErrorCode MessageReceive(void *data, size_t bytes, PetscMPIInt rank, PetscMPIInt tag, MPI_Comm comm,
                              MPI_Request *request);
