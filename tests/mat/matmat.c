static const char help[] = "Seeded random A B, transpose(A) B and transpose(P) A P against AIJ's, first and reused,\n"
                           "and sparse times dense.\n";

#include <nodeaware.h>
#include <petsc/private/matimpl.h>

#include "support/matrices.h"

/* Up to `length` blocks a row; some rows, and some ranks' rows, have none. A few blocks lack an entry. */
static PetscErrorCode CreateFactor(const PetscInt sizes[2], const PetscInt block[2], PetscInt length, Random *random,
                                   Mat *A)
{
  PetscInt first, end, width;

  PetscFunctionBegin;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, sizes[0] * block[0], sizes[1] * block[1], PETSC_DETERMINE, PETSC_DETERMINE,
                         length * block[1], NULL, length * block[1], NULL, A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  PetscCall(MatGetSize(*A, NULL, &width));
  if (!RandomBelow(random, 8)) length = 0;
  for (PetscInt row = first; row < end && width; row += block[0]) {
    for (PetscInt i = RandomBelow(random, length + 1); i > 0; i--) {
      const PetscInt column = RandomBelow(random, width / block[1]) * block[1];

      for (PetscInt entry = !RandomBelow(random, 50); entry < block[0] * block[1]; entry++)
        PetscCall(MatSetValue(*A, row + entry / block[1], column + entry % block[1], (PetscReal)RandomSigned(random),
                              ADD_VALUES));
    }
  }
  PetscCall(Assemble(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(MatProductType type, Mat A, Mat B, MatReuse reuse, Mat *C)
{
  return (type == MATPRODUCT_AB    ? MatMatMult
          : type == MATPRODUCT_AtB ? MatTransposeMatMult
                                   : MatPtAP)(A, B, reuse, PETSC_DEFAULT, C);
}

/* PETSc's own algorithms put their names here. */
static PetscErrorCode ExpectAlgorithm(Mat C, bool ours)
{
  const char *algorithm = C->product->alg;

  Expect((strcmp(algorithm, "default") == 0) == ours, "The product ran by %s", algorithm);
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckProduct(MatProductType type, uint64_t seed)
{
  Random    random = {seed * 100 + (uint64_t)PetscGlobalRank};
  const int rows = type == MATPRODUCT_AB ? 0 : 1, columns = type == MATPRODUCT_AtB ? 0 : 1;
  PetscInt  sizes[3], blocks[3];
  Mat       A[2], B[2], C[2];
  char      what[64];

  PetscFunctionBegin;
  for (int i = 0; i < 3; i++) sizes[i] = RandomBelow(&random, 5) ? RandomBelow(&random, 60) : 0;
  if (!PetscGlobalRank) sizes[1]++;
  for (int i = 0; i < 3; i++) blocks[i] = seed % 3 ? 1 + (PetscInt)(seed / (uint64_t)(i + 1) + (uint64_t)i) % 7 : 1;
  PetscCall(CreateFactor((PetscInt[]){sizes[rows], sizes[columns]}, (PetscInt[]){blocks[rows], blocks[columns]},
                         seed % 9 ? 1 + (PetscInt)(seed % 9) : 60, &random, &A[1]));
  PetscCall(CreateFactor(&sizes[1], &blocks[1], seed % 6 ? 1 + (PetscInt)(seed % 5) : 25, &random, &B[1]));
  PetscCall(PetscSNPrintf(what, sizeof(what), "Seed %d, %s", (int)seed, MatProductTypes[type]));
  PetscCall(MatConvert(A[1], MATDISTDIAG, MAT_INITIAL_MATRIX, &A[0]));
  PetscCall(MatConvert(B[1], seed % 4 ? MATDISTDIAG : MATSAME, MAT_INITIAL_MATRIX, &B[0]));
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 2; i++) {
      PetscCall(MatScale(A[i], 2));
      PetscCall(MatScale(B[i], -3));
      PetscCall(Multiply(type, A[i], B[i], round ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &C[i]));
    }
    PetscCall(ExpectSameEntries(C[0], C[1], 100 * PETSC_MACHINE_EPSILON, what));
    PetscCall(ExpectSameProducts(C[0], C[1], what));
  }
  PetscCall(ExpectAlgorithm(C[0], true));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatDestroy(&A[i]));
    PetscCall(MatDestroy(&B[i]));
    PetscCall(MatDestroy(&C[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An interpolation that treats each unknown of a point alike, with new values in both factors. */
static PetscErrorCode CheckInterlaced(PetscInt dof)
{
  Mat      A[2], scalar[2], P[2], C[2];
  PetscInt rows;

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){.size = {5, 4, 3}, .dof = dof}, &A[1]));
  PetscCall(MatConvert(A[1], MATDISTDIAG, MAT_INITIAL_MATRIX, &A[0]));
  PetscCall(MatGetLocalSize(A[1], &rows, NULL));
  for (int i = 0; i < 2; i++) {
    PetscCall(CreateFactor((PetscInt[]){rows / dof, 7}, (PetscInt[]){1, 1}, 4, &(Random){(uint64_t)PetscGlobalRank + 3},
                           &scalar[i]));
    PetscCall(MatCreateMAIJ(scalar[i], dof, &P[i]));
  }
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < 2; i++) {
      PetscCall(MatScale(round == 2 ? scalar[i] : A[i], 3));
      PetscCall(MatPtAP(A[i], P[i], round ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C[i]));
    }
    PetscCall(ExpectSameEntries(C[0], C[1], 100 * PETSC_MACHINE_EPSILON, "P' A P with MAIJ"));
  }
  for (int i = 0; i < 2; i++)
    for (Mat *each = (Mat[]){A[i], scalar[i], P[i], C[i], NULL}; *each; each++) PetscCall(MatDestroy(each));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckChoice(void)
{
  Mat A, C;

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){.size = {5, 5, 5}, .dof = 1}, &A));
  PetscCall(MatConvert(A, MATDISTDIAG, MAT_INPLACE_MATRIX, &A));
  PetscCall(PetscOptionsSetValue(NULL, "-matptap_via", "allatonce"));
  PetscCall(MatPtAP(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(PetscOptionsClearValue(NULL, "-matptap_via"));
  PetscCall(ExpectAlgorithm(C, false));
  PetscCall(MatDestroy(&C));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A factor is replaced by one of the same pattern, then gains an entry on one rank; then the result loses some. */
static PetscErrorCode CheckNewPatterns(MatProductType type)
{
  Mat              aij, A[2], C, expected;
  PetscObjectState before, after;
  const PetscInt   row = 0;

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){.size = {5, 5, 5}, .dof = 1}, &aij));
  for (int i = 0; i < 2; i++) PetscCall(MatConvert(aij, MATDISTDIAG, MAT_INITIAL_MATRIX, &A[i]));
  PetscCall(MatScale(A[0], 5));
  PetscCall(Multiply(type, A[0], A[0], MAT_INITIAL_MATRIX, &C));
  for (int step = 0; step < 3; step++) {
    PetscCall(MatGetNonzeroState(C, &before));
    for (Mat *changed = (Mat[]){aij, A[1], NULL}; step == 1 && *changed; changed++) {
      PetscCall(MatSetOption(*changed, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
      if (!PetscGlobalRank) PetscCall(MatSetValue(*changed, 0, 124, 3, INSERT_VALUES));
      PetscCall(Assemble(*changed));
    }
    if (step == 2) PetscCall(MatZeroRows(C, 1, &row, 1, NULL, NULL));
    PetscCall(Multiply(type, A[1], A[1], MAT_REUSE_MATRIX, &C));
    PetscCall(MatGetNonzeroState(C, &after));
    Expect(step ? after > before : after == before, "Step %d: the nonzero state went from %d to %d", step, (int)before,
           (int)after);
    PetscCall(Multiply(type, aij, aij, MAT_INITIAL_MATRIX, &expected));
    PetscCall(ExpectSameProducts(C, expected, "after a change of pattern"));
    PetscCall(MatDestroy(&expected));
  }
  for (Mat *each = (Mat[]){aij, A[0], A[1], C, NULL}; *each; each++) PetscCall(MatDestroy(each));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The result keeps entries that the product no longer has. Then plain AIJ takes the place of both factors. */
static PetscErrorCode CheckKeptEntries(MatProductType type)
{
  Mat            aij, A, C, before, expected;
  MatInfo        counts[2];
  const PetscInt row = 62;

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){.size = {5, 5, 5}, .dof = 1}, &aij));
  PetscCall(MatConvert(aij, MATDISTDIAG, MAT_INITIAL_MATRIX, &A));
  PetscCall(Multiply(type, A, A, MAT_INITIAL_MATRIX, &C));
  PetscCall(MatDuplicate(C, MAT_COPY_VALUES, &before));
  PetscCall(MatZeroRows(A, 1, &row, 1, NULL, NULL));
  PetscCall(Multiply(type, A, A, MAT_REUSE_MATRIX, &C));
  PetscCall(Multiply(type, A, A, MAT_INITIAL_MATRIX, &expected));
  PetscCall(ExpectSameProducts(C, expected, "after a factor lost entries"));
  PetscCall(MatGetInfo(before, MAT_GLOBAL_SUM, &counts[0]));
  PetscCall(MatGetInfo(C, MAT_GLOBAL_SUM, &counts[1]));
  Expect(counts[0].nz_used == counts[1].nz_used, "The result lost entries");
  if (type == MATPRODUCT_AB) {
    PetscCall(Multiply(type, aij, aij, MAT_REUSE_MATRIX, &C));
    PetscCall(ExpectSameProducts(C, before, "with plain factors"));
  }
  for (Mat *each = (Mat[]){aij, A, C, before, expected, NULL}; *each; each++) PetscCall(MatDestroy(each));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A A X and A D A, which PETSc puts together from our products. */
