/* How a vector's partial sums meet: in PETSc's own MPI call, or through shared memory once all ranks have agreed. */
#pragma once

#include <petscvec.h>

#include <stdbool.h>

/* At registration. */
PetscErrorCode VecAllowNodeSums(PetscBool allowed);
/* For a collective call on this many ranks that runs our code on all of them, however each has made its vector. */
PetscErrorCode VecAgreeOnNodeSums(Vec v, PetscMPIInt ranks);

/* True where only PETSc's own operation can meet that of another rank. */
bool VecNeedsPetscsSums(Vec v);
/* Collective. Sums reals or scalars in place. */
PetscErrorCode VecSumOverRanks(Vec v, PetscInt count, MPI_Datatype type, void *values);
