/* One-dimensional transforms along an axis of a box, by FFTW. Only plans.c and wisdom.c know whether FFTW is there. */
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
  LINE_EIGEN, /* onto a given basis */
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

typedef struct {
  int                axis;
  LineKind           kind;
  bool               halves;       /* real to complex */
  PetscInt           length, kept; /* a Fourier transform keeps the modes of a line of the second length */
  PetscInt           dof;          /* of the points */
  const PetscScalar *bases[2];     /* for LINE_EIGEN: the matrix from each side, by columns */
} LineShape;

/* A spectrum holds the first and the last of all modes. Those of a range in between are 0. */
typedef struct {
  PetscInt first_count, last_count, zero_start, zero_count;
} ModeRanges;

/* Lines pass in blocks through two buffers that stay in cache: side 0 holds points, and side 1 modes. */
typedef struct {
  LineShape shape;
  int       across; /* a block is several lines wide along this axis */
  PetscInt  dof[2];
  Layout    blocks[2];
  Store     buffers[2];
  int       slab_side; /* -1, or the side that has no buffer, since FFTW works on a slab itself */
  void     *plans[2];  /* from each side */

  DeviceFourier *device_plans[2];
  Buffer         maps[2][2]; /* for a real transform on the device: from each side, before and after its Fourier one */
  size_t         batch_reals[2][2]; /* of a line, at those two times */
  Buffer        *batches;           /* two, which the owner lends before a run on the device */
} Lines;

/* Collective, and before all else here. Opens FFTW, or gives an error if the library was built without it. */
PetscErrorCode LinesCheckAvailable(MPI_Comm comm);
/* For a box that is not empty, and lies in this memory order. `across` may be -1, for the best. */
Lines LinesOf(const LineShape *shape, Box box, const PetscInt order[3], int across);
/* The plane between two transforms across each other's axes, with room for their whole blocks. */
Layout LinesSlab(const Lines pair[2], const PetscInt order[3]);
/* Not collective, and for the host only. The field on `slab_side`, unless that is -1, will always be the slab. */
PetscErrorCode LinesPlan(Lines *lines, PetscInt effort, int slab_side, Field slab);
PetscErrorCode LinesDestroy(Lines *lines);

typedef struct {
  Box          region; /* its extent along the axis is ignored */
  PetscInt     patch_count;
  const Patch *patches;
  Field        to;
  PetscReal    scale; /* 1, unless the result is points outside a slab */
} LinesTask;

/* Transforms the region's lines from one side to the other. */
typedef PetscErrorCode LinesRunFn(Lines *lines, int side, const LinesTask *task);

/* The device takes the whole of one patch. Its real transforms need KERNELS_LINES, and it has no LINE_EIGEN. */
LinesRunFn LinesRunOnHost, LinesRunOnDevice;

PetscInt   LineModeCount(const LineShape *shape);
ModeRanges LineModeRanges(const LineShape *shape);
/* What a transform followed by its inverse multiplies by. */
double LineNorm(LineKind kind, PetscInt length);
/* Whole periods over the line for a Fourier mode, which is negative in the upper half; half periods for the others. */
double LineWavenumber(LineKind kind, PetscInt length, PetscInt mode);
/* Of the second difference (-1, 2, -1) with the kind's symmetries. */
double LineEigenvalue(LineKind kind, PetscInt length, PetscInt mode);

/* plans.c. The arrays hold one block, or begin with it. */
PetscErrorCode LinesPlanFftw(Lines *lines, PetscInt effort, PetscScalar *arrays[2]);
void           LinesExecute(const Lines *lines, int side, PetscScalar from[], PetscScalar to[]);
void           LinesDestroyPlan(void *plan);

/* Both are collective, and do nothing without a path. A bad file gets a warning, and is left as it is. */
PetscErrorCode WisdomLoad(MPI_Comm comm, const char path[], bool *may_store);
PetscErrorCode WisdomStore(MPI_Comm comm, const char path[]);
