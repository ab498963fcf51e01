/* A product that is kept as the right factor of another. */
#include "sparse/product/product.h"

/* Without groups, the rows lie end to end. */
static PetscErrorCode TakeRows(PetscInt count, ProductPattern *pattern, Rows *rows)
{
  PetscFunctionBegin;
  *rows = (Rows){count, NULL, pattern->scratch[SCRATCH_COLUMNS].memory, pattern->scratch[SCRATCH_VALUES].memory};
  pattern->scratch[SCRATCH_COLUMNS] = pattern->scratch[SCRATCH_VALUES] = (Scratch){0};
  PetscCall(PetscMalloc1(count + 1, &rows->starts));
  rows->starts[0] = 0;
  for (PetscInt row = 0; row < count; row++)
    PetscCall(PetscIntSumError(rows->starts[row], pattern->lengths[GHOST][row], &rows->starts[row + 1]));
  PetscCall(PetscRealloc(((size_t)RowsEntryCount(rows) + 1) * sizeof(PetscInt), &rows->columns));
  PetscCall(PetscRealloc(((size_t)RowsEntryCount(rows) + 1) * sizeof(PetscScalar), &rows->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StoredProductCreate(const BlockPair *left, const RightFactor *right, bool with_values,
                                   StoredProduct *stored)
{
  const SparseProduct product = {.left = &stored->left, .right = right};
  ProductPattern      pattern;

  PetscFunctionBegin;
  PetscCall(LeftFactorCreate(left, &stored->left));
  if (!LeftFactorIsScalar(&stored->left)) PetscFunctionReturn(LeftFactorDestroy(&stored->left));
  PetscCall((with_values ? ProductInOnePass : ProductSymbolic)(&product, 0, &pattern));
  PetscCall(TakeRows(stored->left.row_count, &pattern, &stored->rows));
  PetscCall(ProductPatternDestroy(&pattern));
  stored->factor = (RightFactor){.own = RowsAsCsr(&stored->rows, right->width), .width = right->width};
  PetscCall(RightFactorAnalyse(&stored->factor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StoredProductUpdate(const BlockPair *left, const RightFactor *right, StoredProduct *stored)
{
  stored->left.rows = *left;
  return ProductNumeric(&(SparseProduct){.left = &stored->left, .right = right}, (Rows[2]){stored->rows}, NULL);
}

PetscErrorCode StoredProductDestroy(StoredProduct *stored)
{
  PetscCall(LeftFactorDestroy(&stored->left));
  PetscCall(RowsDestroy(&stored->rows));
  return RightFactorDestroy(&stored->factor);
}
