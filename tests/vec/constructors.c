static const char help[] = "Each rank makes its part of a vector in its own way, and all sums must still meet.\n";

#include <petsc/private/vecimpl.h>
#include <petscdmda.h>

#include "support/integers.h"

enum {
  MOST_ROWS = 64
};

typedef enum {
  BY_TYPE,
  BY_OPTIONS,
  AROUND_ARRAY,
  WAYS
} Way;

static PetscErrorCode Create(Mat A, Way way, PetscScalar array[], Vec *v)
{
  PetscInt rows, all_rows;

  PetscFunctionBegin;
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatGetSize(A, &all_rows, NULL));
  if (way == AROUND_ARRAY) PetscFunctionReturn(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, rows, all_rows, array, v));
  PetscCall(VecCreate(PETSC_COMM_WORLD, v));
  PetscCall(VecSetSizes(*v, rows, all_rows));
  PetscCall(VecSetBlockSize(*v, 1));
  PetscCall(way == BY_TYPE ? VecSetType(*v, VECMPI) : VecSetFromOptions(*v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In complex arithmetic the entries are imaginary, which shows a conjugate on the wrong side. */
static PetscErrorCode CheckSums(Vec x, Vec y)
{
#if PetscDefined(USE_COMPLEX)
  const PetscScalar unit = PETSC_i;
#else
  const PetscScalar unit = 1;
#endif
  PetscScalar dots[2];
  PetscReal   norms[2];
  PetscInt    size;

  PetscFunctionBegin;
  PetscCall(VecGetSize(x, &size));
  PetscCall(VecSet(x, 2 * unit));
  PetscCall(VecSet(y, 3));
  const PetscReal rows = (PetscReal)size;
  PetscCall(VecDot(x, y, &dots[0]));
  PetscCall(VecTDot(x, x, &dots[1]));
  Expect(dots[0] == 6 * rows * unit && dots[1] == 4 * rows * unit * unit, "A wrong dot product");
  PetscCall(VecMDot(x, 2, (Vec[]){x, y}, dots));
  Expect(dots[0] == 4 * rows && dots[1] == 6 * rows * unit, "Wrong dot products");
  PetscCall(VecMTDot(y, 2, (Vec[]){x, y}, dots));
  Expect(dots[0] == 6 * rows * unit && dots[1] == 9 * rows, "Wrong transposed dot products");
  PetscCall(VecDotNorm2(x, y, &dots[0], &norms[0]));
  Expect(dots[0] == 6 * rows * unit && norms[0] == 9 * rows, "A wrong VecDotNorm2()");
  for (NormType type = NORM_1; type <= NORM_1_AND_2; type++) {
    const PetscReal two = 2 * PetscSqrtReal(rows), expected[] = {2 * rows, two, two, 2, 2 * rows};

    /* PETSc would remember the norm. */
    PetscCall(PetscObjectStateIncrease((PetscObject)x));
    PetscCall(VecNorm(x, type, norms));
    Expect(PetscIsCloseAtTol(norms[0], expected[type], PETSC_SMALL, 0), "A wrong norm of type %d", (int)type);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Before and after a product, and with a duplicate on one rank that meets a matrix's vector on the others. */
static PetscErrorCode MixConstructors(Mat A, int turn)
{
  PetscScalar arrays[2][MOST_ROWS] = {0};
  Vec         x, y, z;

  PetscFunctionBegin;
  PetscCall(Create(A, (Way)((PetscGlobalRank + turn) % WAYS), arrays[0], &x));
  PetscCall(Create(A, (Way)((2 * PetscGlobalRank + turn) % WAYS), arrays[1], &y));
  PetscCall(CheckSums(x, y));
  PetscCall(MatMult(A, x, y));
  PetscCall(CheckSums(x, y));
  PetscCall(PetscGlobalRank == 0 ? VecDuplicate(x, &z) : MatCreateVecs(A, &z, NULL));
  PetscCall(CheckSums(z, y));
  PetscCall(CheckSums(y, z));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(VecDestroy(&z));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode (*found_norm)(Vec, NormType, PetscReal *);

static PetscErrorCode CallFoundNorm(Vec x, NormType type, PetscReal *norm)
{
  return found_norm(x, type, norm);
}

/* All ranks wrap the norm, but they find different ones to call. */
static PetscErrorCode WrapNorm(Mat A)
{
  PetscScalar array[MOST_ROWS] = {0};
  Vec         x, y;

  PetscFunctionBegin;
  PetscCall(Create(A, PetscGlobalRank == 0 ? AROUND_ARRAY : BY_TYPE, array, &x));
  PetscCall(MatCreateVecs(A, NULL, &y));
  found_norm   = x->ops->norm;
  x->ops->norm = CallFoundNorm;
  PetscCall(MatMult(A, x, y));
  PetscCall(CheckSums(x, y));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One rank returns a DM's vectors in another order, and so next gets another of them than its peers. */
static PetscErrorCode ShuffleLoans(void)
{
  DM  grid;
  Mat A;
  Vec vectors[3];

  PetscFunctionBegin;
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, MOST_ROWS, 1, 1, NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, &A));
  for (int pass = 0; pass < 2; pass++) {
    for (int i = 0; i < 3; i++) PetscCall(DMGetGlobalVector(grid, &vectors[i]));
    PetscCall(CheckSums(vectors[0], vectors[2]));
    PetscCall(MatMult(A, vectors[0], vectors[1]));
    for (int i = 0; i < 3; i++) PetscCall(DMRestoreGlobalVector(grid, &vectors[PetscGlobalRank ? i : 2 - i]));
  }
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  Mat A;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(CreateIntegerMatrix(0, true, &A));
  for (int turn = 0; turn < WAYS; turn++) PetscCall(MixConstructors(A, turn));
  PetscCall(WrapNorm(A));
  PetscCall(MatDestroy(&A));
  PetscCall(ShuffleLoans());
  return FinishChecks();
}
