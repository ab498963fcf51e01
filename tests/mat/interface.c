static const char help[] = "The accessors and setters of MATDISTDIAG, and when it packs. Needs 2 ranks.\n";

#include <nodeaware.h>

#include "support/matrices.h"

static PetscErrorCode CheckBlocks(void)
{
  const PetscInt  lengths[4] = {3, 3, 2, 3}, columns[4][3] = {{0, 1, 2}, {0, 1, 2}, {2, 3}, {0, 2, 3}};
  const PetscInt *map, first = 2 * PetscGlobalRank, remote = PetscGlobalRank ? 0 : 2;
  PetscInt        rows, width, count;
  PetscScalar     value;
  Mat             A, block;

  PetscFunctionBegin;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, 2, 2, 4, 4));
  PetscCall(MatSetType(A, MATDISTDIAG));
  PetscCall(MatSetUp(A));
  for (PetscInt row = first; row < first + 2; row++)
    for (PetscInt i = 0; i < lengths[row]; i++)
      PetscCall(MatSetValue(A, row, columns[row][i], 10 * row + columns[row][i], INSERT_VALUES));
  ExpectError(PETSC_ERR_ARG_WRONGSTATE, MatDistDiagGetDiagonalBlock(A, &block));
  PetscCall(Assemble(A));

  PetscCall(MatDistDiagGetDiagonalBlock(A, &block));
  PetscCall(MatGetSize(block, &rows, &width));
  PetscCall(MatGetValue(block, 1, 0, &value));
  Expect(rows == 2 && width == 2 && value == 10 * (first + 1) + first, "Wrong diagonal block");
  PetscCall(MatDistDiagGetOffDiagonalBlock(A, &block));
  PetscCall(MatGetSize(block, &rows, &width));
  PetscCall(MatGetValue(block, 1, 0, &value));
  Expect(rows == 2 && width == 1 && value == 10 * (first + 1) + remote, "Wrong off-diagonal block");
  PetscCall(MatDistDiagGetIndexMap(A, &count, &map));
  Expect(count == 1 && map[0] == remote, "Wrong index map");
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSettings(void)
{
  Mat               A, block, copy;
  MatDistDiagFormat format;
  PetscInt          rows, width, count;

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_SELF, (Stencil){.size = {3, 3, 3}, .dof = 1}, &A));
  PetscCall(MatDistDiagSetFormat(A, MAT_DISTDIAG_FORMAT_CSR));
  ExpectError(PETSC_ERR_ARG_WRONG, MatDistDiagGetFormat(A, &format));
  ExpectError(PETSC_ERR_ARG_WRONG, MatDistDiagGetIndexMap(A, &count, NULL));

  PetscCall(PetscOptionsSetValue(NULL, "-my_mat_type", MATDISTDIAG));
  PetscCall(PetscOptionsSetValue(NULL, "-my_mat_distdiag_format", "sorted"));
  PetscCall(MatSetOptionsPrefix(A, "my_"));
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
  PetscCall(MatDistDiagGetFormat(copy, &format));
  Expect(format == MAT_DISTDIAG_FORMAT_SORTED, "The prefixed option did not reach the duplicate");
  ExpectError(PETSC_ERR_ARG_OUTOFRANGE, MatDistDiagSetFormat(A, (MatDistDiagFormat)99));
  ExpectError(PETSC_ERR_ARG_NULL, MatDistDiagGetDiagonalBlock(A, NULL));

  PetscCall(MatDistDiagGetOffDiagonalBlock(A, &block));
  PetscCall(MatGetSize(block, &rows, &width));
  PetscCall(MatDistDiagGetIndexMap(A, &count, NULL));
  Expect(rows == 27 && width == 0 && count == 0, "A sequential matrix has no remote columns");
  PetscCall(MatDestroy(&copy));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunJacobians(Mat A, int jacobians, int products)
{
  Vec x, y;

  PetscCall(MatCreateVecs(A, &x, &y));
  for (int jacobian = 0; jacobian < jacobians; jacobian++) {
    PetscCall(MatShift(A, 1));
    PetscCall(Assemble(A));
    for (int product = 0; product < products; product++) PetscCall(MatMult(A, x, y));
  }
  PetscCall(VecDestroy(&x));
  return VecDestroy(&y);
}

static PetscErrorCode ExpectCount(const char name[], int expected)
{
  PetscLogEvent      event;
  PetscEventPerfInfo info;

  PetscCall(PetscLogEventGetId(name, &event));
  PetscCall(PetscLogEventGetPerfInfo(PETSC_DETERMINE, event, &info));
  Expect(info.count == expected, "%s ran %d times, not %d", name, info.count, expected);
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckLaziness(void)
{
  Mat A;

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_SELF, (Stencil){.size = {16, 8, 8}, .dof = 1}, &A));
  PetscCall(MatSetType(A, MATDISTDIAG));
  PetscCall(RunJacobians(A, 10, 5));
  PetscCall(ExpectCount("DistDiagPack", 0));
  PetscCall(RunJacobians(A, 4, 30));
  PetscCall(ExpectCount("DistDiagPack", 1));
  PetscCall(ExpectCount("DistDiagRefresh", 3));
  /* The first short Jacobian is still taken for a long one. */
  PetscCall(RunJacobians(A, 10, 2));
  PetscCall(ExpectCount("DistDiagRefresh", 4));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program that lends its arrays may write any one value at any time. */
static PetscErrorCode CheckLentArrays(void)
{
  enum {
    SIZE = 400
  };
  PetscInt    starts[SIZE + 1] = {0}, columns[SIZE];
  PetscScalar values[SIZE];
  Mat         A, aij;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < SIZE; i++) values[i] = starts[i + 1] = (columns[i] = i) + 1;
  PetscCall(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, SIZE, SIZE, starts, columns, values, &A));
  PetscCall(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, SIZE, SIZE, starts, columns, values, &aij));
  PetscCall(MatSetType(A, MATDISTDIAG));
  PetscCall(RunJacobians(A, 1, 30));
  values[50] = -1;
  PetscCall(ExpectSameProducts(A, aij, "lent arrays"));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&aij));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscLogDefaultBegin());
  PetscCall(NodeAwareInitializePackage());
  PetscCall(CheckLaziness());
  PetscCall(CheckBlocks());
  PetscCall(CheckSettings());
  PetscCall(CheckLentArrays());
  return FinishChecks();
}
