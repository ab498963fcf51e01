/* A fat tree of two levels in SimGrid, which shares each link fairly among the flows on it. */
#pragma once

#include "machine.h"

typedef struct {
  PetscMPIInt from, to, tag; /* the first two are ranks on different nodes */
  const void *data;          /* NULL if only the time matters */
  size_t      bytes;
  double      posted, arrived;
} Message;

/* Once in a process. */
PetscErrorCode NetworkCreate(PetscInt node_count);
/* For when the ranks' clocks go back to 0. */
void NetworkRestart(void);
/* Sets the times of arrival. A node's messages leave after those of earlier calls. */
PetscErrorCode NetworkDeliver(PetscInt count, Message messages[]);
