/* The three exchanges of each level of a multigrid cycle: in A x, in the interpolation P x, and in its transpose R x. */
#include "machine.h"
#include "studies.h"
#include "support/hierarchy.h"

static PetscErrorCode StudyProduct(Mat A, const char name[], PetscInt level, PetscMPIInt ranks, const RankHalo halos[],
                                   bool reverse)
{
  Outcome  outcome;
  PetscInt rows, entries = 0;

  PetscFunctionBegin;
  PetscCall(MatGetSize(A, &rows, NULL));
  for (PetscMPIInt rank = 0; rank < ranks; rank++) entries = PetscMax(entries, halos[rank].entries);
  PetscCall(SimulateScatter(ranks, halos, reverse, &outcome));
  for (Strategy strategy = STRATEGY_STANDARD; strategy < STRATEGY_COUNT; strategy++)
    PetscCall(PetscPrintf(PETSC_COMM_SELF, "%d,%d,%s,%s,%.0f,%.0f,%" PetscInt_FMT ",%d,%.3f,%.3f,%.3f\n", ranks,
                          (int)level, name, strategy_names[strategy], outcome.messages[strategy],
                          outcome.bytes[strategy], rows, strategy == outcome.chosen, 1e6 * outcome.seconds[strategy],
                          1e6 * outcome.predicted[strategy], 1e6 * (double)entries * machine.entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StudyLevel(const Hierarchy *hierarchy, PetscInt level, PetscMPIInt ranks)
{
  PetscInt *const *owners = hierarchy->owners + level;
  RankHalo        *halos;

  PetscFunctionBegin;
  PetscCall(HalosCreate(hierarchy->A[level], owners[0], owners[0], ranks, &halos));
  PetscCall(StudyProduct(hierarchy->A[level], "A", level, ranks, halos, false));
  PetscCall(HalosDestroy(ranks, &halos));
  PetscCall(HalosCreate(hierarchy->P[level], owners[0], owners[1], ranks, &halos));
  PetscCall(StudyProduct(hierarchy->P[level], "P", level, ranks, halos, false));
  PetscCall(StudyProduct(hierarchy->P[level], "R", level, ranks, halos, true));
  PetscCall(HalosDestroy(ranks, &halos));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StudyLevels(PetscInt size, PetscInt dof, PetscInt count, const PetscInt ranks[])
{
  Hierarchy hierarchy;

  PetscFunctionBegin;
  PetscCall(CalibrateModel());
  PetscCall(HierarchyCreate(size, dof, &hierarchy));
  PetscCall(PetscPrintf(PETSC_COMM_SELF,
                        "ranks,level,product,strategy,messages,bytes,rows,chosen,time,predicted,arithmetic\n"));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(HierarchyPartition(&hierarchy, (PetscMPIInt)ranks[i]));
    for (PetscInt level = 0; level < hierarchy.count - 1; level++)
      PetscCall(StudyLevel(&hierarchy, level, (PetscMPIInt)ranks[i]));
  }
  PetscCall(HierarchyDestroy(&hierarchy));
  PetscFunctionReturn(PETSC_SUCCESS);
}
