/* A transform along three axes in turn, with the moves between them. */
#pragma once

#include "pencil/fft/lines.h"
#include "pencil/grid/decomposition.h"
#include "pencil/transpose/move.h"

typedef struct {
  int                axes[3];  /* in the order of the forward transform; the modes are whole along the last */
  LineKind           kinds[3]; /* for x, y and z */
  bool               is_complex, dealiases;
  const PetscScalar *bases[3][2]; /* of the axes of LINE_EIGEN, which last as long as the pipeline */
  const Memory      *memory;      /* of the fields */
  Backend            backend;
  PlannerSettings    planner;

  /* A field moves only for an axis that is split. It then goes to pencils that begin as these, and of which each
     trades its whole axis for the next. So a move stays inside the rows or the columns of ranks. */
  Decomposition pencils;
  int           alignment;
  bool          ends_in_pencils; /* even if the last axis was whole before */
} PipelineSettings;

typedef struct Pipeline Pipeline;

/* The first Fourier axis of real data keeps half of its modes, and doubles dof. */
LineShape PipelineLineShape(const PipelineSettings *settings, int axis);
/* The last pencils. They have no padding and no halo. */
Decomposition PipelineModes(const PipelineSettings *settings);
/* How often a field would move. `points` has the layouts of all ranks, here and below. */
PetscErrorCode PipelineCountMoves(const PipelineSettings *settings, const Layout points[], int *count);

/* Collective on a PETSc communicator. `modes` is this rank's part of the result. */
PetscErrorCode PipelineCreate(MPI_Comm comm, const PipelineSettings *settings, const Layout points[], Layout *modes,
                              Pipeline **result);
PetscErrorCode PipelineDestroy(Pipeline **address);
/* Where a field is best kept, for other ranks to read it in place. May be NULL. */
Heap *PipelineGetHeap(const Pipeline *pipeline);

/* Collective. The inverse is normalised. Neither changes its input, nor shares memory with it. A field's layout may be
   any with the planned box. */
PetscErrorCode PipelineRun(Pipeline *pipeline, bool inverse, Field from, Field to);
