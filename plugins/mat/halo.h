/* How a parallel matrix fetches the remote part of x, and returns the remote part of a transposed product. */
#pragma once

#include <petscmat.h>

#include "sf/scatter.h"

typedef enum {
  HALO_NODEAWARE,
  HALO_BASIC,
  HALO_NEIGHBOR
} HaloKind;

extern const char *const halo_kinds[];

typedef struct {
  HaloKind         kind;
  ExchangeSettings exchange;
} HaloSettings;

typedef struct {
  HaloSettings  settings;
  PetscSF       sf;         /* AIJ's own scatter where that will do, and otherwise one made from the index map */
  PetscInt     *columns;    /* the index map that it was made from */
  PetscObjectId matrix_id;  /* of the matrix when that was last compared */
  PetscInt      assemblies; /* that it had then */
  SFEngine      engine;
  PetscInt      ghost_count;
  Scatter       scatters[2]; /* for the host and the device, since products with dense matrices stay on the host */
  WorkArray     ghosts[2];
  Vec           ghost_vector; /* made for a block that multiplies by its own operations */
  Usage        *usage;        /* of the product that is running */
} Halo;

/* Collective. Makes a zeroed or used halo fit the assembled matrix and the settings. */
PetscErrorCode HaloUpdate(Halo *halo, Mat A, const HaloSettings *settings);
/* Plans now, for the host, what would be planned at the second use. */
PetscErrorCode HaloPlan(Halo *halo, SFDirection direction);
PetscErrorCode HaloView(Halo *halo, PetscViewer viewer);
PetscErrorCode HaloDescribe(Halo *halo, SFDirection direction, size_t item_bytes, UsageTraffic *traffic);
PetscErrorCode HaloReset(Halo *halo);

/* Collective. These do the waiting for all ranks ahead of the first product, in which PETSc waits for neighbours alone.
   The first makes the settings alike on all ranks, and fits them to the memory that is left. */
PetscErrorCode HaloAgree(Mat A, HaloSettings *settings);
PetscErrorCode HaloFindNodes(Mat A, const HaloSettings *settings);

/* The scatter for arrays in this space, and there, unless NULL is passed, room for the ghosts of one vector.
   A broadcast goes from owned items to ghosts. A reduction goes back, and changes the owned ones only as it ends. */
PetscErrorCode HaloGetScatter(Halo *halo, const MemorySpace *space, Scatter **scatter, PetscScalar **ghosts);
