/* PETSCSFNODEAWARE: a star forest that uses shared memory inside a node, and few messages between nodes. */
#pragma once

#include <petscsf.h>

#define PETSCSFNODEAWARE "nodeaware"

/* How items cross between nodes. Every strategy gives the same bits. */
typedef enum {
  PETSCSF_NODEAWARE_AUTO,     /* the fastest by the cost model, among those that are safe */
  PETSCSF_NODEAWARE_STANDARD, /* a message for each pair of ranks */
  PETSCSF_NODEAWARE_TWOSTEP,  /* a message from each rank to each node */
  PETSCSF_NODEAWARE_THREESTEP /* a message for each pair of nodes */
} PetscSFNodeAwareStrategy;

PETSC_EXTERN PetscErrorCode PetscSFNodeAwareSetStrategy(PetscSF, PetscSFNodeAwareStrategy);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareGetStrategy(PetscSF, PetscSFNodeAwareStrategy *);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareSetRelay(PetscSF, PetscBool);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareGetRelay(PetscSF, PetscBool *);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareSetSplitBytes(PetscSF, PetscInt);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareGetSplitBytes(PetscSF, PetscInt *);
