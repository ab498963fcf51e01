#include "support/integers.h"

enum {
  ROWS       = 61,
  ROW_LENGTH = 3
};

static PetscScalar SmallInteger(uint64_t seed, PetscInt row, PetscInt column)
{
  Random random = {(seed * ROWS + (uint64_t)row) * ROWS + (uint64_t)column};

  return (PetscReal)(1 + RandomBelow(&random, 9));
}

PetscErrorCode FillIntegerMatrix(uint64_t seed, bool has_diagonal, Mat A)
{
  PetscInt first, end;
  MatType  type;

  PetscFunctionBegin;
  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS));
  PetscCall(MatGetType(A, &type));
  if (!type) PetscCall(MatSetFromOptions(A));
  PetscCall(MatSeqAIJSetPreallocation(A, ROW_LENGTH + 1, NULL));
  PetscCall(MatMPIAIJSetPreallocation(A, ROW_LENGTH + 1, NULL, ROW_LENGTH, NULL));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    Random random = {seed * ROWS + (uint64_t)row};

    if (has_diagonal) PetscCall(MatSetValue(A, row, row, 32, INSERT_VALUES));
    for (int i = 0; i < ROW_LENGTH; i++) {
      const PetscInt column = (row + 1 + RandomBelow(&random, ROWS - 1)) % ROWS;

      PetscCall(MatSetValue(A, row, column, SmallInteger(seed, row, column), INSERT_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateIntegerMatrix(uint64_t seed, bool has_diagonal, Mat *A)
{
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  return FillIntegerMatrix(seed, has_diagonal, *A);
}

PetscErrorCode FillWithIntegers(Vec x, uint64_t seed)
{
  PetscScalar *values;
  PetscInt     first, end;

  PetscFunctionBegin;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArray(x, &values));
  for (PetscInt row = first; row < end; row++) values[row - first] = SmallInteger(seed, row, 0);
  PetscCall(VecRestoreArray(x, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateIntegerColumns(Mat A, PetscInt count, Mat *B)
{
  PetscInt rows;

  PetscFunctionBegin;
  PetscCall(MatGetLocalSize(A, NULL, &rows));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, count, NULL, B));
  for (PetscInt column = 0; column < count; column++) {
    Vec x;

    PetscCall(MatDenseGetColumnVecWrite(*B, column, &x));
    PetscCall(FillWithIntegers(x, (uint64_t)column));
    PetscCall(MatDenseRestoreColumnVecWrite(*B, column, &x));
  }
  PetscCall(MatAssemblyBegin(*B, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*B, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static uint64_t DigestOfEntry(PetscInt row, PetscInt column, PetscScalar value)
{
  Random random = {((uint64_t)(int64_t)PetscRealPart(value) * ROWS + (uint64_t)row) * ROWS + (uint64_t)column};

  return RandomBits(&random);
}

static PetscErrorCode PrintDigest(uint64_t digest)
{
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_SUM, PETSC_COMM_WORLD));
  return PetscPrintf(PETSC_COMM_WORLD, " [%08x]", (unsigned)digest);
}

PetscErrorCode PrintVectorDigest(Vec x)
{
  const PetscScalar *values;
  PetscInt           first, end;
  uint64_t           digest = 0;

  PetscFunctionBegin;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArrayRead(x, &values));
  for (PetscInt row = first; row < end; row++) digest += DigestOfEntry(row, 0, values[row - first]);
  PetscCall(VecRestoreArrayRead(x, &values));
  PetscCall(PrintDigest(digest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PrintMatrixDigest(Mat A)
{
  PetscInt first, end;
  uint64_t digest = 0;

  PetscFunctionBegin;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    const PetscScalar *values;
    const PetscInt    *columns;
    PetscInt           count;

    PetscCall(MatGetRow(A, row, &count, &columns, &values));
    for (PetscInt i = 0; i < count; i++) digest += DigestOfEntry(row, columns[i], values[i]);
    PetscCall(MatRestoreRow(A, row, &count, &columns, &values));
  }
  PetscCall(PrintDigest(digest));
  PetscFunctionReturn(PETSC_SUCCESS);
}
