/* The parts of MatCreateDistDiagFromTriplets(). */
#pragma once

#include <petscmat.h>

#include "base/collective.h"

/* How the caller divides the rows, or the columns. */
typedef struct {
  const char *name; /* "row" or "column" */
  PetscInt    local_size, size;
  IS          owners;
} PartitionRequest;

typedef struct {
  PetscLayout layout;     /* of the matrix */
  PetscLayout map_layout; /* of the caller's map, or NULL if there is none and indices keep their numbers */
  PetscInt   *renumbered; /* the matrix's index for each entry of this rank's part of the map */
  IS          ordering;   /* the caller's index for each index that this rank owns */
} Partition;

/* Collective. Checks the request, allocating nothing that an error would leak, and fills in its global size. */
PetscErrorCode PartitionRequestResolve(MPI_Comm comm, PartitionRequest *request);

/* Collective. The request is resolved. */
PetscErrorCode PartitionCreate(MPI_Comm comm, const PartitionRequest *request, Partition *partition);
PetscErrorCode PartitionDestroy(Partition *partition);

/* Collective. Turns the caller's indices into the matrix's. */
PetscErrorCode PartitionRenumber(const Partition *partition, PetscInt count, const PetscInt indices[],
                                 PetscInt renumbered[]);

/* Collective. Assembles an AIJ matrix from triplets of its rows in the layout, adding repeats in their order.
   Frees the triplets as soon as it can. */
PetscErrorCode AssembleTriplets(Mat matrix, PetscLayout layout, PetscInt count, Entry **triplets);
