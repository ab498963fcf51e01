/* Interleaved timing for the benchmarks. */
#pragma once

#include "base/compat.h"

typedef struct {
  PetscErrorCode (*run)(void *context); /* NULL for a contender that sits out */
  void  *context;
  double seconds; /* the result: the median time of one run on the slowest rank */
} Contender;

/* Collective. Prints one comparison for the table of tests/bench/run.py. The case's name is a format. */
PetscErrorCode Report(const char peer[], double peer_seconds, double seconds, const char name[], ...)
    __attribute__((format(printf, 4, 5)));

/* Collective. The contenders take turns for `rounds` rounds; a turn repeats its run for about `turn_seconds`. */
PetscErrorCode TimeContenders(MPI_Comm comm, Contender contenders[], int count, int rounds, double turn_seconds);
/* The same, where the first contender runs on rank 0 alone. The others sleep then, so that its threads get their cores. */
PetscErrorCode TimeBesideThreads(MPI_Comm comm, Contender contenders[], int count, int rounds, double turn_seconds);
/* A barrier that leaves the core free. */
PetscErrorCode SleepUntilAllAreHere(MPI_Comm comm);
