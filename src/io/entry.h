/* What every file format is read into. */
#pragma once

#include "base/rows.h"

typedef enum {
  SYMMETRY_GENERAL,
  SYMMETRY_SYMMETRIC,
  SYMMETRY_SKEW,
  SYMMETRY_HERMITIAN
} Symmetry;

typedef struct {
  PetscInt  rows, columns;
  Symmetry  symmetry;       /* the readers supply the mirrored entries */
  PetscBool is_vector;      /* a PETSc Vec, which reads as one column */
  PetscBool vector_follows; /* the next object of a PETSc binary file is a Vec */
} Shape;

/* A compressed row structure needs one offset more than it has rows. */
#define LARGEST_DIMENSION (PETSC_INT_MAX - 1)
