#include "support/hierarchy.h"

#include "support/lattice.h"

enum {
  LEAST_ROWS = 50 /* for each rank that takes part in a level: the default of -pc_gamg_process_eq_limit */
};

static PetscErrorCode FindParents(Mat P, PetscInt **parents)
{
  PetscInt   rows, columns;
  PetscReal *weights;

  PetscFunctionBegin;
  PetscCall(MatGetSize(P, &rows, &columns));
  PetscCall(PetscCalloc1(columns, parents));
  PetscCall(PetscCalloc1(columns, &weights));
  for (PetscInt row = 0; row < rows; row++) {
    PetscInt           count;
    const PetscInt    *indices;
    const PetscScalar *values;

    PetscCall(MatGetRow(P, row, &count, &indices, &values));
    for (PetscInt i = 0; i < count; i++) {
      if (PetscAbsScalar(values[i]) <= weights[indices[i]]) continue;
      weights[indices[i]]    = PetscAbsScalar(values[i]);
      (*parents)[indices[i]] = row;
    }
    PetscCall(MatRestoreRow(P, row, &count, &indices, &values));
  }
  PetscCall(PetscFree(weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HierarchyCreate(PetscInt size, PetscInt dof, Hierarchy *hierarchy)
{
  PetscFunctionBegin;
  *hierarchy = (Hierarchy){.size = size, .dof = dof};
  PetscCall(CreateLattice(PETSC_COMM_SELF, size, dof, &hierarchy->A[0]));
  PetscCall(PCCreate(PETSC_COMM_SELF, &hierarchy->pc));
  PetscCall(PCSetType(hierarchy->pc, PCGAMG));
  PetscCall(PCSetOperators(hierarchy->pc, hierarchy->A[0], hierarchy->A[0]));
  PetscCall(PCSetFromOptions(hierarchy->pc));
  PetscCall(PCSetUp(hierarchy->pc));
  PetscCall(PCMGGetLevels(hierarchy->pc, &hierarchy->count));
  PetscCheck(hierarchy->count <= MOST_LEVELS, PETSC_COMM_SELF, PETSC_ERR_SUP, "More than %d levels", MOST_LEVELS);
  for (PetscInt level = 1; level < hierarchy->count; level++) {
    KSP smoother;

    PetscCall(PCMGGetSmoother(hierarchy->pc, hierarchy->count - 1 - level, &smoother));
    PetscCall(KSPGetOperators(smoother, &hierarchy->A[level], NULL));
    PetscCall(PCMGGetInterpolation(hierarchy->pc, hierarchy->count - level, &hierarchy->P[level - 1]));
    PetscCall(FindParents(hierarchy->P[level - 1], &hierarchy->parents[level]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void FindProcessGrid(PetscMPIInt ranks, PetscInt grid[3])
{
  grid[0] = grid[1] = grid[2] = 1;
  for (int step = 0; ranks > 1; step++, ranks /= 2) grid[2 - step % 3] *= 2;
}

PetscInt FindBoxOwner(const PetscInt sizes[3], const PetscInt grid[3], PetscInt point)
{
  PetscInt owner = 0, stride = 1;

  for (int axis = 0; axis < 3; axis++) {
    owner += stride * (point % sizes[axis] * grid[axis] / sizes[axis]);
    stride *= grid[axis];
    point /= sizes[axis];
  }
  return owner;
}

/* An aggregate stays with its parent. Where rows grow few, runs of ranks give theirs to the first, as GAMG's do. */
PetscErrorCode HierarchyPartition(Hierarchy *hierarchy, PetscMPIInt ranks)
{
  const PetscInt sizes[3] = {hierarchy->size, hierarchy->size, hierarchy->size};
  PetscInt       grid[3], run = 1;

  PetscFunctionBegin;
  FindProcessGrid(ranks, grid);
  for (PetscInt level = 0; level < hierarchy->count; level++) {
    PetscInt rows, block;

    PetscCall(MatGetSize(hierarchy->A[level], &rows, NULL));
    PetscCall(MatGetBlockSize(hierarchy->A[level], &block));
    if (!hierarchy->owners[level]) PetscCall(PetscMalloc1(rows, &hierarchy->owners[level]));
    while (level && run < ranks && (level == hierarchy->count - 1 || rows < ranks / run * LEAST_ROWS)) run *= 2;
    for (PetscInt row = 0; row < rows; row++)
      hierarchy->owners[level][row] =
          level ? hierarchy->owners[level - 1][hierarchy->parents[level][row - row % block]] / run * run
                : FindBoxOwner(sizes, grid, row / hierarchy->dof);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HierarchyDestroy(Hierarchy *hierarchy)
{
  PetscFunctionBegin;
  for (PetscInt level = 0; level < hierarchy->count; level++) {
    PetscCall(PetscFree(hierarchy->parents[level]));
    PetscCall(PetscFree(hierarchy->owners[level]));
  }
  PetscCall(PCDestroy(&hierarchy->pc));
  PetscCall(MatDestroy(&hierarchy->A[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
