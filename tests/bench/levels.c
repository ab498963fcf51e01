static const char help[] = "Times A x and A P on each level of a GAMG hierarchy under each strategy, and prints CSV.\n"
                           "  -problem poisson|elasticity  -size N (points along an edge)\n";

#include <nodeaware.h>
#include <petscksp.h>

#include "support/lattice.h"
#include "support/timing.h"

enum {
  STRATEGIES          = 4,
  ROUNDS              = 7,
  PRODUCTS_OF_A_TRIAL = 210 /* after which auto has settled */
};

static const char *const strategies[STRATEGIES] = {"auto", "standard", "twostep", "threestep"};

typedef struct {
  Mat A, P, product;
  Vec x, y;
} Level;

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
  for (int i = 0; i < PRODUCTS_OF_A_TRIAL; i++) PetscCall(MultiplyVector(&levels[0]));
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
  PetscCall(CreateLattice(PETSC_COMM_WORLD, size, elastic ? 3 : 1, &A));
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
