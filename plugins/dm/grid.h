/* What the DMs of the three alignments, and their clones, share: the decomposition, the plans and the work space. */
#pragma once

#include "pencil/grid/ghosts.h"
#include "pencil/solve/device_tridiagonal.h"
#include "pencil/solve/split_lines.h"
#include "sf/scatter.h"

/* Bands with no layout lie on the host, and others where the fields do. */
typedef PetscErrorCode SolveLinesFn(const LineSystems *systems, LineFactors *work, Field from, Field to,
                                    bool *zero_pivot);

typedef struct {
  PetscInt source, target, length;
} PointRun;

/* For each i, point targets[i] of one array takes point sources[i] of another. Starts as zero. */
typedef struct {
  PetscInt     count;
  KernelIndex *sources, *targets; /* freed once they are prepared */
  PetscInt     run_count;
  PointRun    *runs; /* the form for the host */
  Buffer       device_sources, device_targets;
} PointPairs;

typedef struct {
  const PointPairs  *pairs;
  PetscInt           dof;
  const PetscScalar *from;
  PetscScalar       *to; /* may be `from`, if no target is a source */
} ListedCopy;

/* What depends on where the fields lie. DMSetUp() chooses one of the two tables in pencil_ops.c. */
typedef struct {
  const MemorySpace *space;
  const OpenDevice  *device;    /* which views and the tuning cache name; NULL on the host */
  Access             overwrite; /* to a vector of which every entry is written */
  bool               uses_heap; /* global vectors lie where the node's ranks can read them */

  /* Collective. Turns BACKEND_AUTO, and a back end that cannot serve, into the one that runs.
     It sets the obstacle only if a transport was ruled out. */
  PetscErrorCode (*resolve_backend)(MPI_Comm comm, Backend *backend, const char **obstacle);
  PetscErrorCode (*set_halo_type)(PetscSF sf, const MoveBackend *backend);
  PetscErrorCode (*copy_points)(RegionCopy copy, CopyMode mode);
  PetscErrorCode (*copy_listed)(ListedCopy copy);
  /* Puts the pairs in the form that copy_listed() reads. */
  PetscErrorCode (*prepare_pairs)(PointPairs *pairs);
  /* May be NULL. Has new vectors that lie on one array of the host's do so in this space too. */
  PetscErrorCode (*share_array)(PetscInt count, Vec vectors[], size_t length);
  SolveLinesFn *solve_lines;
} PencilOps;

extern const PencilOps host_pencil_ops, device_pencil_ops;
SolveLinesFn           PencilSolveLines_Host, PencilSolveLines_Device;

/* Those under which line solves run. */
static inline const PencilOps *PencilOpsForLines(const PencilOps *ops)
{
  return device.uses[KERNELS_LINES] ? ops : &host_pencil_ops;
}

/* Those under which Fourier transforms run. Real transforms and the Poisson solvers need both this and the above. */
const PencilOps *PencilOpsForTransforms(const PencilOps *ops);
/* Prints a line if the open device leaves transforms to the host. */
PetscErrorCode PencilViewTransformFallback(PetscViewer viewer);

/* A transpose between its Begin and its End, or the idle work space of one. */
typedef struct TransposeLink {
  MoveRequest          *request;
  const void           *first_target; /* NULL when idle */
  struct TransposeLink *next;
} TransposeLink;

/* From an alignment to the DMDA that it last met, and back. */
typedef struct {
  PetscObjectId id;
  Move         *moves[2];
} DMDAMoves;

typedef struct FieldHalos FieldHalos;

typedef struct {
  int              references;
  MPI_Comm         comm;
  PetscMPIInt      rank, size;
  Decomposition    decomposition;
  Backend          backend, halo_backend;
  const char      *obstacle; /* why a back end between devices gave way, or NULL */
  const PencilOps *ops;
  Heap            *heap;
  Layout           layouts[3], ghosted[3], interiors[3]; /* the last are the owned points of the second */
  PetscInt        *lengths[3]; /* of each rank's part of a global vector, once a check has needed them */
  Move            *transposes[3][3];
  DMDAMoves        dmda_moves[3];
  TransposeLink   *links;
  Scatter          halos[3][ALL_AXES + 2]; /* each axis and all, from ghosted arrays; then all, from plain ones */
  FieldHalos      *field_halos[3];         /* for several fields at once */
  MPI_Datatype     point;
  LineFactors      line_work;
  SplitLines      *split_lines[3][3]; /* for each alignment and axis */
  uint64_t         device_calls;
} PencilGrid;

/* Collective. The decomposition has its rows and columns of ranks. */
PetscErrorCode PencilGridCreate(MPI_Comm comm, const Decomposition *decomposition, Backend backend,
                                Backend halo_backend, const PencilOps *ops, PencilGrid **result);
PetscErrorCode PencilGridRelease(PencilGrid **address);

/* Each is collective when it first plans. */
PetscErrorCode PencilGridGetTranspose(PencilGrid *grid, int from, int to, Move **move);
PetscErrorCode PencilGridGetHalo(PencilGrid *grid, GhostKind kind, Scatter **result);
/* Collective. A scatter of the halos' back end, for items of `width` scalars. It takes over the two arrays. */
PetscErrorCode PencilGridCreateScatter(const PencilGrid *grid, PetscInt width, PetscInt root_count, PetscInt leaf_count,
                                       PetscInt places[], PetscSFNode sources[], Scatter *scatter);
/* Collective. A move to or from the pencils. `others` has a layout for every rank. */
PetscErrorCode PencilGridCreateMove(PencilGrid *grid, const Memory *memory, int alignment, const Layout others[],
                                    bool to_pencils, Move **move);

/* field_halos.c */
PetscErrorCode FieldHalosDestroy(FieldHalos **address);

/* Collective, at the end of any work on the fields. */
PetscErrorCode PencilGridCheckDevice(PencilGrid *grid);

PetscErrorCode PencilGridGetIdleLink(PencilGrid *grid, TransposeLink **link);
/* Collective. A whole move, in an idle link's work space. */
PetscErrorCode PencilGridMove(PencilGrid *grid, Move *move, Field from, Field to);
/* Collective. The same between vectors that lie as the move planned, on the host. */
PetscErrorCode PencilGridMoveVector(PencilGrid *grid, Move *move, Vec from, Vec to);
