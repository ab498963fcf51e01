/*
  Tridiagonal systems along an axis that is split among ranks, by Wang's partition method. Each rank eliminates all but
  the last point of its segment. That leaves a small system for each line, with a row for each rank, and those are shared
  out among the line's ranks. So only a few planes travel, and not the field.
*/
#pragma once

#include "pencil/solve/tridiagonal.h"
#include "pencil/transpose/move.h"

typedef struct SplitLines SplitLines;

/* Collective on a PETSc communicator. The boxes of all ranks form a grid. */
PetscErrorCode SplitLinesCreate(MPI_Comm comm, Backend backend, PetscInt dof, const Layout boxes[], int axis,
                                SplitLines **result);
PetscErrorCode SplitLinesDestroy(SplitLines **address);
/* Collective. As LineSystemsSolve(), for this rank's box and for fields on the host. A zero pivot shows on some rank. */
PetscErrorCode SplitLinesSolve(SplitLines *split, const LineSystems *systems, Field from, Field to, bool *zero_pivot);
