/* The direct solver for a separable operator: transforms along two axes, line solves, and the transforms back. */
#pragma once

#include "pencil/fft/pipeline.h"
#include "pencil/solve/separable.h"

typedef struct {
  const Memory   *memory; /* of the fields. A device needs KERNELS_LINES, and a model without LINE_EIGEN. */
  Backend         backend;
  PlannerSettings planner;
  Box             active;  /* the points of the grid that the model has as unknowns */
  const Layout   *layouts; /* of the fields on all ranks */
  /* The pencils that the fields are in, or else any. They have the fields' dof, and the solver gives them its size. */
  Decomposition pencils;
  int           alignment; /* -1 if the fields lie in other boxes */
} PoissonSettings;

typedef struct PoissonSolver PoissonSolver;

/* Collective on a PETSc communicator. Takes over the model. The solver is NULL at first, and keeps its plans while the
   active box, the memory and the kinds of the model's axes stay. The other settings must not change.
   With `projects`, a singular operator gets a right-hand side that it can solve for, and a solution of mean 0.
   Otherwise it is made regular. */
PetscErrorCode PoissonSolverSetUp(MPI_Comm comm, const PoissonSettings *settings, Separable *model, bool projects,
                                  PoissonSolver **address);
PetscErrorCode PoissonSolverDestroy(PoissonSolver **address);

/* Is added to the diagonal. */
void             PoissonSolverSetShift(PoissonSolver *solver, PetscScalar shift);
const Separable *PoissonSolverGetModel(const PoissonSolver *solver);

/* The same on all ranks. It lasts until the next solve. */
typedef struct {
  bool               zero_pivot;
  const PetscScalar *removed_means; /* from the right-hand side of each unknown */
  PetscReal          removed_norm;  /* the root mean square of what was removed */
} PoissonOutcome;

/* Collective. Reads and writes the active box alone. The two fields may be one. */
PetscErrorCode PoissonSolve(PoissonSolver *solver, bool transposed, Field b, Field x, PoissonOutcome *outcome);
