/* The simulated cluster's parameters, in seconds and bytes. docs/study.md gives their sources. */
#pragma once

#include "base/compat.h"

typedef struct {
  PetscInt  node_size;
  PetscInt  leaf_nodes, spines; /* the nodes under a leaf switch, and its links upwards */
  PetscReal latency;            /* of a short message, from call to call */
  PetscReal overhead;           /* of a rank, for each message that it sends or receives */
  PetscReal bandwidth;          /* of each link, in each direction */
  PetscReal node_rate;          /* messages a second through a node's adapter, in each direction */
  PetscReal eager_bytes;        /* a longer message starts with a round trip */
  PetscReal handover;           /* until a write to shared memory shows on another core */
  PetscReal read;               /* of a rank, for each mailbox or piece of another that it reads */
  PetscReal copy_bandwidth;     /* of a rank */
  PetscReal entry;              /* for each entry of a matrix in a product */
} Machine;

extern Machine machine;

PetscErrorCode MachineSetFromOptions(void);
