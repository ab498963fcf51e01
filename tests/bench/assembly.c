static const char help[] = "Sets all values of an assembled matrix again and again, as Newton's method does.\n";

#include <nodeaware.h>
#include <petscdmda.h>

#include "support/matrices.h"
#include "support/timing.h"

enum {
  ROUNDS       = 7,
  CORNERS      = 4,
  MOST_ENTRIES = 27 * 3 * 3 * 3
};

typedef struct {
  Mat      A;
  DM       grid;                         /* for a stencil */
  PetscInt element_count, dof, *corners; /* for elements */
} Problem;

static PetscErrorCode SetStencilRow(Mat A, const DMDALocalInfo *grid, MatStencil row)
{
  MatStencil  columns[27];
  PetscScalar values[27];
  PetscInt    count = 0;

  if (grid->st == DMDA_STENCIL_STAR) {
    columns[count++] = row;
    for (PetscInt step = -1; step <= 1; step += 2) {
      columns[count++] = (MatStencil){row.k + step, row.j, row.i, 0};
      columns[count++] = (MatStencil){row.k, row.j + step, row.i, 0};
      columns[count++] = (MatStencil){row.k, row.j, row.i + step, 0};
    }
  } else
    for (PetscInt k = row.k - 1; k <= row.k + 1; k++)
      for (PetscInt j = row.j - 1; j <= row.j + 1; j++)
        for (PetscInt i = row.i - 1; i <= row.i + 1; i++) columns[count++] = (MatStencil){k, j, i, 0};
  for (PetscInt i = 0; i < count; i++) values[i] = (PetscReal)(row.i + i);
  return MatSetValuesStencil(A, 1, &row, count, columns, values, INSERT_VALUES);
}

static PetscErrorCode SetStencils(void *context)
{
  const Problem *problem = context;
  DMDALocalInfo  grid;

  PetscCall(DMDAGetLocalInfo(problem->grid, &grid));
  for (PetscInt k = grid.zs; k < grid.zs + grid.zm; k++)
    for (PetscInt j = grid.ys; j < grid.ys + grid.ym; j++)
      for (PetscInt i = grid.xs; i < grid.xs + grid.xm; i++)
        PetscCall(SetStencilRow(problem->A, &grid, (MatStencil){k, j, i, 0}));
  return Assemble(problem->A);
}

static PetscErrorCode AddElements(void *context)
{
  const Problem *problem = context;
  PetscScalar    values[MOST_ENTRIES];

  for (int i = 0; i < MOST_ENTRIES; i++) values[i] = i % 7 - 2;
  PetscCall(MatZeroEntries(problem->A));
  for (const PetscInt *corners = problem->corners;
       corners < problem->corners + (size_t)CORNERS * problem->element_count; corners += CORNERS)
    PetscCall((problem->dof > 1 ? MatSetValuesBlockedLocal : MatSetValuesLocal)(problem->A, CORNERS, corners, CORNERS,
                                                                                corners, values, ADD_VALUES));
  return Assemble(problem->A);
}

/* Takes over the matrices. */
static PetscErrorCode Compare(const char name[], PetscErrorCode (*run)(void *), Problem problems[2])
{
  Contender runs[] = {{run, &problems[0], 0}, {run, &problems[1], 0}};

  PetscFunctionBegin;
  PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, 2, ROUNDS, 0.1));
  PetscCall(ExpectSameEntries(problems[1].A, problems[0].A, 0, name));
  PetscCall(Report("AIJ", runs[0].seconds, runs[1].seconds, "%s", name));
  for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&problems[i].A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateGrid(DMDAStencilType type, PetscInt size, PetscInt dof, DM *grid)
{
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, type, size,
                         size, size, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, dof, 1, NULL, NULL, NULL, grid));
  return DMSetUp(*grid);
}

static PetscErrorCode CreateMatrices(Problem problems[2])
{
  problems[1] = problems[0];
  for (int i = 0; i < 2; i++) {
    PetscCall(DMSetMatType(problems[i].grid, i ? MATDISTDIAG : MATAIJ));
    PetscCall(DMCreateMatrix(problems[i].grid, &problems[i].A));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode RunStencil(const char name[], DMDAStencilType type, PetscInt size)
{
  Problem problems[2] = {0};

  PetscCall(CreateGrid(type, size, 1, &problems[0].grid));
  PetscCall(CreateMatrices(problems));
  PetscCall(Compare(name, SetStencils, problems));
  return DMDestroy(&problems[0].grid);
}

/* Six for each cell of the grid, each on four of its corners drawn at random, so that no two in a row are alike. */
static PetscErrorCode RunElements(const char name[], PetscInt size, PetscInt dof)
{
  Problem       problems[2] = {{.dof = dof}}, *problem = problems;
  Random        random = {1};
  DMDALocalInfo grid;

  PetscFunctionBegin;
  PetscCall(CreateGrid(DMDA_STENCIL_BOX, size, dof, &problem->grid));
  PetscCall(DMDAGetLocalInfo(problem->grid, &grid));
  problem->element_count = 6 * grid.xm * grid.ym * grid.zm;
  PetscCall(PetscMalloc1((size_t)CORNERS * problem->element_count, &problem->corners));
  for (PetscInt element = 0; element < problem->element_count; element++) {
    const PetscInt cell = element / 6, i = cell % grid.xm + 1, j = cell / grid.xm % grid.ym + 1,
                   k     = cell / grid.xm / grid.ym + 1;
    const PetscInt first = RandomBelow(&random, 8), stride = 2 * RandomBelow(&random, 4) + 1;

    for (PetscInt c = 0, corner = first; c < CORNERS; c++, corner = (corner + stride) % 8)
      problem->corners[element * CORNERS + c] =
          i + corner % 2 + grid.gxm * (j + corner / 2 % 2 + grid.gym * (k + corner / 4));
  }
  PetscCall(CreateMatrices(problems));
  PetscCall(Compare(name, AddElements, problems));
  PetscCall(PetscFree(problem->corners));
  PetscCall(DMDestroy(&problem->grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunStencil("7-point stencil", DMDA_STENCIL_STAR, 96));
  PetscCall(RunStencil("27-point stencil", DMDA_STENCIL_BOX, 64));
  PetscCall(RunElements("tetrahedra", 56, 1));
  PetscCall(RunElements("tetrahedra, 3 unknowns", 32, 3));
  return PetscFinalize();
}
