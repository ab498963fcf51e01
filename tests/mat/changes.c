static const char help[] = "Every way to change a packed matrix, each followed by products that must match AIJ's.\n";

#include <nodeaware.h>
#include <petsc/private/petscimpl.h>

#include "support/matrices.h"

/* Applied alike to our matrix and to its AIJ twin. */
typedef PetscErrorCode Change(Mat A);

static const Stencil stencil = {.size = {19, 4, 6}, .dof = 1, .box = PETSC_TRUE};

static PetscErrorCode GetBlocks(Mat A, Mat blocks[2])
{
  PetscBool parallel;

  blocks[0] = A;
  blocks[1] = NULL;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)A, MATMPIAIJ, &parallel));
  return parallel ? MatMPIAIJGetSeqAIJ(A, &blocks[0], &blocks[1], NULL) : PETSC_SUCCESS;
}

/* A row away from the values that the packed copy samples. */
static PetscInt InnerRow(Mat A)
{
  PetscInt first, end;

  PetscCallAbort(PETSC_COMM_SELF, MatGetOwnershipRange(A, &first, &end));
  return first + (end - first) / 6;
}

static PetscErrorCode Scale(Mat A)
{
  return MatScale(A, 1.5);
}

static PetscErrorCode Shift(Mat A)
{
  return MatShift(A, 2);
}

static PetscErrorCode AddToOneEntry(Mat A)
{
  PetscCall(MatSetValue(A, InnerRow(A), InnerRow(A), 3, ADD_VALUES));
  return Assemble(A);
}

static PetscErrorCode AddNewEntries(Mat A)
{
  PetscInt size;

  PetscCall(MatGetSize(A, &size, NULL));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  /* From one rank only, so that the others keep their pattern. */
  if (!PetscGlobalRank) PetscCall(MatSetValue(A, 3, size - 2, 3, ADD_VALUES));
  if (!PetscGlobalRank) PetscCall(MatSetValue(A, 9, 100, 4, ADD_VALUES));
  return Assemble(A);
}

static PetscErrorCode SetRow(Mat A)
{
  PetscScalar values[27];

  for (int i = 0; i < 27; i++) values[i] = i;
  PetscCall(MatSetValuesRow(A, InnerRow(A), values));
  return Assemble(A);
}

static PetscErrorCode ScaleByVectors(Mat A)
{
  Vec left, right;

  PetscCall(MatCreateVecs(A, &right, &left));
  PetscCall(FillRandomly(left, 1));
  PetscCall(FillRandomly(right, 2));
  PetscCall(MatDiagonalScale(A, left, right));
  PetscCall(VecDestroy(&left));
  return VecDestroy(&right);
}

static PetscErrorCode SetDiagonal(Mat A)
{
  Vec diagonal;

  PetscCall(MatCreateVecs(A, NULL, &diagonal));
  PetscCall(FillRandomly(diagonal, 3));
  PetscCall(MatDiagonalSet(A, diagonal, INSERT_VALUES));
  return VecDestroy(&diagonal);
}

static PetscErrorCode AddWithStructure(Mat A, MatStructure structure)
{
  Mat other;

  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &other));
  if (structure == DIFFERENT_NONZERO_PATTERN) PetscCall(AddNewEntries(other));
  PetscCall(MatAXPY(A, 0.5, other, structure));
  return MatDestroy(&other);
}

static PetscErrorCode AddSamePattern(Mat A)
{
  return AddWithStructure(A, SAME_NONZERO_PATTERN);
}

static PetscErrorCode AddOtherPattern(Mat A)
{
  return AddWithStructure(A, DIFFERENT_NONZERO_PATTERN);
}

static PetscErrorCode CopyFromOther(Mat A)
{
  Mat other;

  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &other));
  PetscCall(AddToOneEntry(other));
  PetscCall(MatCopy(other, A, SAME_NONZERO_PATTERN));
  return MatDestroy(&other);
}

