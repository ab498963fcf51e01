/* Interleaved timing for the benchmarks. */
#pragma once

#include <petscsys.h>

typedef struct {
  PetscErrorCode (*run)(void *context); /* NULL for a contender that sits out */
  void  *context;
  double seconds; /* the result: the median time of one run on the slowest rank */
} Contender;

/* Collective. The contenders take turns for `rounds` rounds; a turn repeats its run for about `turn_seconds`. */
PetscErrorCode TimeContenders(MPI_Comm comm, Contender contenders[], int count, int rounds, double turn_seconds);
