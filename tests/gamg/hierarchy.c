static const char help[] = "GAMG on seeded random matrices and settings builds the same hierarchy as on plain AIJ.\n";

#include <nodeaware.h>

#include "support/matrices.h"

typedef struct {
  PetscInt  block_size, vector_count;
  PetscBool has_symmetric_pattern, is_declared_symmetric, has_gaps, has_lone_points, is_connected;
} Shape;

/* The same from both ends of an edge. */
static double EdgeValue(uint64_t seed, PetscInt one, PetscInt other)
{
  Random random = {seed * 7919 + (uint64_t)PetscMin(one, other) * 1000003 + (uint64_t)PetscMax(one, other)};

  random.state = RandomBits(&random);
  return RandomSigned(&random);
}

static PetscErrorCode SetBlock(Mat A, Shape shape, uint64_t seed, PetscInt point, PetscInt other)
{
  const bool is_lone = shape.has_lone_points && (point % 11 == 3 || other % 11 == 3);

  if (point != other && is_lone) return PETSC_SUCCESS;
  if (point < other && !shape.has_symmetric_pattern && EdgeValue(seed + 1, point, other) > 0.4) return PETSC_SUCCESS;
  for (PetscInt row = point * shape.block_size; row < (point + 1) * shape.block_size; row++) {
    for (PetscInt column = other * shape.block_size; column < (other + 1) * shape.block_size; column++) {
      const double value = EdgeValue(seed, row, column) - 1,
                   skew  = row < column && !shape.is_declared_symmetric ? 1.2 : 1;

      if (row != column && shape.has_gaps && EdgeValue(seed + 2, row, column) > 0.3) continue;
      PetscCall(
          MatSetValue(A, row, column, row == column ? 25.0 * shape.block_size + value : value * skew, INSERT_VALUES));
    }
  }
  return PETSC_SUCCESS;
}

