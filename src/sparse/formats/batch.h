/* A packed matrix times several vectors that lie one after the other. It suits diagonal slices alone. */
#pragma once

#include "sparse/formats/packed.h"

typedef struct {
  size_t count, x_stride, y_stride;
} Batch;

/* Takes no addend. */
void PackedMultiplyBatch(const PackedMatrix *packed, const CsrMatrix *csr, Product product, Batch batch);
