/* The pause between two looks at a flag or a request. */
#pragma once

#include "node/topology.h"

/* Starts as zero, once for each wait. */
typedef struct {
  unsigned pauses;
  double   started, seconds; /* the clock starts after the first spins */
} Wait;

PetscErrorCode WaitSetFromOptions(MPI_Comm comm);

/* Spins at first. Later it keeps MPI progressing, unless the caller does, and offers the core to other processes. */
PetscErrorCode WaitPause(Wait *wait, const Topology *topology, bool caller_polls_mpi);

/* True once in a run, for the first wait that passes -nodeaware_wait_warning. */
bool WaitNeedsWarning(const Wait *wait);
