static const char help[] = "Times A x and A P on each level of a GAMG hierarchy under each strategy, and prints CSV.\n"
                           "  -problem poisson|elasticity  -size N (points along an edge)\n";

#include <nodeaware.h>
#include <petscdmda.h>
#include <petscksp.h>

#include "support/matrices.h"
#include "support/timing.h"

enum {
  STRATEGIES = 4,
  ROUNDS     = 7
};

static const char *const strategies[STRATEGIES] = {"auto", "standard", "twostep", "threestep"};

typedef struct {
  Mat A, P, product;
  Vec x, y;
} Level;

/* Couples a point to the one at `offset`: a unit conductance along the axes, or a unit spring along any offset. */
static PetscErrorCode Couple(Mat A, const DMDALocalInfo *box, MatStencil point, const PetscInt offset[3])
{
  const MatStencil other  = {point.k + offset[2], point.j + offset[1], point.i + offset[0], 0};
  const PetscInt   square = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
  const bool       inside =
      PetscMin(other.i, PetscMin(other.j, other.k)) >= 0 && PetscMax(other.i, PetscMax(other.j, other.k)) < box->mx;
  PetscScalar block[9] = {1};

  PetscFunctionBegin;
  /* The elastic body is held on one face, and free on the others. */
  if (!square || (box->dof == 1 ? square > 1 : !inside && other.k >= 0)) PetscFunctionReturn(PETSC_SUCCESS);
  for (int i = 0; box->dof == 3 && i < 3; i++)
    for (int j = 0; j < 3; j++) block[3 * i + j] = (PetscReal)(offset[i] * offset[j]) / (PetscReal)(square * square);
  PetscCall(MatSetValuesBlockedStencil(A, 1, &point, 1, &point, block, ADD_VALUES));
  for (int i = 0; i < 9; i++) block[i] = -block[i];
  if (inside) PetscCall(MatSetValuesBlockedStencil(A, 1, &point, 1, &other, block, ADD_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOperator(PetscInt size, PetscInt dof, Mat *A)
{
  DM            grid;
  DMDALocalInfo box;
  Vec           coordinates;
  MatNullSpace  rigid;

  PetscFunctionBegin;
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                         dof == 1 ? DMDA_STENCIL_STAR : DMDA_STENCIL_BOX, size, size, size, PETSC_DECIDE, PETSC_DECIDE,
                         PETSC_DECIDE, dof, 1, NULL, NULL, NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, A));
  PetscCall(DMDAGetLocalInfo(grid, &box));
  for (PetscInt i = 0; i < box.xm * box.ym * box.zm; i++) {
    const MatStencil point = {box.zs + i / (box.xm * box.ym), box.ys + i / box.xm % box.ym, box.xs + i % box.xm, 0};

    for (PetscInt j = 0; j < 27; j++)
      PetscCall(Couple(*A, &box, point, (PetscInt[]){j % 3 - 1, j / 3 % 3 - 1, j / 9 - 1}));
  }
  PetscCall(Assemble(*A));
  PetscCall(MatSetOption(*A, MAT_SPD, PETSC_TRUE));
  if (dof == 3) {
    PetscCall(DMDASetUniformCoordinates(grid, 0, 1, 0, 1, 0, 1));
    PetscCall(DMGetCoordinates(grid, &coordinates));
    PetscCall(MatNullSpaceCreateRigidBody(coordinates, &rigid));
    PetscCall(MatSetNearNullSpace(*A, rigid));
    PetscCall(MatNullSpaceDestroy(&rigid));
  }
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyVector(void *context)
{
  const Level *level = context;

  return MatMult(level->A, level->x, level->y);
}

static PetscErrorCode MultiplyMatrix(void *context)
{
  Level *level = context;

  return MatMatMult(level->A, level->P, level->product ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, PETSC_DEFAULT,
                    &level->product);
}

static PetscErrorCode TimeLevel(const char problem[], PetscInt depth, Mat A, Mat P)
{
  Level    levels[STRATEGIES] = {{0}};
  PetscInt rows;

  PetscFunctionBegin;
  PetscCall(MatGetSize(A, &rows, NULL));
  for (int i = 0; i < STRATEGIES; i++) {
    PetscCall(PetscOptionsSetValue(NULL, "-sf_nodeaware_strategy", strategies[i]));
    PetscCall(MatConvert(A, MATDISTDIAG, MAT_INITIAL_MATRIX, &levels[i].A));
    PetscCall(MatCreateVecs(A, &levels[i].x, &levels[i].y));
    levels[i].P = P;
  }
  for (int matrix = 0; matrix < 2; matrix++) {
    Contender runs[STRATEGIES];

    for (int i = 0; i < STRATEGIES; i++) runs[i] = (Contender){matrix ? MultiplyMatrix : MultiplyVector, &levels[i], 0};
    PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, STRATEGIES, ROUNDS, 0.03));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s,%d,%s,%" PetscInt_FMT ",%" PetscInt_FMT ",%.2f,%.2f,%.2f,%.2f\n",
                          problem, PetscGlobalSize, matrix ? "A P" : "A x", depth, rows, 1e3 * runs[0].seconds,
                          1e3 * runs[1].seconds, 1e3 * runs[2].seconds, 1e3 * runs[3].seconds));
  }
  for (int i = 0; i < STRATEGIES; i++) {
    PetscCall(MatDestroy(&levels[i].A));
    PetscCall(MatDestroy(&levels[i].product));
    PetscCall(VecDestroy(&levels[i].x));
    PetscCall(VecDestroy(&levels[i].y));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  const char *const problems[] = {"poisson", "elasticity"};
  PetscInt          elastic    = 0, level_count;
  Mat               A, P, coarse;
  PC                pc;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetEList(NULL, NULL, "-problem", problems, 2, &elastic, NULL));
  PetscInt size = elastic ? 28 : 64;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-size", &size, NULL));
  PetscCall(CreateOperator(size, elastic ? 3 : 1, &A));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(PCSetOperators(pc, A, A));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCMGGetLevels(pc, &level_count));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "problem,ranks,product,level,rows,auto,standard,twostep,threestep\n"));
  for (PetscInt level = level_count - 1; level > 0; level--) {
    KSP smoother;

    PetscCall(PCMGGetSmoother(pc, level, &smoother));
    PetscCall(KSPGetOperators(smoother, &coarse, NULL));
    PetscCall(PCMGGetInterpolation(pc, level, &P));
    PetscCall(TimeLevel(problems[elastic], level_count - 1 - level, coarse, P));
  }
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
