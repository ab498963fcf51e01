/* The products of MATMAIJ: each entry of a CSR matrix acts on all the unknowns of a point. */
#pragma once

#include "kernels/cpu/columns.h"

SPECIALISED void MultiplyInterlacedOfSize(CsrMatrix matrix, Product product, size_t size)
{
  for (size_t row = 0; row < (size_t)matrix.row_count; row++) {
    if (matrix.row_starts[row] == matrix.row_starts[row + 1] && product.addend == product.y) continue;
    Column sum = product.addend ? ColumnLoad(product.addend + row * size, size) : ColumnZero();

    __builtin_prefetch(product.y + row * size + VECTOR_AHEAD, 1);
    PrefetchAhead(matrix.values + matrix.row_starts[row]);
    for (size_t entry = matrix.row_starts[row]; entry < (size_t)matrix.row_starts[row + 1]; entry++)
      sum = ColumnMultiplyAdd(product.x + matrix.columns[entry] * size, matrix.values[entry], sum, size);
    ColumnStore(product.y + row * size, sum, size);
  }
}

static void MultiplyInterlaced(const CsrMatrix *matrix, int size,
                               Product product){WITH_CONSTANT_HEIGHT(size, MultiplyInterlacedOfSize, *matrix, product)}

SPECIALISED void AddInterlacedTransposedOfSize(CsrMatrix matrix, Product product, size_t size)
{
  for (size_t row = 0; row < (size_t)matrix.row_count; row++) {
    if (matrix.row_starts[row] == matrix.row_starts[row + 1]) continue;
    __builtin_prefetch(product.x + row * size + VECTOR_AHEAD);
    PrefetchAhead(matrix.values + matrix.row_starts[row]);
    for (size_t entry = matrix.row_starts[row]; entry < (size_t)matrix.row_starts[row + 1]; entry++) {
      double *y = product.y + matrix.columns[entry] * size;

      ColumnStore(y, ColumnMultiplyAdd(product.x + row * size, matrix.values[entry], ColumnReload(y, size), size),
                  size);
    }
  }
}

static void AddInterlacedTransposed(const CsrMatrix *matrix, int size, Product product)
{
  WITH_CONSTANT_HEIGHT(size, AddInterlacedTransposedOfSize, *matrix, product)
}
