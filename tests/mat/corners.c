static const char help[] = "Matrices that broke similar libraries. Needs 4 ranks.\n";

#include <nodeaware.h>

#include "support/matrices.h"

typedef bool Stores(PetscInt row, PetscInt column);

static bool Everything(PetscInt row, PetscInt column)
{
  return true;
}

static bool Nothing(PetscInt row, PetscInt column)
{
  return false;
}

/* With 20 rows a rank, the last rank has no neighbours and the first only sends. */
static bool Triangle(PetscInt row, PetscInt column)
{
  return row < 60 ? column <= row : column == row;
}

static PetscErrorCode CreatePair(PetscInt rows, PetscInt columns, Stores *stores, Mat *A, Mat *aij)
{
  PetscInt first, end, width;

  PetscFunctionBegin;
  PetscCall(MatCreate(PETSC_COMM_WORLD, aij));
  PetscCall(MatSetSizes(*aij, rows, columns, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*aij, MATAIJ));
  PetscCall(MatSetUp(*aij));
  PetscCall(MatGetOwnershipRange(*aij, &first, &end));
  PetscCall(MatGetSize(*aij, NULL, &width));
  for (PetscInt row = first; row < end; row++)
    for (PetscInt column = 0; column < width; column++)
      if (stores(row, column))
        PetscCall(MatSetValue(*aij, row, column, 1.0 / (PetscReal)(1 + row + 3 * column), INSERT_VALUES));
  PetscCall(Assemble(*aij));
  PetscCall(MatConvert(*aij, MATDISTDIAG, MAT_INITIAL_MATRIX, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The comparison starts from a y full of NaN. */
static PetscErrorCode CheckShape(PetscInt rows, PetscInt columns, Stores *stores, const char what[])
{
  Mat A, aij;

  PetscFunctionBegin;
  PetscCall(CreatePair(rows, columns, stores, &A, &aij));
  for (int round = 0; round < 4; round++) PetscCall(ExpectSameProducts(A, aij, what));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&aij));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With no reduction between the products, a rank that only sends can run far ahead. */
static PetscErrorCode CheckBackToBack(void)
{
  Mat A, aij;
  Vec x, y, first;

  PetscFunctionBegin;
  PetscCall(CreatePair(20, 20, Triangle, &A, &aij));
  PetscCall(ExpectSameProducts(A, aij, "triangle"));
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(VecDuplicate(y, &first));
  PetscCall(FillRandomly(x, 1));
  PetscCall(MatMult(A, x, first));
  for (int product = 0; product < 1000; product++) {
    const PetscScalar *left, *right;

    PetscCall(VecScale(x, -1));
    PetscCall(MatMult(A, x, y));
    PetscCall(VecGetArrayRead(y, &left));
    PetscCall(VecGetArrayRead(first, &right));
    for (int i = 0; i < 20; i++) Expect(left[i] == (product % 2 ? right[i] : -right[i]), "Product %d differs", product);
    PetscCall(VecRestoreArrayRead(y, &left));
    PetscCall(VecRestoreArrayRead(first, &right));
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(VecDestroy(&first));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&aij));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckUnaligned(PetscInt rows)
{
  Mat       A, aij, dense;
  Vec       x, y, expected;
  PetscReal error;

  PetscFunctionBegin;
  PetscCall(CreatePair(rows, rows, Everything, &A, &aij));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, 2, NULL, &dense));
  PetscCall(MatCreateVecs(A, &x, &expected));
  PetscCall(FillRandomly(x, 1));
  PetscCall(MatMult(aij, x, expected));
  PetscCall(MatDenseGetColumnVec(dense, 1, &y));
  for (int product = 0; product < 10; product++) PetscCall(MatMult(A, x, y));
  PetscCall(VecAXPY(expected, -1, y));
  PetscCall(MatDenseRestoreColumnVec(dense, 1, &y));
  PetscCall(VecNorm(expected, NORM_2, &error));
  Expect(error < 100 * PETSC_MACHINE_EPSILON, "An unaligned y is off by %g", (double)error);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&expected));
  PetscCall(MatDestroy(&dense));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&aij));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* More matrices than MPICH has communicators, destroyed in opposite orders on odd and even ranks. */
static PetscErrorCode CheckManyMatrices(void)
{
  enum {
    COUNT = 3000
  };
  static Mat copies[COUNT];
  Mat        A, aij;
  Vec        x, y;

  PetscFunctionBegin;
  PetscCall(CreatePair(2, 2, Everything, &A, &aij));
  PetscCall(MatCreateVecs(A, &x, &y));
  for (int i = 0; i < COUNT; i++) {
    PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copies[i]));
    PetscCall(MatMult(copies[i], x, y));
  }
  PetscCall(ExpectSameProducts(copies[COUNT - 1], aij, "the last of many"));
  for (int i = 0; i < COUNT; i++) PetscCall(MatDestroy(&copies[PetscGlobalRank % 2 ? i : COUNT - 1 - i]));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&aij));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  const PetscInt partitions[][4] = {{5, 0, 0, 3}, {0, 9, 17, 4}, {0, 0, 12, 30}};

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  for (int i = 0; i < 3; i++)
    PetscCall(CheckShape(partitions[i][PetscGlobalRank], partitions[i][PetscGlobalRank], Everything, "empty ranks"));
  PetscCall(CheckShape(PetscGlobalRank ? 1 : 2, 0, Everything, "5 x 0"));
  PetscCall(CheckShape(20, 20, Nothing, "no entries"));
  PetscCall(CheckBackToBack());
  PetscCall(CheckUnaligned(7));
  PetscCall(CheckUnaligned(33));
  PetscCall(CheckManyMatrices());
  return FinishChecks();
}
