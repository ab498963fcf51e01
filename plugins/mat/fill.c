#include "mat/fill.h"

PetscErrorCode MatCreateLike(Mat model, PetscInt rows, PetscInt columns, PetscInt row_block, PetscInt column_block,
                             Mat *A)
{
  PetscFunctionBegin;
  PetscCall(MatCreate(PetscObjectComm((PetscObject)model), A));
  PetscCall(MatSetSizes(*A, rows, columns, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSizes(*A, row_block, column_block));
  PetscCall(MatSetType(*A, ((PetscObject)model)->type_name));
  PetscCall(PetscLayoutSetUp((*A)->rmap));
  PetscCall(PetscLayoutSetUp((*A)->cmap));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatGetWritableRows(Mat A, Rows blocks[2])
{
  Mat parts[2];

  PetscFunctionBegin;
  PetscCall(MatAIJGetBlocks(A, parts, NULL));
  blocks[GHOST] = (Rows){0};
  for (int side = 0; side < 2 && parts[side]; side++) {
    CsrMatrix csr;

    PetscCall(MatSeqAIJGetCsr(parts[side], &csr));
    blocks[side] = (Rows){csr.row_count, (PetscInt *)csr.row_starts, (PetscInt *)csr.columns, NULL};
    PetscCall(MatSeqAIJGetArray(parts[side], &blocks[side].values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReturnArrays(Mat A, const Rows blocks[2], bool has_new_columns)
{
  Mat parts[2];

  PetscFunctionBegin;
  PetscCall(MatAIJGetBlocks(A, parts, NULL));
  for (int side = 0; side < 2 && parts[side]; side++) {
    PetscScalar *values = blocks[side].values;

    PetscCall(MatSeqAIJRestoreArray(parts[side], &values));
    /* This copies the columns onto themselves, and marks the rows as full. */
    if (has_new_columns && RowsEntryCount(&blocks[side]))
      PetscCall(MatSeqAIJSetColumnIndices(parts[side], blocks[side].columns));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatFillBegin(Mat A, PetscInt *const lengths[2], Rows blocks[2])
{
  PetscCall(MatSeqAIJSetPreallocation(A, 0, lengths[OWNED]));
  PetscCall(MatMPIAIJSetPreallocation(A, 0, lengths[OWNED], 0, lengths[GHOST]));
  return MatGetWritableRows(A, blocks);
}

PetscErrorCode MatFillZeros(const Rows blocks[2])
{
  for (int side = 0; side < 2 && blocks[side].starts; side++)
    PetscCall(PetscArrayzero(blocks[side].values, RowsEntryCount(&blocks[side])));
  return PETSC_SUCCESS;
}

PetscErrorCode MatFillEnd(Mat A, const Rows blocks[2])
{
  PetscCall(ReturnArrays(A, blocks, true));
  return MatAssembleLocally(A);
}

PetscErrorCode MatRestoreWritableRows(Mat A, Rows blocks[2])
{
  return ReturnArrays(A, blocks, false);
}
