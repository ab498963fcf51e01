/* The data of the Poisson solver, which only this folder sees. */
#pragma once

#include "pencil/solve/device_tridiagonal.h"
#include "pencil/solve/poisson.h"

/* What depends on where the fields lie. */
typedef struct {
  PetscErrorCode (*copy)(RegionCopy copy, CopyMode mode);
  /* Between the host and the fields' memory, in either direction. */
  PetscErrorCode (*transfer)(PetscScalar to[], const PetscScalar from[], size_t count);
  PetscErrorCode (*multiply)(size_t count, const PetscScalar factors[], PetscScalar values[]);
  PetscErrorCode (*solve_modes)(PoissonSolver *solver, bool *zero_pivot);
} PoissonOps;

struct PoissonSolver {
  MPI_Comm          comm;
  const PoissonOps *ops;
  const Memory     *memory;
  Box               active;
  Separable         model;
  PetscScalar       shift;
  bool              projects, is_singular;

  Pipeline    *pipeline;
  PetscInt     dof, mode_dof;
  Layout       point_layout, mode_layout;
  WorkArray    modes;
  PetscReal   *eigenvalues[3];
  PetscScalar *bases[3][2];

  /* The systems of the modes, which follow the model, the shift and the direction. */
  bool         are_current, are_transposed;
  PetscScalar *bands[BANDS], *springs;
  LineFactors  factors; /* on a device */
  bool         are_factored, has_zero_pivot;
  PetscReal   *row_eigenvalues; /* room for both of each line of a plane */

  /* For the transposed solve: the weights that make the transformed axes symmetric, and their inverses. */
  bool      is_weighted, has_weights;
  WorkArray weights[2], weighted;

  WorkArray    mean_line;
  PetscScalar *sums; /* over the ranks, for the outcome */
};

/* poisson_modes.c */
extern const PoissonOps host_poisson_ops, device_poisson_ops;
void                    PoissonUpdateSystems(PoissonSolver *solver, bool transposed);
/* After the line solves of a singular operator, on the rank with the modes (0, 0). Adds to the removed means, and to
   the mean square of what it removes. */
PetscErrorCode PoissonProject(PoissonSolver *solver, PetscScalar means[], PetscScalar *square);
