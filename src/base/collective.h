/* What all ranks of a communicator do together: raising errors, and handing items to each other. */
#pragma once

#include <petscis.h>

#include "base/rows.h"

bool CommHasAllRanks(MPI_Comm comm); /* of PETSC_COMM_WORLD */

/* Collective. Each turns a rank's own answer into that of all. */
PetscErrorCode TrueOnAllRanks(MPI_Comm comm, bool *answer);
PetscErrorCode TrueOnAnyRank(MPI_Comm comm, bool *answer);

/* Collective. If the condition is false on any rank, every rank raises the error of the lowest such rank. */
PetscErrorCode NodeAwareCheckAll(MPI_Comm comm, int condition, PetscErrorCode code, const char format[], ...)
    __attribute__((format(printf, 4, 5)));
/* Collective. Raises the message on all ranks unless all have the same bytes. */
PetscErrorCode CheckSameOnAllRanks(MPI_Comm comm, const void *mine, size_t bytes, const char message[]);

/* Collective. Sends item i to destinations[i]. Items arrive ordered by sender, then as the sender had them.
   The caller frees the array whose address is in received. */
PetscErrorCode SendToRanks(MPI_Comm comm, PetscInt count, const PetscInt destinations[], size_t item_bytes,
                           const void *items, PetscInt *received_count, void *received);
/* The same, with each entry going to the owner of its row. */
PetscErrorCode SendToOwners(PetscLayout layout, PetscInt count, const Entry entries[], PetscInt *received_count,
                            Entry **received);
