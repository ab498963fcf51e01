/* What the three alignments of a grid, and their clones, share: the decomposition, the plans and the work space. */
#pragma once

#include <petscsf.h>

#include "pencil/grid/ghosts.h"
#include "pencil/transpose/move.h"
#include "sf/device_scatter.h"

/* A transpose between its Begin and its End, or the idle work space of one. */
typedef struct Pending {
  Transit        *transit;
  const void     *first_target; /* NULL when idle */
  struct Pending *next;
} Pending;

/* Between an alignment and another set of boxes, in both directions. */
typedef struct {
  PetscObjectId other;
  Move         *moves[2];
} Bridge;

typedef struct {
  int           references;
  MPI_Comm      comm;
  PetscMPIInt   rank, size;
  Decomposition decomposition;
  Backend       backend, halo_backend;
  bool          on_device; /* transposes and halos run there */
  Heap         *heap;
  Layout        layouts[3], ghosted[3];
  PetscInt     *lengths[3]; /* of each rank's part of a global vector, once a check has needed them */
  Move         *transposes[3][3];
  Bridge        bridges[3];
  Pending      *pending;
  DeviceScatter halos[3]
                     [ALL_AXES + 2]; /* for each axis and for all, from ghosted arrays; then for all from plain ones */
  ExchangeSettings halo_settings;    /* on the device */
  MPI_Datatype     point;
} PencilGrid;

/* Collective. The process grid is decided. */
PetscErrorCode PencilGridCreate(MPI_Comm comm, const Decomposition *decomposition, Backend backend,
                                Backend halo_backend, bool on_device, PencilGrid **result);
PetscErrorCode PencilGridRelease(PencilGrid **address);

/* Each is collective when it first plans. */
PetscErrorCode PencilGridGetTranspose(PencilGrid *grid, int from, int to, Move **move);
PetscErrorCode PencilGridGetHalo(PencilGrid *grid, GhostKind kind, DeviceScatter **result);
/* One half of an exchange of ghost points, on the host or the device as the grid is. */
PetscErrorCode PencilGridRunHalo(PencilGrid *grid, GhostKind kind, bool begins, SFCall call);
/* Collective. `others` has a layout for every rank. */
PetscErrorCode PencilGridCreateMove(PencilGrid *grid, int alignment, const Layout others[], bool to_pencils,
                                    Move **move);

PetscErrorCode PencilGridFindIdle(PencilGrid *grid, Pending **pending);
/* Collective. A whole move, in the grid's work space. */
PetscErrorCode PencilGridMove(PencilGrid *grid, Move *move, bool on_device, const PetscScalar from[], PetscScalar to[]);
