/* A file in memory that a node's ranks have open, and that vanishes with the last of them. */
#pragma once

#include "base/compat.h"

#define SHARED_FOLDER "/dev/shm"

enum {
  NO_FILE = -1
};

/* Collective on the node. Gives each rank a descriptor of one sparse file, or all of them NO_FILE. */
PetscErrorCode SharedFileOpen(MPI_Comm node, int64_t bytes, int *file);