static PetscErrorCode ZeroRow(Mat A)
{
  const PetscInt row = InnerRow(A);

  return MatZeroRows(A, 1, &row, 2, NULL, NULL);
}

static PetscErrorCode ZeroRowAndColumn(Mat A)
{
  const PetscInt row = InnerRow(A);

  return MatZeroRowsColumns(A, 1, &row, 2, NULL, NULL);
}

static PetscErrorCode Multiply(Mat A)
{
  Vec x, y;

  PetscCall(MatCreateVecs(A, &x, &y));
  for (int i = 0; i < 15; i++) PetscCall(MatMult(A, x, y));
  PetscCall(VecDestroy(&x));
  return VecDestroy(&y);
}

static PetscErrorCode EliminateZeros(Mat A)
{
  PetscCall(ZeroRowAndColumn(A));
  PetscCall(Multiply(A));
  return MatEliminateZerosIfPossible(A);
}

static PetscErrorCode RetrieveValues(Mat A)
{
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  PetscCall(MatStoreValues(A));
  PetscCall(AddToOneEntry(A));
  PetscCall(Multiply(A));
  return MatRetrieveValues(A);
}

static PetscErrorCode TransposeInPlace(Mat A)
{
  return MatTranspose(A, MAT_INPLACE_MATRIX, &A);
}

static PetscErrorCode ChangeBlockOnOneRank(Mat A)
{
  Mat block;

  PetscCall(MatGetDiagonalBlock(A, &block));
  return PetscGlobalRank ? PETSC_SUCCESS : AddToOneEntry(block);
}

