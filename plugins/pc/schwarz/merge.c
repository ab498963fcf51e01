/* Aggregates end at a rank's edge. So that they can go on growing, consecutive ranks pool their few coarse points. */
#include <petsc/private/isimpl.h>

#include "pc/schwarz/schwarzimpl.h"

enum {
  /* A sweep over this many rows takes about as long as a few exchanges, so fewer gain nothing from being apart. */
  ROWS_FOR_A_RANK = 2000
};

typedef struct {
  PetscInt rows, points;
} Sizes;

/* The items keep their numbers, and each rank ends with `new_count` of them. */
static PetscErrorCode Move(MPI_Comm comm, PetscInt count, PetscInt new_count, size_t item_bytes, const void *items,
                           void *moved)
{
  PetscLayout  from, to;
  PetscSF      sf;
  MPI_Datatype item;

  PetscFunctionBegin;
  PetscCall(PetscLayoutCreateFromSizes(comm, count, PETSC_DECIDE, 1, &from));
  PetscCall(PetscLayoutCreateFromSizes(comm, new_count, PETSC_DECIDE, 1, &to));
  PetscCall(PetscSFCreateFromLayouts(from, to, &sf));
  PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)item_bytes, MPI_BYTE, &item));
  PetscCallMPI(MPI_Type_commit(&item));
  PetscCall(PetscSFBcastBegin(sf, item, items, moved, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(sf, item, items, moved, MPI_REPLACE));
  PetscCall(PetscSFDestroy(&sf));
  PetscCallMPI(MPI_Type_free(&item));
  PetscCall(PetscLayoutDestroy(&from));
  PetscCall(PetscLayoutDestroy(&to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MoveSpace(MPI_Comm comm, Sizes own, Sizes pooled, Space *space)
{
  const size_t width  = (size_t)space->vector_count;
  Space        result = {.point_count = pooled.points, .vector_count = space->vector_count};

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(pooled.points + 1, &result.point_starts));
  PetscCall(PetscMalloc1((size_t)pooled.rows * width, &result.vectors));
  PetscCall(Move(comm, own.rows, pooled.rows, width * sizeof(PetscReal), space->vectors, result.vectors));
  /* The points travel as their sizes. */
  for (PetscInt point = own.points; point > 0; point--) space->point_starts[point] -= space->point_starts[point - 1];
  PetscCall(Move(comm, own.points, pooled.points, sizeof(PetscInt), space->point_starts + 1, result.point_starts + 1));
  for (PetscInt point = 0; point < pooled.points; point++) result.point_starts[point + 1] += result.point_starts[point];
  PetscCall(SpaceDestroy(space));
  *space = result;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SpaceMergeRanks(MPI_Comm comm, Space *space, bool *merged)
{
  const Sizes own = {SpaceRowCount(space), space->point_count};
  PetscMPIInt rank, size;
  Sizes      *sizes;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscMalloc1(size, &sizes));
  PetscCallMPI(MPI_Allgather(&own, 2, MPIU_INT, sizes, 2, MPIU_INT, comm));
  *merged = false;
  for (Sizes *leader = sizes, *next = sizes + 1; next < sizes + size; next++) {
    if (!next->rows) continue;
    if (!leader->rows || leader->rows >= ROWS_FOR_A_RANK || next->rows >= ROWS_FOR_A_RANK) leader = next;
    else {
      *leader = (Sizes){leader->rows + next->rows, leader->points + next->points};
      *next   = (Sizes){0, 0};
      *merged = true;
    }
  }
  if (*merged) PetscCall(MoveSpace(comm, own, sizes[rank], space));
  PetscCall(PetscFree(sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
