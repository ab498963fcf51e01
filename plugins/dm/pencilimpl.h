/* The data of a pencil DM, and what the files of this folder share. */
#pragma once

#include <nodeaware/dmpencil.h>
#include <petsc/private/dmimpl.h>

#include "base/collective.h"
#include "base/marks.h"
#include "dm/grid.h"
#include "pencil/fft/lines.h"
#include "pencil/tune/tuning.h"
#include "vec/vecdevice.h"

#define DM_PENCIL_MARK  "DMPencilMark_C"
#define VEC_PENCIL_MARK "VecPencilMark_C"

enum {
  NEIGHBORS = 27 /* a rank, and those across its faces, edges and corners */
};

/* Either member may be PETSC_DECIDE, for the halo's. */
typedef struct {
  PetscInt corners, width;
} MatrixStencil;

/* Where the points of an axis lie between its walls. The levels of a hierarchy inherit it. */
typedef enum {
  CENTRING_BY_SIZE, /* vertices if it is odd, and cells if it is even */
  CENTRING_VERTICES,
  CENTRING_CELLS
} Centring;

typedef struct {
  Decomposition    decomposition;
  Backend          backend, halo_backend;
  const PencilOps *ops;
  TuneSettings     tuning;
  MatrixStencil    matrix_stencil;
  Centring         centring[3];
} PencilSettings;

typedef struct {
  PencilSettings settings; /* after the set-up, with what was chosen */
  int            alignment;
  PencilGrid    *grid;
  DM            *siblings; /* the living DM of each alignment; they share this list, which holds no references */
  DM             owned[3]; /* the siblings that this one made */
  PetscMPIInt    neighbors[NEIGHBORS]; /* what DMGetNeighbors() lends */
} DM_Pencil;

/* For the getters, whose outputs may be NULL. A source that is NULL stands for zeros. */
static inline void CopyTriple(PetscInt to[3], const PetscInt from[3])
{
  for (int axis = 0; to && axis < 3; axis++) to[axis] = from ? from[axis] : 0;
}

#define Give(output, value) ((output) ? (void)(*(output) = (value)) : (void)0)

/* dmpencil.c. The first gives an error for another type, and the second also before the set-up. */
PetscErrorCode DMPencilGetData(DM dm, DM_Pencil **pencil);
PetscErrorCode DMPencilGetReady(DM dm, DM_Pencil **pencil);
/* Collective. A DM that is set up, with `dm`'s communicator and types. */
PetscErrorCode DMPencilCreateFromSettings(DM dm, const PencilSettings *settings, int alignment, DM *result);
/* Gives an error unless this is a global or local vector of a sibling or a clone. */
PetscErrorCode DMPencilGetVecAlignment(DM dm, Vec v, int *alignment, const Layout **layout);
/* A transpose or a transform writes all of a global vector but its padding. */
static inline Access TargetAccess(const PencilOps *ops, const Layout *layout)
{
  return layout->points == BoxPoints(layout->box) ? ops->overwrite : ACCESS_UPDATE;
}
/* Gives an error unless this is a vector with a type. */
PetscErrorCode VecCheckUsable(Vec v);
/* The vector need not come from a DM. A global one that fits only some ranks gives an error on all. */
PetscErrorCode DMPencilCheckVec(DM dm, Vec v, bool local);
/* The same for a vector that may be global or local. Gives where the owned points lie in its array. */
PetscErrorCode DMPencilGetVecLayout(DM dm, Vec v, const Layout **layout);
/* Collective. Gives an error on all ranks if this is a local vector that has the wrong length on some. */
PetscErrorCode DMPencilAgreeOnVec(DM dm, Vec v);

/* dmpencil_options.c, autotune.c */
PetscErrorCode DMSetFromOptions_Pencil(DM dm, OptionItems PetscOptionsObject);
PetscErrorCode DMPencilWatchTypeOption(void);
PetscErrorCode DMPencilDecide(DM dm, PencilSettings *settings);

/* fft.c */
PetscErrorCode DMPencilReadPlanner(OptionItems PetscOptionsObject, PlannerSettings *planner);

/* dmda.c. The DM may be NULL, or a subtype of any name. */
PetscErrorCode DMIsDA(DM dm, PetscBool *is_da);

/* halo.c, matrix.c, coloring.c, coordinates.c */
PetscErrorCode DMCreateColoring_Pencil(DM dm, ISColoringType type, ISColoring *coloring);
void           DMSetHaloOps_Pencil(DM dm);
PetscErrorCode DMCreateMatrix_Pencil(DM dm, Mat *A);
PetscErrorCode DMGetLocalToGlobalMapping_Pencil(DM dm);
PetscErrorCode DMPencilCreateMapping(DM dm, MPI_Comm comm, const Layout *layout, ISLocalToGlobalMapping *mapping);
PetscErrorCode DMGetLocalBoundingBox_Pencil(DM dm, PetscReal lower[], PetscReal upper[] BOUNDING_BOX_INDICES);

/* geometry.c, hierarchy.c */
PetscErrorCode DMGetNeighbors_Pencil(DM dm, PetscInt *count, const PetscMPIInt *ranks[]);
void           DMSetHierarchyOps_Pencil(DM dm);

/* matrix_stencil.c. The first gives the stencil's reach along each axis, and whether it has edges and corners. */
void MatrixStencilResolve(const PencilSettings *settings, PetscInt width[3], bool *corners);
bool MatrixStencilIsCovered(const PencilSettings *settings);
/* Collective. Gives an error on all ranks unless all have the same stencil, and the halo covers it. */
PetscErrorCode MatrixStencilCheck(MPI_Comm comm, const PencilSettings *settings);

/* file_shape.c. Both are collective. The first follows the view of a field's plain vector in natural order, and the
   second comes before its load. A file that records no shape passes. */
PetscErrorCode FileShapeWrite(PetscViewer viewer, Vec natural, const Decomposition *shape);
PetscErrorCode FileShapeCheck(PetscViewer viewer, Vec natural, const Decomposition *shape);

/* vectors.c, natural.c */
PetscErrorCode DMCreateGlobalVector_Pencil(DM dm, Vec *v);
PetscErrorCode DMCreateLocalVector_Pencil(DM dm, Vec *v);
PetscErrorCode VecRecoverGlobalOps_Pencil(Vec v);
PetscErrorCode MatUseNaturalOrder_Pencil(Mat A);
PetscErrorCode VecView_Pencil(Vec v, PetscViewer viewer);
PetscErrorCode VecLoad_Pencil(Vec v, PetscViewer viewer);

/* vecpencil.c. Gives zeroed VECPENCILs one new array, in the heap if it has room, each `stride` after the last. */
PetscErrorCode VecCreate_Pencil(Vec v);
PetscErrorCode VecPencilShareArray(PetscInt count, Vec vectors[], Heap *heap, size_t stride);
