#include "sparse/copy.h"

#include "kernels/cpu/threaded.h"
#include "sparse/formats/slices.h"
#include "sparse/transpose.h"

/* The rest must gather x entry by entry, where blocks or diagonals did not. */
#define ZEROS_TO_DROP 0.35

enum {
  SAMPLED_STRETCH = 64
};

static bool HasManyZeros(const CsrMatrix *csr)
{
  const size_t count = (size_t)CsrEntryCount(csr), stretch = PetscMin(count, SAMPLED_STRETCH);
  size_t       zeros = 0;

  for (size_t sample = 0; sample < SAMPLED_SLICES; sample++)
    for (size_t i = 0; i < stretch; i++) zeros += csr->values[SamplePlace(sample, count - stretch + 1) + i] == 0;
  return (double)zeros > ZEROS_TO_DROP * (double)(stretch * SAMPLED_SLICES);
}

/* Gives whether more entries are kept than before. The rows have room for one too many. */
static bool DropZeros(const CsrMatrix *csr, uint8_t *restrict kept, Rows rows)
{
  const PetscInt    *columns = csr->columns;
  const PetscScalar *values  = csr->values;
  size_t             count   = 0;
  unsigned           grows   = 0;

  for (PetscInt row = 0; row < rows.count; row++) {
    for (size_t entry = (size_t)csr->row_starts[row], end = (size_t)csr->row_starts[row + 1]; entry < end; entry++) {
      const uint8_t keeps = kept[entry] | (values[entry] != 0);

      grows |= keeps ^ kept[entry];
      kept[entry]         = keeps;
      rows.columns[count] = columns[entry];
      rows.values[count]  = values[entry];
      count += keeps;
    }
    rows.starts[row + 1] = (PetscInt)count;
  }
  return grows;
}

/* Gives no rows if all entries are to be packed. Frees a layout that no longer fits. */
static PetscErrorCode FindKeptRows(const CsrMatrix *csr, SparseFormat format, PackedCopy *copy, Rows *rows)
{
  const size_t count = (size_t)CsrEntryCount(csr);
  uint8_t     *kept;

  PetscFunctionBegin;
  *rows = (Rows){0};
  if (!copy->packed.executor && !copy->kept.count && format != SPARSE_BLOCK && HasManyZeros(csr)) {
    copy->kept = ArrayOf(uint8_t);
    PetscCall(ArrayExtend(&copy->kept, count, &kept));
    PetscCall(PetscArrayzero(kept, count));
  }
  if (!copy->kept.count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(RowsCreate(csr->row_count, count + 1, rows));
  if (DropZeros(csr, copy->kept.items, *rows)) PetscCall(PackedFree(&copy->packed));
  if ((double)RowsEntryCount(rows) <= (1 - ZEROS_TO_DROP) * (double)count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(RowsDestroy(rows));
  PetscCall(ArrayFree(&copy->kept));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool AreSame(const CsrMatrix *one, const CsrMatrix *other)
{
  const size_t count = (size_t)CsrEntryCount(one);

  return one->row_count == other->row_count &&
         !memcmp(one->row_starts, other->row_starts, (size_t)one->row_count * sizeof(PetscInt)) &&
         !memcmp(one->columns, other->columns, count * sizeof(PetscInt)) &&
         !memcmp((const void *)one->values, other->values, count * sizeof(PetscScalar));
}

/* All the other rows are empty. */
static PetscErrorCode KeepRest(const CsrMatrix *csr, PackedCopy *copy)
{
  const PetscInt *listed = copy->packed.csr_rows.items, *end = listed + copy->packed.csr_rows.count;
  Rows           *rest = &copy->rest;

  PetscFunctionBegin;
  PetscCall(RowsDestroy(rest));
  if (listed == end) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(RowsCreate(csr->row_count, (size_t)copy->packed.entries[SPARSE_CSR], rest));
  for (PetscInt row = 0; row < rest->count; row++) {
    rest->starts[row + 1] = rest->starts[row];
    if (listed == end || *listed != row) continue;
    PetscCall(
        PetscArraycpy(rest->columns + rest->starts[row], csr->columns + csr->row_starts[row], CsrRowLength(csr, row)));
    PetscCall(
        PetscArraycpy(rest->values + rest->starts[row], csr->values + csr->row_starts[row], CsrRowLength(csr, row)));
    rest->starts[row + 1] += CsrRowLength(csr, *listed++);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Pack(const CsrMatrix *csr, SparseFormat format, const Executor *executor, PackedMatrix *packed)
{
  if (!packed->executor) PetscCall(PackedAnalyse(csr, format, executor, packed));
  return PackedFill(csr, packed);
}

static PetscErrorCode PackTransposed(const CsrMatrix *csr, SparseFormat format, const Executor *executor,
                                     PackedCopy *copy)
{
  const BlockPair pair = {.blocks = {*csr}};
  Rows            rows;

  PetscFunctionBegin;
  PetscCall(TransposeSymbolic(&pair, &rows));
  PetscCall(TransposeNumeric(&pair, &rows));
  const CsrMatrix transpose = RowsAsCsr(&rows, csr->row_count);
  copy->is_symmetric        = AreSame(csr, &transpose);
  PetscCall(copy->is_symmetric ? PackedFree(&copy->packed) : Pack(&transpose, format, executor, &copy->packed));
  PetscCall(KeepRest(&transpose, copy));
  PetscCall(RowsDestroy(&rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PackedCopyFill(const CsrMatrix *csr, bool transposed, SparseFormat format, const Executor *executor,
                              PackedCopy *copy)
{
  Rows kept;

  PetscFunctionBegin;
  PetscCall(FindKeptRows(csr, format, copy, &kept));
  const CsrMatrix source = kept.starts ? RowsAsCsr(&kept, csr->column_count) : *csr;
  PetscCall(transposed ? PackTransposed(&source, format, executor, copy)
                       : Pack(&source, format, executor, &copy->packed));
  PetscCall(RowsDestroy(&kept));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PackedCopyFree(PackedCopy *copy)
{
  PetscCall(PackedFree(&copy->packed));
  PetscCall(ArrayFree(&copy->kept));
  PetscCall(RowsDestroy(&copy->rest));
  *copy = (PackedCopy){0};
  return PETSC_SUCCESS;
}

size_t PackedCopyBytes(const PackedCopy *copy)
{
  const size_t rest =
      copy->rest.starts ? AijBytes(0, (size_t)RowsEntryCount(&copy->rest)) + (size_t)copy->rest.count * sizeof(PetscInt)
                        : 0;

  return PackedBytes(&copy->packed) + ArrayBytes(&copy->kept) + rest;
}

bool PackedCopyTakes(const PackedCopy *copy, size_t count, const KernelScalar x[])
{
  return !copy->kept.count || SweepIsFinite(copy->packed.executor, count, x);
}

void PackedCopyMultiply(const PackedCopy *copy, const CsrMatrix *csr, Product product)
{
  const CsrMatrix rest = RowsAsCsr(&copy->rest, csr->row_count);

  PackedMultiply(&copy->packed, copy->rest.starts ? &rest : csr, product);
}
