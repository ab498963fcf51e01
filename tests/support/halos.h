/* What every rank would exchange in a product with a matrix that one process holds whole. */
#pragma once

#include <petscmat.h>

/* Ghosts, sorted by their other rank and then by their place among their owner's columns. */
typedef struct {
  PetscMPIInt  count;
  PetscMPIInt *ranks;
  PetscInt    *offsets, total;
  PetscInt    *places;
} GhostList;

typedef struct {
  GhostList owned, needed;
  PetscInt  columns, entries; /* of this rank */
} RankHalo;

PetscErrorCode HalosCreate(Mat A, const PetscInt row_owners[], const PetscInt column_owners[], PetscMPIInt ranks,
                           RankHalo **result);
PetscErrorCode HalosDestroy(PetscMPIInt ranks, RankHalo **halos);
