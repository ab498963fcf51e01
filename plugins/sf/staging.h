/*
  Calls that the engine cannot pack or combine: data on a device, units with gaps, and the rarer operations.

  The engine moves their items all the same, so no other rank can tell. Basic SFs on PETSC_COMM_SELF do the rest with
  PETSc's own kernels, which gives PETSc's results and errors.
*/
#pragma once

#include "sf/call.h"

/* The roots or the leaves that other ranks are connected to. */
typedef struct {
  PetscSF  sf;            /* its roots are those items, counted from the lowest; its leaves are their edges */
  PetscInt count, lowest; /* of the edges, and of their indices */
  bool     end_to_end;
} StagedSide;

/* Starts as zero, and makes each part at its first use. */
typedef struct {
  StagedSide sides[SF_DIRECTIONS]; /* the one that each direction starts from */
  StagedSide own_roots;            /* its leaves are the rank's own, counted from own_lowest_leaf */
  PetscInt   own_lowest_leaf;
  char      *packed, *spaced; /* items by edge, as they travel and as they lie in an array */
  size_t     packed_capacity, spaced_capacity;
} Staging;

PetscErrorCode StagingReset(Staging *staging);

/* The basic SF would receive this call's items straight into its target. */
PetscErrorCode StagingArrivesInPlace(Staging *staging, PetscSF sf, const SFRequest *request, bool *in_place);

/* The three steps of a call. None is collective, and only the last waits. */
PetscErrorCode StagingSend(Staging *staging, PetscSF sf, SFRequest *request, Plan *plan);
PetscErrorCode StagingCombineOwn(Staging *staging, PetscSF sf, const SFRequest *request);
PetscErrorCode StagingReceive(Staging *staging, PetscSF sf, const SFRequest *request);
