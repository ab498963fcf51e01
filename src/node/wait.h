/* Waiting for other ranks. Every wait goes through WaitPause(), which gives the warning of -nodeaware_wait_warning. */
#pragma once

#include "node/topology.h"

enum {
  AWAITED_LENGTH = 256
};

#define PLANNING_RELAYS "all ranks to plan relays (-sf_nodeaware_relay 0 keeps auto from using any)"

/* One for each wait. The caller sets what it knows of the first three, and zeroes the rest. */
typedef struct {
  const char *awaited; /* ends the sentence "rank 0 has waited 60 s for" */
  /* Replaces those words by better ones, and may give advice. Called only for the warning. */
  PetscErrorCode (*describe)(const void *context, char awaited[AWAITED_LENGTH], const char **advice);
  const void *context;

  unsigned pauses;
  double   started, seconds; /* the clock starts after the first spins */
} Wait;

PetscErrorCode WaitSetFromOptions(MPI_Comm comm);

/* Spins at first. Later it keeps MPI progressing, unless the caller does, and offers the core to other processes.
   A caller that polls MPI may have no topology. */
PetscErrorCode WaitPause(Wait *wait, const Topology *topology, bool caller_polls_mpi);

/* Prints the warning, once in a run. Any thread may call it. */
void WaitWarn(PetscMPIInt rank, double seconds, const char awaited[], const char advice[]);

/* MPI_Waitall() and MPI_Waitany(), with the warning. They serve the relays of the topology, which may be NULL. */
PetscErrorCode WaitAll(const Topology *topology, const char awaited[], PetscMPIInt count, MPI_Request requests[]);
PetscErrorCode WaitAny(const Topology *topology, const char awaited[], PetscMPIInt count, MPI_Request requests[],
                       PetscMPIInt *which);

/* blocking.c. A sum in place that must be MPI's blocking one, because on some ranks PETSc itself may make the call.
   It gives the warning only where -nodeaware_wait_warning is set, since that takes a thread. */
PetscErrorCode WaitInAllreduce(MPI_Comm comm, PetscMPIInt count, MPI_Datatype type, void *values);