static PetscErrorCode CheckTriples(void)
{
  Mat A[2], X, D, C[2];

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){.size = {5, 5, 5}, .dof = 1}, &A[1]));
  PetscCall(MatConvert(A[1], MATDISTDIAG, MAT_INITIAL_MATRIX, &A[0]));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 125, 3, NULL, &X));
  PetscCall(MatSetRandom(X, NULL));
  PetscCall(MatCreateConstantDiagonal(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 125, 125, 2, &D));
  for (int dense = PETSC_VERSION_LT(3, 26, 0); dense < 2; dense++) {
    for (int i = 0; i < 2; i++)
      PetscCall(MatMatMatMult(A[i], dense ? A[i] : D, dense ? X : A[i], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C[i]));
    PetscCall(ExpectSameProducts(C[0], C[1], "a triple product"));
    for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&C[i]));
  }
  for (Mat *each = (Mat[]){A[0], A[1], X, D, NULL}; *each; each++) PetscCall(MatDestroy(each));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each column must be the product with that column alone. Only the sums of very long rows have another order. */
static PetscErrorCode ExpectColumns(Mat A, Mat X, Mat Y)
{
  PetscInt count;
  Vec      x, y, expected;

  PetscFunctionBegin;
  PetscCall(MatGetSize(X, NULL, &count));
  PetscCall(MatCreateVecs(A, NULL, &expected));
  for (PetscInt column = 0; column < count; column++) {
    PetscReal norm, error;

    PetscCall(MatDenseGetColumnVecRead(X, column, &x));
    PetscCall(MatDenseGetColumnVecRead(Y, column, &y));
    PetscCall(MatMult(A, x, expected));
    PetscCall(VecNorm(expected, NORM_1, &norm));
    PetscCall(VecAXPY(expected, -1, y));
    PetscCall(VecNorm(expected, NORM_1, &error));
    Expect(error <= 100 * PETSC_MACHINE_EPSILON * norm, "Column %d of sparse times dense differs from its own product",
           (int)column);
    PetscCall(MatDenseRestoreColumnVecRead(Y, column, &y));
    PetscCall(MatDenseRestoreColumnVecRead(X, column, &x));
  }
  PetscCall(VecDestroy(&expected));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreatePaddedDense(PetscInt rows, PetscInt count, Mat *X)
{
  PetscCall(MatCreate(PETSC_COMM_WORLD, X));
  PetscCall(MatSetSizes(*X, rows, PETSC_DECIDE, PETSC_DETERMINE, count));
  PetscCall(MatSetType(*X, MATDENSE));
  PetscCall(MatDenseSetLDA(*X, rows + 3));
  PetscCall(MatSetUp(*X));
  return MatSetRandom(*X, NULL);
}

/* Takes over the matrix. */
static PetscErrorCode CheckDense(Mat A, PetscInt count)
{
  Mat      X, Y, given;
  PetscInt rows, columns;

  PetscFunctionBegin;
  PetscCall(MatConvert(A, MATDISTDIAG, MAT_INPLACE_MATRIX, &A));
  PetscCall(MatGetLocalSize(A, &rows, &columns));
  PetscCall(CreatePaddedDense(columns, count, &X));
  PetscCall(CreatePaddedDense(rows, count, &given));
  for (int round = 0; round < 2; round++) {
    PetscCall(MatMatMult(A, X, round ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, PETSC_DEFAULT, &Y));
    PetscCall(ExpectColumns(A, X, Y));
    PetscCall(MatScale(A, -3));
  }
  PetscCall(MatMatMult(A, X, MAT_REUSE_MATRIX, PETSC_DEFAULT, &given));
  PetscCall(ExpectColumns(A, X, given));
  for (Mat *each = (Mat[]){A, X, Y, given, NULL}; *each; each++) PetscCall(MatDestroy(each));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* These are packed by the second round, and their diagonals go by in several pieces. */
static PetscErrorCode CheckDenseOnStencils(void)
{
  const Stencil stencils[] = {{.size = {60000, 1, 1}, .dof = 1}, {.size = {64, 20, 20}, .dof = 1}};
  Mat           A;

  for (int i = 0; i < 2; i++) {
    PetscCall(CreateStencil(PETSC_COMM_WORLD, stencils[i], &A));
    PetscCall(CheckDense(A, 7));
  }
  return PETSC_SUCCESS;
}

int main(int argc, char **argv)
{
  const MatProductType types[]    = {MATPRODUCT_AB, MATPRODUCT_AtB, MATPRODUCT_PtAP};
  PetscInt             seed_count = 8;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &seed_count, NULL));
  for (PetscInt seed = 1; seed <= seed_count; seed++) {
    Mat A;

    for (int i = 0; i < 3; i++) PetscCall(CheckProduct(types[i], (uint64_t)seed));
    PetscCall(CreateRandomMatrix(PETSC_COMM_WORLD, (uint64_t)seed, &A));
    PetscCall(CheckDense(A, 1 + seed * 7 % 19));
  }
  for (int i = 0; i < 3; i++) PetscCall(CheckNewPatterns(types[i]));
  for (int i = 0; i < 3; i++) PetscCall(CheckKeptEntries(types[i]));
  for (PetscInt dof = 2; dof <= 7; dof++) PetscCall(CheckInterlaced(dof));
  PetscCall(CheckTriples());
  if (PetscGlobalSize > 1) PetscCall(CheckChoice());
  PetscCall(CheckDenseOnStencils());
  return FinishChecks();
}
