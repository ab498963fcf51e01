/* Products with several vectors, which give the same bits as one product for each. */
#pragma once

#include "sparse/packed.h"

/* The vectors of a product lie this far apart. The addends lie as the results do. */
typedef struct {
  size_t count, x_stride, y_stride;
} Batch;

static inline Product BatchMember(Product product, Batch batch, size_t vector)
{
  if (product.x) product.x += vector * batch.x_stride;
  if (product.y) product.y += vector * batch.y_stride;
  if (product.addend) product.addend += vector * batch.y_stride;
  return product;
}

void CsrMultiplyBatch(const Executor *executor, const CsrMatrix *csr, RowList rows, Product product, Batch batch);
void PackedMultiplyBatch(const PackedMatrix *packed, const CsrMatrix *csr, Product product, Batch batch);
