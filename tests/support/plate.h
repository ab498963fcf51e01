/* Linear finite elements on an irregular mesh of the unit square. The matrix is the same on any ranks, up to its order. */
#pragma once

#include <petscmat.h>

typedef enum {
  PLATE_DIFFUSION,
  PLATE_TRANSPORT,  /* a recirculating flow, with SUPG */
  PLATE_ELASTICITY, /* the only one with a block size, unless field_major */
  PLATE_FIELDS,     /* two coupled diffusions */
  PLATE_PHASES,     /* a step of Cahn-Hilliard */
  PLATE_SADDLE      /* the second field has no diagonal */
} Physics;

typedef struct {
  Physics   physics;
  PetscInt  size;         /* points along a side */
  PetscReal scale;        /* of all but the Dirichlet rows, which have a diagonal of 1 */
  PetscReal material;     /* the diffusivity of transport, or Poisson's ratio */
  PetscReal mass;         /* the factor of a mass term */
  PetscReal body, body_x; /* the coefficient in a disc, and the place of that */
  PetscReal penalty;      /* on the mass of the boundary, in place of Dirichlet rows */
  PetscInt  pocket;       /* the side of a square of cells that a ring of empty ones seals off */
  PetscBool neumann;      /* with no null space attached */
  PetscBool keep_columns; /* of the Dirichlet rows */
  PetscBool shuffled;     /* the points are dealt to the ranks at random */
  PetscBool field_major;  /* a rank numbers one field after the other */
} Plate;

/* Each field has an option of its name. */
PetscErrorCode PlateFromOptions(Plate *plate);
PetscErrorCode CreatePlate(MPI_Comm comm, Plate plate, Mat *A);
/* New values in the same pattern. */
PetscErrorCode SetPlateValues(Mat A, Plate plate);
/* Two for each of this rank's points. The caller frees them. */
PetscErrorCode GetPlateCoordinates(Mat A, Plate plate, PetscInt *count, PetscReal **coordinates);
