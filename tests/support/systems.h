/* Saved systems: a matrix, a right-hand side and coordinates, in PETSc's binary format. */
#pragma once

#include <petscmat.h>

/* With a -block_size above 1, the matrix gets the rigid-body modes. The right-hand side may be NULL. */
PetscErrorCode LoadSystem(const char path[], Mat *A, Vec *b);
