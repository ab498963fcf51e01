/* The options that choose an executor. */
#pragma once

#include "vec/space.h"

/* Collective on the owner. Changes the executor if the options under the prefix name another, and opens its device. */
PetscErrorCode ExecutorReadOptions(PetscObject owner, const char prefix[], const Executor **executor);
/* Collective. The same for an object that needs only the executor's space. */
PetscErrorCode ExecutorReadSpace(MPI_Comm comm, PetscOptions options, const char prefix[], const MemorySpace **space);
/* The cpu executor, with the instructions that the options without a prefix allow. */
PetscErrorCode ExecutorReadHost(PetscOptions options, const Executor **executor);
/* Whether vectors on the host may use the tuned kernels. Options with the prefix override those without. */
PetscErrorCode ExecutorTunesVectors(PetscOptions options, const char prefix[], bool *tuned);
