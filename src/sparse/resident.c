#include "sparse/resident.h"

#include "sparse/formats/packed.h"
#include "sparse/transpose.h"

enum {
  RESULT_ALIGNMENT = 16 /* that the device asks of y */
};

static PetscErrorCode UploadRows(ResidentMatrix *matrix, const CsrMatrix *csr, SparseUse use)
{
  PetscInt count = 0, *rows, *starts;

  PetscFunctionBegin;
  for (PetscInt row = 0; row < csr->row_count; row++) count += RowLength(csr, row) > 0;
  matrix->kept_row_count = use == SPARSE_PRODUCT && count < csr->row_count / 2 ? count : csr->row_count;
  if (matrix->kept_row_count == csr->row_count)
    PetscFunctionReturn(
        BufferUpload(&matrix->row_starts, csr->row_starts, ((size_t)csr->row_count + 1) * sizeof(PetscInt)));
  PetscCall(PetscCalloc2(count, &rows, count + 1, &starts));
  for (PetscInt row = 0, kept = 0; row < csr->row_count; row++) {
    if (!RowLength(csr, row)) continue;
    rows[kept]     = row;
    starts[++kept] = csr->row_starts[row + 1];
  }
  PetscCall(BufferUpload(&matrix->kept_rows, rows, (size_t)count * sizeof(PetscInt)));
  PetscCall(BufferUpload(&matrix->row_starts, starts, ((size_t)count + 1) * sizeof(PetscInt)));
  PetscCall(PetscFree2(rows, starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentUpdate(ResidentMatrix *matrix, const CsrMatrix *csr, SparseUse use)
{
  PetscFunctionBegin;
  matrix->row_count   = csr->row_count;
  matrix->entry_count = (size_t)CsrEntryCount(csr);
  if (matrix->entry_count)
    PetscCall(BufferUpload(&matrix->values, csr->values, matrix->entry_count * sizeof(PetscScalar)));
  if (matrix->entry_count && !matrix->has_pattern) {
    PetscCall(UploadRows(matrix, csr, use));
    PetscCall(BufferUpload(&matrix->columns, csr->columns, matrix->entry_count * sizeof(PetscInt)));
    const CsrMatrix resident = {matrix->kept_row_count, csr->column_count, matrix->row_starts.memory,
                                matrix->columns.memory, matrix->values.memory};
    DeviceCall(sparse_create(&resident, matrix->entry_count, use, &matrix->sparse));
  }
  matrix->has_pattern = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ResidentMultiply(ResidentMatrix *matrix, Product product)
{
  const bool   is_direct = matrix->sparse && !matrix->kept_rows.memory && (uintptr_t)product.y % RESULT_ALIGNMENT == 0;
  const size_t kept      = (size_t)matrix->kept_row_count;

  PetscFunctionBegin;
  if (product.addend || !is_direct)
    PetscCall(DeviceAssign((size_t)matrix->row_count, product.y, product.addend, false));
  if (!matrix->sparse) PetscFunctionReturn(PETSC_SUCCESS);
  if (is_direct) DeviceCall(sparse_apply(matrix->sparse, product.x, product.y, product.addend != NULL));
  else {
    PetscCall(BufferReserve(&matrix->scratch, kept * sizeof(PetscScalar)));
    DeviceCall(sparse_apply(matrix->sparse, product.x, matrix->scratch.memory, false));
    DeviceLaunch(route, kept,
                 &(Routing){kept, 1, matrix->kept_rows.memory, NULL, NULL, matrix->scratch.memory, product.y, true});
  }
  PetscCall(DeviceLogFlops(2.0 * (double)matrix->entry_count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentDestroy(ResidentMatrix *matrix)
{
  Buffer *buffers[] = {&matrix->row_starts, &matrix->columns, &matrix->values, &matrix->kept_rows, &matrix->scratch};

  PetscFunctionBegin;
  if (matrix->sparse && device.calls) device.calls->sparse_destroy(matrix->sparse);
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(buffers); i++) PetscCall(BufferFree(buffers[i]));
  *matrix = (ResidentMatrix){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentBlockMultiply(ResidentBlock *block, const CsrMatrix *csr, bool transposed, Product product)
{
  const BlockPair pair = {.blocks[OWNED] = *csr};

  PetscFunctionBegin;
  if (!block->is_current[transposed]) {
    if (transposed && !block->transpose.starts) PetscCall(TransposeSymbolic(&pair, &block->transpose));
    if (transposed) PetscCall(TransposeNumeric(&pair, &block->transpose));
    const CsrMatrix rows = transposed ? RowsAsCsr(&block->transpose, csr->row_count) : *csr;
    PetscCall(ResidentUpdate(&block->matrices[transposed], &rows, SPARSE_PRODUCT));
    block->is_current[transposed] = true;
  }
  PetscCall(ResidentMultiply(&block->matrices[transposed], product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentBlockDestroy(ResidentBlock *block)
{
  for (int i = 0; i < 2; i++) PetscCall(ResidentDestroy(&block->matrices[i]));
  PetscCall(RowsDestroy(&block->transpose));
  *block = (ResidentBlock){0};
  return PETSC_SUCCESS;
}
