/* A transform along three axes in turn, with the moves between them. */
#pragma once

#include "pencil/fft/lines.h"
#include "pencil/grid/decomposition.h"
#include "pencil/transpose/move.h"

typedef struct {
  int             axes[3];  /* in the order of the forward transform, which starts and ends in their pencils */
  LineKind        kinds[3]; /* for x, y and z */
  bool            is_complex;
  const Memory   *memory; /* of the fields */
  Backend         backend;
  PlannerSettings planner;
} PipelineSettings;

typedef struct Pipeline Pipeline;

/* Collective on a PETSc communicator. The first Fourier axis of real data keeps half of its modes, and doubles dof. */
PetscErrorCode PipelineCreate(MPI_Comm comm, const Decomposition *points, const PipelineSettings *settings,
                              Decomposition *modes, Pipeline **result);
PetscErrorCode PipelineDestroy(Pipeline **address);

/* Collective. The inverse is normalised. Neither changes its input, nor shares memory with it. */
PetscErrorCode PipelineRun(Pipeline *pipeline, bool inverse, const PetscScalar from[], PetscScalar to[]);
