/* The owner of a piece tells a rank of its node where the piece lies, and that rank acknowledges when it is done. */
#pragma once

#include "exchange/exchange.h"

/* One end of a piece's rendezvous. Both ends order a pair's pieces by their far ranks. */
typedef struct {
  PetscMPIInt neighbour, far_rank;
  PetscInt    index; /* in this rank's array of locations */
} RendezvousEnd;

typedef struct {
  Edges    to_users, to_owners;
  Exchange locations, acks;
} Rendezvous;

/* Collective. Sorts both lists. */
PetscErrorCode RendezvousPlan(MPI_Comm comm, PetscInt owned_count, RendezvousEnd owned[], PetscInt used_count,
                              RendezvousEnd used[], Rendezvous *rendezvous);
PetscErrorCode RendezvousDestroy(Rendezvous *rendezvous);