/* On an irregular mesh, and with ranks that may own nothing. */
static PetscErrorCode CreateOperator(Shape shape, uint64_t seed, Random *random, Mat *A)
{
  const PetscInt count          = 150 + RandomBelow(random, 2500 / shape.block_size);
  const bool     has_empty_rank = PetscGlobalSize > 2 && !RandomBelow(random, 3);
  Mat            mesh;
  PetscInt       first, end, local = PETSC_DECIDE, total = count;

  PetscFunctionBegin;
  PetscCall(CreateMeshGraph(PETSC_COMM_SELF, 2 + (int)RandomBelow(random, 2), count,
                            shape.is_connected ? 18 : 5 + (double)RandomBelow(random, 6),
                            (PetscBool)!RandomBelow(random, 4), &mesh));
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &local, &total));
  if (has_empty_rank && PetscGlobalRank < 2)
    local = PetscGlobalRank ? 0 : local + count / PetscGlobalSize + (count % PetscGlobalSize > 1);
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, local * shape.block_size, local * shape.block_size, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(*A, shape.block_size));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocation(*A, 50 * shape.block_size, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, 50 * shape.block_size, NULL, 50 * shape.block_size, NULL));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt point = first / shape.block_size; point < end / shape.block_size; point++) {
    const PetscInt *others;
    PetscInt        length;

    PetscCall(MatGetRow(mesh, point, &length, &others, NULL));
    for (PetscInt i = 0; i < length; i++) PetscCall(SetBlock(*A, shape, seed, point, others[i]));
    PetscCall(MatRestoreRow(mesh, point, &length, &others, NULL));
  }
  PetscCall(Assemble(*A));
  PetscCall(MatDestroy(&mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Some aggregates have fewer rows than there are vectors. */
static PetscErrorCode Describe(Mat A, Shape shape)
{
  MatNullSpace space;
  Vec          vectors[7];

  PetscFunctionBegin;
  if (shape.is_declared_symmetric) PetscCall(MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE));
  if (!shape.vector_count) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt i = 0; i < shape.vector_count; i++) {
    PetscScalar overlap;

    PetscCall(MatCreateVecs(A, &vectors[i], NULL));
    PetscCall(FillRandomly(vectors[i], (uint64_t)i + 5));
    for (PetscInt earlier = 0; earlier < i; earlier++) {
      PetscCall(VecDot(vectors[i], vectors[earlier], &overlap));
      PetscCall(VecAXPY(vectors[i], -overlap, vectors[earlier]));
    }
    PetscCall(VecNormalize(vectors[i], NULL));
  }
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, shape.vector_count, vectors, &space));
  PetscCall(MatSetNearNullSpace(A, space));
  PetscCall(MatNullSpaceDestroy(&space));
  for (PetscInt i = 0; i < shape.vector_count; i++) PetscCall(VecDestroy(&vectors[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By calls, which leave no trace in the options. */
static PetscErrorCode Configure(PC pc, Shape shape, Random random)
{
  PetscReal threshold = (PetscReal[]){-1, 0, -1, 0.01, 0.03}[RandomBelow(&random, shape.is_connected ? 2 : 5)];

  PetscFunctionBegin;
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(PCGAMGSetThreshold(pc, &threshold, 1));
  PetscCall(PCGAMGSetThresholdScale(pc, threshold > 0 ? 0.5 : 1));
  PetscCall(PCGAMGSetAggressiveLevels(pc, RandomBelow(&random, 3)));
  PetscCall(PCGAMGSetNSmooths(pc, (PetscInt[]){1, 1, 0, 2}[RandomBelow(&random, 4)]));
  /* On these dominant matrices an estimate would converge, and then amplify rounding. */
  PetscCall(PCGAMGSetEigenvalues(pc, 1.9, 0.1));
  PetscCall(PCGAMGSetProcEqLim(pc, RandomBelow(&random, 2) ? 50 : 5));
  PetscCall(PCGAMGSetNlevels(pc, RandomBelow(&random, 4) ? 5 : 2));
#if GAMG_RULES_ARE_KNOWN
  /* PETSc's MIS-k may not end on several ranks if the graph falls apart. */
  const bool squares = !RandomBelow(&random, 3) || (PetscGlobalSize > 1 && !shape.is_connected);
  PetscCall(PCGAMGSetAggressiveSquareGraph(pc, (PetscBool)squares));
  PetscCall(PCGAMGMISkSetAggressive(pc, 2 + !RandomBelow(&random, 4)));
  PetscCall(PCGAMGMISkSetMinDegreeOrdering(pc, (PetscBool)!RandomBelow(&random, 3)));
#endif
  PetscCall(PCSetFromOptions(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectSameLevels(PC pcs[2], uint64_t seed)
{
  PetscInt counts[2];
  char     what[64];

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) PetscCall(PCMGGetLevels(pcs[i], &counts[i]));
  Expect(counts[0] == counts[1], "Seed %d: %d levels, not %d", (int)seed, (int)counts[0], (int)counts[1]);
  for (PetscInt level = counts[0] - 1; level > 0; level--) {
    Mat P[2], coarse[2];
    KSP smoother;

    for (int i = 0; i < 2; i++) {
      PetscCall(PCMGGetInterpolation(pcs[i], level, &P[i]));
      PetscCall(PCMGGetSmoother(pcs[i], level - 1, &smoother));
      PetscCall(KSPGetOperators(smoother, &coarse[i], NULL));
    }
    PetscCall(PetscSNPrintf(what, sizeof(what), "Seed %d, level %d", (int)seed, (int)level));
    PetscCall(ExpectSameEntries(P[0], P[1], PETSC_SQRT_MACHINE_EPSILON, what));
    PetscCall(ExpectSameEntries(coarse[0], coarse[1], PETSC_SQRT_MACHINE_EPSILON, what));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSeed(uint64_t seed)
{
  Random random = {seed};
  Shape  shape  = {.block_size = (PetscInt[]){1, 1, 1, 2, 3, 4}[RandomBelow(&random, 6)]};
  Mat    A[2];
  PC     pcs[2];

  PetscFunctionBegin;
  shape.vector_count          = RandomBelow(&random, 2) ? 0 : shape.block_size + RandomBelow(&random, 4);
  shape.has_symmetric_pattern = (PetscBool)(RandomBelow(&random, 4) > 0);
  shape.is_declared_symmetric = (PetscBool)(shape.has_symmetric_pattern && RandomBelow(&random, 2));
  shape.has_gaps              = (PetscBool)!RandomBelow(&random, 3);
  shape.has_lone_points       = (PetscBool)!RandomBelow(&random, 3);
  shape.is_connected          = (PetscBool)(!shape.has_gaps && RandomBelow(&random, 2));
  PetscCall(CreateOperator(shape, seed, &(Random){seed + 1}, &A[0]));
  PetscCall(CreateOperator(shape, seed, &(Random){seed + 1}, &A[1]));
  PetscCall(MatConvert(A[0], MATDISTDIAG, MAT_INPLACE_MATRIX, &A[0]));
  for (int i = 0; i < 2; i++) {
    PetscCall(Describe(A[i], shape));
    PetscCall(PCCreate(PETSC_COMM_WORLD, &pcs[i]));
    PetscCall(PCSetOperators(pcs[i], A[i], A[i]));
    PetscCall(Configure(pcs[i], shape, random));
  }
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 2; i++) {
      if (round) PetscCall(MatShift(A[i], 3));
      PetscCall(PCSetUp(pcs[i]));
    }
    PetscCall(ExpectSameLevels(pcs, seed));
  }
  for (int i = 0; i < 2; i++) {
    PetscCall(PCDestroy(&pcs[i]));
    PetscCall(MatDestroy(&A[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt first = 1, count = 8;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_seed", &first, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &count, NULL));
  for (PetscInt seed = first; seed < first + count; seed++) PetscCall(CheckSeed((uint64_t)seed));
  return FinishChecks();
}
