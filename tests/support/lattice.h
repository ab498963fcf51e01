/* Operators on a cube of points, for multigrid. */
#pragma once

#include <petscmat.h>

/* With 1 unknown at a point it is Poisson's equation. With 3 it is a lattice of springs, with its rigid motions. */
PetscErrorCode CreateLattice(MPI_Comm comm, PetscInt size, PetscInt dof, Mat *A);
