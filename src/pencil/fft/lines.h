/* One-dimensional transforms along an axis of a box, by FFTW. Only lines.c knows whether FFTW is there. */
#pragma once

#include "node/store.h"
#include "pencil/grid/copy.h"

/* All but the first are real transforms. The names say which symmetry the data has at its two ends. */
typedef enum {
  LINE_FOURIER,
  LINE_COSINE, /* about the faces of the end cells */
  LINE_SINE,
  LINE_NONE,
  LINE_COSINE_VERTEX, /* about the end points */
  LINE_SINE_VERTEX,   /* about the points one beyond the ends */
  LINE_COSINE_SINE,
  LINE_SINE_COSINE,
  LINE_COSINE_SINE_VERTEX,
  LINE_SINE_COSINE_VERTEX,
  LINE_PERIODIC, /* Fourier, with the real parts and then the imaginary ones */
  LINE_KINDS
} LineKind;

typedef struct {
  PetscInt effort; /* an index into planner_efforts */
  char     wisdom[PETSC_MAX_PATH_LEN];
} PlannerSettings;

enum {
  SCALAR_REALS = PetscDefined(USE_COMPLEX) ? 2 : 1
};

enum {
  EFFORT_ESTIMATE,
  EFFORT_MEASURE,
  EFFORT_COUNT = 4
};

extern const char *const planner_efforts[EFFORT_COUNT];

/* Lines pass in blocks through two buffers that stay in cache: side 0 holds points, and side 1 modes. */
typedef struct {
  int            axis, across; /* a block is whole along the first, and several lines wide along the second */
  LineKind       kind;
  bool           halves; /* real to complex */
  PetscInt       dof[2];
  Layout         blocks[2];
  Store          buffers[2];
  void          *plans[2]; /* from each side */
  DeviceFourier *device_plans[2];
  Buffer         maps[2][2]; /* for a real transform on the device: from each side, before and after its Fourier one */
  size_t         batch_reals[2][2]; /* of a line, at those two times */
  Buffer        *batches;           /* two, which the owner lends before a run on the device */
} Lines;

/* Collective, and before all else here. Opens FFTW, or gives an error if the library was built without it. */
PetscErrorCode LinesCheckAvailable(MPI_Comm comm);
/* Not collective. The layout is that of the points. */
PetscErrorCode LinesCreate(int axis, LineKind kind, bool halves, PetscInt dof, const Layout *layout, PetscInt effort,
                           Lines *lines);
PetscErrorCode LinesDestroy(Lines *lines);

/* Transforms the region's lines from one side to the other, and scales them. The region's extent along the axis is ignored. */
typedef PetscErrorCode LinesRunFn(Lines *lines, int side, RegionCopy copy, PetscReal scale, bool streaming);

/* The device takes the whole of both layouts. Its real transforms need KERNELS_LINES. */
LinesRunFn LinesRunOnHost, LinesRunOnDevice;

/* What a transform followed by its inverse multiplies by. */
double LineNorm(LineKind kind, PetscInt length);
/* Whole periods over the line for a Fourier mode, which is negative in the upper half; half periods for the others. */
double LineWavenumber(LineKind kind, PetscInt length, PetscInt mode);
/* Of the second difference (-1, 2, -1) with the kind's symmetries. */
double LineEigenvalue(LineKind kind, PetscInt length, PetscInt mode);

/* Both are collective, and do nothing without a path. A bad file gets a warning, and is left as it is. */
PetscErrorCode WisdomLoad(MPI_Comm comm, const char path[], bool *may_store);
PetscErrorCode WisdomStore(MPI_Comm comm, const char path[]);
