#include "sparse/resident.h"

#include "base/log.h"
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

static PetscErrorCode UpdateInFormat(ResidentMatrix *matrix, const CsrMatrix *csr, SparseFormat format)
{
  const PetscLogEvent event = matrix->has_pattern ? nodeaware_events.refresh : nodeaware_events.pack;

  PetscFunctionBegin;
  if (!device.uses[KERNELS_PACKED] || !CsrEntryCount(csr) || matrix->sparse)
    PetscFunctionReturn(ResidentUpdate(matrix, csr, SPARSE_PRODUCT));
  PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));
  if (!matrix->has_pattern) PetscCall(ResidentPackedAnalyse(csr, format, &matrix->packed));
  if (matrix->packed.layout.executor) PetscCall(ResidentPackedFill(csr, &matrix->packed));
  PetscCall(PetscLogEventEnd(event, 0, 0, 0, 0));
  if (!matrix->packed.layout.executor) PetscFunctionReturn(ResidentUpdate(matrix, csr, SPARSE_PRODUCT));
  matrix->row_count   = csr->row_count;
  matrix->entry_count = (size_t)CsrEntryCount(csr);
  matrix->has_pattern = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyByVendor(ResidentMatrix *matrix, Product product)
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
  PetscFunctionReturn(PETSC_SUCCESS);
}

static DeviceProduct TaskOf(Product product)
{
  return (DeviceProduct){product.x,         product.addend,       product.y,
                         product.subtracts, product.step != NULL, product.step ? *product.step : (JacobiStep){0}};
}

PetscErrorCode ResidentMultiplyZero(size_t row_count, Product product)
{
  DeviceLaunch(finish_rows, row_count, &(RowSums){.product = TaskOf(product)});
  return PETSC_SUCCESS;
}

static PetscErrorCode MultiplyAndFinish(ResidentMatrix *matrix, Product product)
{
  const PackedMatrix *layout = &matrix->packed.layout;
  const bool    skips_rows = layout->executor ? layout->skips_empty_rows : !matrix->sparse || matrix->kept_rows.memory;
  const size_t  kept       = (size_t)matrix->kept_row_count;
  DeviceProduct task       = TaskOf(product);

  PetscFunctionBegin;
  /* All rows are finished without the matrix first, and those with entries then add their share. */
  if (skips_rows && (product.step ? product.addend != NULL : product.addend != product.y)) {
    PetscCall(ResidentMultiplyZero((size_t)matrix->row_count, product));
    task.addend = product.step ? NULL : product.y;
    task.step   = (JacobiStep){product.y, product.y, task.step.inverse_diagonal, 1, 0, task.step.weight};
  }
  if (layout->executor) PetscFunctionReturn(ResidentPackedMultiply(&matrix->packed, &task));
  if (!matrix->sparse) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(BufferReserve(&matrix->scratch, kept * sizeof(PetscScalar)));
  DeviceCall(sparse_apply(matrix->sparse, product.x, matrix->scratch.memory, false));
  DeviceLaunch(finish_rows, kept, &(RowSums){task, matrix->kept_rows.memory, matrix->scratch.memory});
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentMultiply(ResidentMatrix *matrix, Product product)
{
  PetscCall(
      (matrix->packed.layout.executor || product.subtracts ? MultiplyAndFinish : MultiplyByVendor)(matrix, product));
  return DeviceLogFlops(2.0 * (double)matrix->entry_count);
}

PetscErrorCode ResidentDestroy(ResidentMatrix *matrix)
{
  Buffer *buffers[] = {&matrix->row_starts, &matrix->columns, &matrix->values, &matrix->kept_rows, &matrix->scratch};

  PetscFunctionBegin;
  if (matrix->sparse && device.calls) device.calls->sparse_destroy(matrix->sparse);
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(buffers); i++) PetscCall(BufferFree(buffers[i]));
  PetscCall(ResidentPackedDestroy(&matrix->packed));
  *matrix = (ResidentMatrix){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentBlockUpload(ResidentBlock *block, const CsrMatrix *csr, bool transposed)
{
  const BlockPair pair = {.blocks[OWNED] = *csr};

  PetscFunctionBegin;
  if (block->is_current[transposed]) PetscFunctionReturn(PETSC_SUCCESS);
  if (transposed && !block->transpose.starts) PetscCall(TransposeSymbolic(&pair, &block->transpose));
  if (transposed) PetscCall(TransposeNumeric(&pair, &block->transpose));
  const CsrMatrix rows = transposed ? RowsAsCsr(&block->transpose, csr->row_count) : *csr;
  PetscCall(UpdateInFormat(&block->matrices[transposed], &rows, block->format));
  block->is_current[transposed] = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentBlockDestroy(ResidentBlock *block)
{
  for (int i = 0; i < 2; i++) PetscCall(ResidentDestroy(&block->matrices[i]));
  PetscCall(RowsDestroy(&block->transpose));
  *block = (ResidentBlock){0};
  return PETSC_SUCCESS;
}
