static const char help[] = "Conversions, products, submatrices and files give what AIJ gives, and keep the type.\n";

#include <nodeaware.h>

#include "support/matrices.h"

static PetscErrorCode ExpectOurs(Mat A, PetscBool expected, const char what[])
{
  PetscBool ours;

  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &ours, MATSEQAIJDISTDIAG, MATMPIAIJDISTDIAG, ""));
  Expect(ours == expected, "%s gave the wrong type", what);
  return PETSC_SUCCESS;
}

/* Takes over both matrices. */
static PetscErrorCode Compare(Mat results[2], PetscBool ours, const char what[])
{
  PetscCall(ExpectOurs(results[0], ours, what));
  PetscCall(ExpectSameProducts(results[0], results[1], what));
  PetscCall(MatDestroy(&results[0]));
  return MatDestroy(&results[1]);
}

static PetscErrorCode CheckConversions(Mat A, Mat aij)
{
  const MatType types[] = {MATAIJ, MATBAIJ, MATDENSE, MATSELL, MATAIJPERM, MATDISTDIAG, MATAIJDISTDIAG};

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(types); i++) {
    const PetscBool ours = (PetscBool)(strstr(types[i], MATDISTDIAG) != NULL);
    Mat             other, back;
    PetscBool       equal;

    /* PETSc's own conversion drops the off-diagonal block there. */
    if (PETSC_VERSION_LT(3, 25, 3) && PetscGlobalSize > 1 && !strcmp(types[i], MATSELL)) continue;
    PetscCall(MatConvert(A, types[i], MAT_INITIAL_MATRIX, &other));
    PetscCall(ExpectOurs(other, ours, types[i]));
    PetscCall(ExpectOurs(A, PETSC_TRUE, types[i]));
    PetscCall(MatMultEqual(other, aij, 2, &equal));
    Expect(equal, "Converting to %s changed the matrix", types[i]);
    PetscCall(MatConvert(other, MATDISTDIAG, MAT_INITIAL_MATRIX, &back));
    PetscCall(ExpectSameProducts(back, aij, types[i]));
    PetscCall(MatScale(back, 2));
    PetscCall(MatConvert(other, MATDISTDIAG, MAT_REUSE_MATRIX, &back));
    PetscCall(ExpectOurs(back, PETSC_TRUE, types[i]));
    PetscCall(ExpectSameProducts(back, aij, types[i]));
    PetscCall(MatConvert(back, types[i], MAT_INPLACE_MATRIX, &back));
    PetscCall(ExpectOurs(back, ours, types[i]));
    PetscCall(MatConvert(back, MATDISTDIAG, MAT_INPLACE_MATRIX, &back));
    PetscCall(ExpectOurs(back, PETSC_TRUE, types[i]));
    PetscCall(ExpectSameProducts(back, aij, types[i]));
    PetscCall(MatDestroy(&back));
    PetscCall(MatDestroy(&other));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckConversionByOption(Mat aij)
{
  Mat dense, converted;

  PetscFunctionBegin;
  PetscCall(MatConvert(aij, MATDENSE, MAT_INITIAL_MATRIX, &dense));
  PetscCall(PetscOptionsSetValue(NULL, "-matconvert_type", MATDISTDIAG));
  PetscCall(MatConvert(dense, MATBAIJ, MAT_INITIAL_MATRIX, &converted));
  PetscCall(PetscOptionsClearValue(NULL, "-matconvert_type"));
  PetscCall(Compare((Mat[]){converted, dense}, PETSC_TRUE, "-matconvert_type"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each operand is given as ours and as AIJ's. */
static PetscErrorCode CheckProduct(MatProductType type, const Mat left[2], const Mat right[2], PetscBool ours)
{
  Mat results[2];

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscCall(MatProductCreate(left[i], right[i], type == MATPRODUCT_ABC ? right[i] : NULL, &results[i]));
    PetscCall(MatProductSetType(results[i], type));
    PetscCall(MatProductSetFromOptions(results[i]));
    PetscCall(MatProductSymbolic(results[i]));
    PetscCall(MatProductNumeric(results[i]));
  }
  PetscCall(ExpectSameProducts(results[0], results[1], MatProductTypes[type]));
  /* The result is packed by now, and must follow new values. */
  for (int i = 0; i < 2; i++) PetscCall(MatScale(left[i], -1));
  for (int i = 0; i < 2; i++) PetscCall(MatProductNumeric(results[i]));
  PetscCall(Compare(results, ours, MatProductTypes[type]));
  for (int i = 0; i < 2; i++) PetscCall(MatScale(left[i], -1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckProducts(const Mat pair[2])
{
  const MatProductType types[] = {MATPRODUCT_AB, MATPRODUCT_AtB, MATPRODUCT_PtAP, MATPRODUCT_RARt, MATPRODUCT_ABC};
  Mat                  plain[2], dense[2], expanded[2], small, wide[2];

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){.size = {7, 4, 5}, .dof = 1}, &small));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatDuplicate(pair[1], MAT_COPY_VALUES, &plain[i]));
    PetscCall(MatConvert(pair[1], MATDENSE, MAT_INITIAL_MATRIX, &dense[i]));
    PetscCall(MatCreateMAIJ(small, 2, &expanded[i]));
    PetscCall(MatCreateTranspose(pair[i], &wide[i]));
  }
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(types); i++)
    PetscCall(CheckProduct(types[i], pair, pair, PETSC_TRUE));
  PetscCall(CheckProduct(MATPRODUCT_AB, pair, plain, PETSC_TRUE));
  PetscCall(CheckProduct(MATPRODUCT_AB, plain, pair, PETSC_FALSE));
  PetscCall(CheckProduct(MATPRODUCT_AB, pair, dense, PETSC_FALSE));
  PetscCall(CheckProduct(MATPRODUCT_AtB, pair, dense, PETSC_FALSE));
  PetscCall(CheckProduct(MATPRODUCT_AB, dense, pair, PETSC_FALSE));
  /* On one rank PETSc makes this result plain AIJ, whatever the operands. */
  PetscCall(CheckProduct(MATPRODUCT_PtAP, pair, expanded, (PetscBool)(PetscGlobalSize > 1)));
  /* Before, a virtual transpose cannot be scaled. */
  if (PETSC_VERSION_GE(3, 22, 0)) PetscCall(CheckProduct(MATPRODUCT_AB, wide, pair, PETSC_TRUE));
  if (PetscDefined(HAVE_HYPRE) && !PetscDefined(USE_COMPLEX)) {
    Mat triples[2];

    for (int i = 0; i < 2; i++)
      PetscCall(MatMatMatMult(wide[i], pair[i], pair[i], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &triples[i]));
    PetscCall(Compare(triples, PETSC_FALSE, "a triple product with a virtual transpose"));
  }
  for (int i = 0; i < 2; i++) {
    PetscCall(MatDestroy(&plain[i]));
    PetscCall(MatDestroy(&dense[i]));
    PetscCall(MatDestroy(&expanded[i]));
    PetscCall(MatDestroy(&wide[i]));
  }
  PetscCall(MatDestroy(&small));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckDerivedMatrices(const Mat pair[2])
{
  Mat      results[2], *lists[2];
  IS       rows;
  PetscInt first, end;

  PetscFunctionBegin;
  PetscCall(MatGetOwnershipRange(pair[0], &first, &end));
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, (end - first) / 2, first, 2, &rows));
  for (int i = 0; i < 2; i++) PetscCall(MatDuplicate(pair[i], MAT_COPY_VALUES, &results[i]));
  PetscCall(Compare(results, PETSC_TRUE, "MatDuplicate"));
  for (int i = 0; i < 2; i++) PetscCall(MatTranspose(pair[i], MAT_INITIAL_MATRIX, &results[i]));
  PetscCall(ExpectSameEntries(results[0], results[1], 0, "MatTranspose"));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatScale(pair[i], 2));
    PetscCall(MatTranspose(pair[i], MAT_REUSE_MATRIX, &results[i]));
  }
  PetscCall(Compare(results, PETSC_TRUE, "MatTranspose again"));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatCreateSubMatrix(pair[i], rows, rows, MAT_INITIAL_MATRIX, &results[i]));
    PetscCall(MatCreateSubMatrices(pair[i], 1, &rows, &rows, MAT_INITIAL_MATRIX, &lists[i]));
  }
  PetscCall(ExpectSameProducts(results[0], results[1], "MatCreateSubMatrix"));
  PetscCall(ExpectSameProducts(lists[0][0], lists[1][0], "MatCreateSubMatrices"));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatShift(pair[i], 1));
    PetscCall(MatCreateSubMatrix(pair[i], rows, rows, MAT_REUSE_MATRIX, &results[i]));
    PetscCall(MatCreateSubMatrices(pair[i], 1, &rows, &rows, MAT_REUSE_MATRIX, &lists[i]));
  }
  PetscCall(Compare(results, PETSC_TRUE, "MatCreateSubMatrix again"));
  PetscCall(ExpectSameProducts(lists[0][0], lists[1][0], "MatCreateSubMatrices again"));
  for (int i = 0; i < 2; i++) PetscCall(MatDestroySubMatrices(1, &lists[i]));
  PetscCall(ISDestroy(&rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Loads into a matrix that holds the transposed pattern packed. */
static PetscErrorCode CheckFile(const Mat pair[2])
{
  Mat         loaded;
  PetscViewer viewer;

  PetscFunctionBegin;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, "operations.bin", FILE_MODE_WRITE, &viewer));
  PetscCall(MatView(pair[0], viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(MatTranspose(pair[0], MAT_INITIAL_MATRIX, &loaded));
  PetscCall(ExpectSameProducts(loaded, loaded, "before MatLoad"));
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, "operations.bin", FILE_MODE_READ, &viewer));
  PetscCall(MatLoad(loaded, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(ExpectOurs(loaded, PETSC_TRUE, "MatLoad"));
  PetscCall(ExpectSameProducts(loaded, pair[1], "MatLoad"));
  PetscCall(MatDestroy(&loaded));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyTo42(Mat A, Vec x, Vec y)
{
  return VecSet(y, 42);
}

static PetscErrorCode RefuseToView(Mat A, PetscViewer viewer)
{
  return PETSC_ERR_USER;
}

/* As with AIJ, they outlast a conversion, and a view passes to a duplicate but not to a converted copy. */
static PetscErrorCode CheckReplacedOperations(Mat original)
{
  Mat         A, other;
  PetscViewer nowhere;
  void (*multiply)(void);

  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, "/dev/null", &nowhere));
  PetscCall(MatDuplicate(original, MAT_COPY_VALUES, &A));
  PetscCall(MatSetOperation(A, MATOP_MULT, (void *)MultiplyTo42));
  PetscCall(MatSetOperation(A, MATOP_VIEW, (void *)RefuseToView));
  PetscCall(Assemble(A));
  PetscCall(MatConvert(A, MATDENSE, MAT_INITIAL_MATRIX, &other));
  PetscCall(MatDestroy(&other));
  PetscCall(MatGetOperation(A, MATOP_MULT, (void *)&multiply));
  Expect((void *)multiply == (void *)MultiplyTo42, "Converting dropped the program's own product");
  PetscCall(MatConvert(A, MATSAME, MAT_INITIAL_MATRIX, &other));
  PetscCall(MatView(other, nowhere));
  PetscCall(MatDestroy(&other));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &other));
  ExpectError(PETSC_ERR_USER, MatView(other, nowhere));
  PetscCall(MatDestroy(&other));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscViewerDestroy(&nowhere));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  Mat pair[2];

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){.size = {7, 4, 5}, .dof = 2}, &pair[1]));
  PetscCall(MatSetOption(pair[1], MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetValue(pair[1], 0, 70, 1, ADD_VALUES));
  PetscCall(Assemble(pair[1]));
  PetscCall(MatConvert(pair[1], MATDISTDIAG, MAT_INITIAL_MATRIX, &pair[0]));
  PetscCall(CheckConversions(pair[0], pair[1]));
  PetscCall(CheckConversionByOption(pair[1]));
  PetscCall(CheckProducts(pair));
  PetscCall(CheckDerivedMatrices(pair));
  PetscCall(CheckFile(pair));
  PetscCall(CheckReplacedOperations(pair[0]));
  for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&pair[i]));
  return FinishChecks();
}
