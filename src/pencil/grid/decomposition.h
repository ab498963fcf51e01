/* How a grid is cut into pencils. Any rank can work out any other's part. An alignment is the axis that is whole. */
#pragma once

#include "node/topology.h"
#include "pencil/grid/layout.h"

/* All integers, so that the ranks can compare it as one array. */
typedef struct {
  PetscInt size[3], dof;
  PetscInt grid[2]; /* rows and columns of ranks; PETSC_DECIDE until they are chosen */
  PetscInt column_major, remainder_last;
  PetscInt distributed_size[3]; /* cut as if the grid had this size; 0 for its own */
  PetscInt order[3][3];         /* for each alignment, the axes, fastest first */
  PetscInt padding[3];
  PetscInt halo_width[3], periodic[3];
  PetscInt corners; /* the halo has edges and corners too */
  PetscInt ghosted; /* there are ghost points beyond a boundary that is not periodic */
} Decomposition;

Decomposition DecompositionDefault(void);

static inline bool HasHalo(const Decomposition *decomposition)
{
  return decomposition->halo_width[0] || decomposition->halo_width[1] || decomposition->halo_width[2];
}

static inline bool HasPadding(const Decomposition *decomposition)
{
  return decomposition->padding[0] || decomposition->padding[1] || decomposition->padding[2];
}

/* Collective. Raises an error on all ranks unless all have the same valid settings. The grid may be undecided. */
PetscErrorCode DecompositionCheck(MPI_Comm comm, const Decomposition *decomposition);
/* Collective. Likewise, unless PETSc and MPI can index every alignment on the chosen grid. */
PetscErrorCode DecompositionCheckSizes(MPI_Comm comm, const Decomposition *decomposition);

Box    PencilBox(const Decomposition *decomposition, int alignment, PetscMPIInt rank);
Layout PencilLayout(const Decomposition *decomposition, int alignment, PetscMPIInt rank);
/* Of every rank. The array goes to PetscFree(). */
PetscErrorCode PencilLayouts(const Decomposition *decomposition, int alignment, Layout **layouts);
/* The same ranks with rows and columns exchanged. */
Decomposition DecompositionTransposed(const Decomposition *decomposition);
/* With the halo. An empty pencil has none. */
Layout GhostedLayout(const Decomposition *decomposition, int alignment, PetscMPIInt rank);
/* The point lies in the grid. */
PetscMPIInt PencilOwner(const Decomposition *decomposition, int alignment, const PetscInt point[3]);

/* Whether `rows` rows of ranks agree with the part of the grid that is fixed. */
bool GridIsAllowed(const Decomposition *decomposition, PetscMPIInt ranks, PetscInt rows);
/* The best allowed number of rows, by the rule in the manual. With no topology, all ranks count as one node. */
PetscInt GridDefaultRows(const Decomposition *decomposition, PetscMPIInt ranks, const Topology *topology);

/* One of `ranks` boxes that follow each other in natural order. */
Box NaturalBox(const PetscInt size[3], PetscMPIInt ranks, PetscMPIInt rank);