static PetscErrorCode WriteArrays(Mat A)
{
  Mat          blocks[2];
  PetscScalar *values;

  PetscCall(GetBlocks(A, blocks));
  for (int i = 0; i < 2 && blocks[i]; i++) {
    PetscCall(MatSeqAIJGetArray(blocks[i], &values));
    values[50] = 7;
    PetscCall(MatSeqAIJRestoreArray(blocks[i], &values));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode WriteRaw(Mat A, PetscInt first, PetscInt stride)
{
  Mat             blocks[2];
  const PetscInt *starts;
  PetscScalar    *values;
  PetscInt        rows;

  PetscCall(GetBlocks(A, blocks));
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatSeqAIJGetCSRAndMemType(blocks[0], &starts, NULL, &values, NULL));
  for (PetscInt entry = first; entry < starts[rows]; entry += stride) values[entry] += 1;
  return PETSC_SUCCESS;
}

static PetscErrorCode WriteRawUnannounced(Mat A)
{
  PetscCall(WriteRaw(A, 0, 1));
  PetscCall(Multiply(A));
  /* Having been caught once, the block follows even a single value. */
  return WriteRaw(A, 50, 100000);
}

static PetscErrorCode WriteRawAndAnnounce(Mat A)
{
  PetscCall(WriteRaw(A, 50, 100000));
  return PetscObjectStateIncrease((PetscObject)A);
}

/* The same number of entries each time, so that only the columns tell the patterns apart. */
static PetscErrorCode Rebuild(Mat A, PetscBool by_coordinates)
{
  PetscInt first, end, size;

  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(MatGetSize(A, &size, NULL));
  for (PetscInt offset = 1; offset < 3; offset++) {
    PetscInt    rows[19 * 4 * 6], columns[19 * 4 * 6];
    PetscScalar values[19 * 4 * 6];

    for (PetscInt i = 0; i < end - first; i++) {
      rows[i]    = first + i;
      columns[i] = first + (i + offset) % (end - first);
      values[i]  = i;
    }
    if (by_coordinates) {
      PetscCall(MatSetPreallocationCOO(A, end - first, rows, columns));
      PetscCall(MatSetValuesCOO(A, values, INSERT_VALUES));
    } else {
      PetscCall(MatSeqAIJSetPreallocation(A, 1, NULL));
      PetscCall(MatMPIAIJSetPreallocation(A, 1, NULL, 0, NULL));
      for (PetscInt i = 0; i < end - first; i++)
        PetscCall(MatSetValue(A, rows[i], columns[i], values[i], INSERT_VALUES));
      PetscCall(Assemble(A));
    }
    PetscCall(Multiply(A));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode PreallocateAgain(Mat A)
{
  return Rebuild(A, PETSC_FALSE);
}

static PetscErrorCode AssembleByCoordinates(Mat A)
{
  return Rebuild(A, PETSC_TRUE);
}

static PetscErrorCode ResetPreallocation(Mat A)
{
  PetscCall(PreallocateAgain(A));
  /* Before, PETSc refuses this for a block that has no entries. */
  if (PETSC_VERSION_GE(3, 22, 0) || PetscGlobalSize == 1) PetscCall(MatResetPreallocation(A));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  return AddToOneEntry(A);
}

#define CHANGE(change)                                                                                                 \
  {                                                                                                                    \
    #change, change                                                                                                    \
  }

static const struct {
  const char *name;
  Change     *apply;
} changes[] = {CHANGE(Scale),
               CHANGE(Shift),
               CHANGE(AddToOneEntry),
               CHANGE(AddNewEntries),
               CHANGE(SetRow),
               CHANGE(ScaleByVectors),
               CHANGE(SetDiagonal),
               CHANGE(AddSamePattern),
               CHANGE(AddOtherPattern),
               CHANGE(CopyFromOther),
               CHANGE(ZeroRow),
               CHANGE(ZeroRowAndColumn),
               CHANGE(EliminateZeros),
               CHANGE(RetrieveValues),
               CHANGE(TransposeInPlace),
               CHANGE(ChangeBlockOnOneRank),
               CHANGE(WriteArrays),
               CHANGE(WriteRawUnannounced),
               CHANGE(WriteRawAndAnnounce),
               CHANGE(PreallocateAgain),
               CHANGE(AssembleByCoordinates),
               CHANGE(ResetPreallocation),
               CHANGE(MatZeroEntries),
               CHANGE(MatImaginaryPart),
               CHANGE(MatRealPart),
               CHANGE(MatConjugate)};

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(changes); i++) {
    for (int constant = 0; constant < 2; constant++) {
      Stencil    kind = stencil;
      Mat        aij, A, blocks[2];
      PetscInt64 bytes, uploaded;

      /* Constant values are stored once, and must come apart when one of them changes. */
      kind.constant = (PetscBool)constant;
      PetscCall(CreateStencil(PETSC_COMM_WORLD, kind, &aij));
      /* Under -nodeaware the twin is ours too, and must not be packed. */
      PetscCall(MatDistDiagSetFormat(aij, MAT_DISTDIAG_FORMAT_CSR));
      PetscCall(CreateStencil(PETSC_COMM_WORLD, kind, &A));
      PetscCall(MatConvert(A, MATDISTDIAG, MAT_INPLACE_MATRIX, &A));
      PetscCall(Multiply(A));
      PetscCall(MatDistDiagGetPackedBytes(A, &bytes));
      PetscCall(NodeAwareGetDeviceTraffic(&uploaded, NULL, NULL));
      Expect(bytes > 0 || uploaded > 0, "The matrix was not copied before %s", changes[i].name);
      PetscCall(changes[i].apply(A));
      PetscCall(changes[i].apply(aij));
      PetscCall(GetBlocks(A, blocks));
      const PetscObjectState state = ((PetscObject)blocks[0])->state;
      PetscCall(ExpectSameProducts(A, aij, changes[i].name));
      Expect(state == ((PetscObject)blocks[0])->state,
             "A product changed a block's state, so its preconditioner would set up again");
      PetscCall(Multiply(A));
      PetscCall(ExpectSameProducts(A, aij, changes[i].name));
      PetscCall(MatDestroy(&A));
      PetscCall(MatDestroy(&aij));
    }
  }
  return FinishChecks();
}
