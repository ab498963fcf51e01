/* PETSCSFNODEAWARE: a star forest that uses shared memory inside a node, and few messages between nodes. */
#pragma once

#include <petscsf.h>

#define PETSCSFNODEAWARE "nodeaware"

/*E
  PetscSFNodeAwareStrategy - How a `PETSCSFNODEAWARE` sends data between nodes

  Values:
+ `PETSCSF_NODEAWARE_AUTO`      - the fastest by a cost model; always the standard one unless relays are allowed
. `PETSCSF_NODEAWARE_STANDARD`  - a message for each pair of ranks
. `PETSCSF_NODEAWARE_TWOSTEP`   - a message from each rank to each node, where one rank shares it out
- `PETSCSF_NODEAWARE_THREESTEP` - a message for each pair of nodes, gathered on one and shared out on the other

  Level: intermediate

  Note:
  Every strategy gives the same results, bit for bit, and uses shared memory inside a node.

.seealso: `PETSCSFNODEAWARE`, `PetscSFNodeAwareSetStrategy()`, `PetscSFNodeAwareSetRelay()`
E*/
typedef enum {
  PETSCSF_NODEAWARE_AUTO,
  PETSCSF_NODEAWARE_STANDARD,
  PETSCSF_NODEAWARE_TWOSTEP,
  PETSCSF_NODEAWARE_THREESTEP
} PetscSFNodeAwareStrategy;

PETSC_EXTERN PetscErrorCode PetscSFNodeAwareSetStrategy(PetscSF, PetscSFNodeAwareStrategy);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareGetStrategy(PetscSF, PetscSFNodeAwareStrategy *);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareSetRelay(PetscSF, PetscBool);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareGetRelay(PetscSF, PetscBool *);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareSetSplitBytes(PetscSF, PetscInt);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareGetSplitBytes(PetscSF, PetscInt *);
