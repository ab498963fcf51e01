/* The real cost of planning as nodes are added, where each rank keeps a box of the same size and has 26 neighbours. */
#include <petscdmda.h>

#include "studies.h"
#include "support/hierarchy.h"

static PetscErrorCode CreateBoxHalos(PetscInt size, PetscMPIInt ranks, RankHalo **halos)
{
  PetscInt grid[3], *owners;
  DM       dm;
  Mat      A;

  PetscFunctionBegin;
  FindProcessGrid(ranks, grid);
  const PetscInt sizes[3] = {size * grid[0], size * grid[1], size * grid[2]}, points = sizes[0] * sizes[1] * sizes[2];
  PetscCall(DMDACreate3d(PETSC_COMM_SELF, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC,
                         DMDA_STENCIL_BOX, sizes[0], sizes[1], sizes[2], 1, 1, 1, 1, 1, NULL, NULL, NULL, &dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMCreateMatrix(dm, &A));
  PetscCall(PetscMalloc1(points, &owners));
  for (PetscInt point = 0; point < points; point++) owners[point] = FindBoxOwner(sizes, grid, point);
  PetscCall(HalosCreate(A, owners, owners, ranks, halos));
  PetscCall(PetscFree(owners));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StudyPlanning(PetscInt size, PetscInt count, const PetscInt ranks[])
{
  PetscFunctionBegin;
  PetscCall(PetscPrintf(PETSC_COMM_SELF, "ranks,strategy,time,bytes\n"));
  for (PetscInt i = 0; i < count; i++) {
    const PetscMPIInt rank_count = (PetscMPIInt)ranks[i];
    RankHalo         *halos;
    Outcome           outcome;

    PetscCall(CreateBoxHalos(size, rank_count, &halos));
    PetscCall(SimulateScatter(rank_count, halos, false, &outcome));
    for (Strategy strategy = STRATEGY_STANDARD; strategy < STRATEGY_COUNT; strategy++)
      PetscCall(PetscPrintf(PETSC_COMM_SELF, "%d,%s,%.0f,%.0f\n", rank_count, strategy_names[strategy],
                            1e6 * outcome.planning_seconds[strategy], outcome.planning_bytes[strategy]));
    PetscCall(HalosDestroy(rank_count, &halos));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
