/* The reference kernels for square blocks and for interlaced unknowns. */
#include "kernels/reference/reference.h"

/* y += sign B x, or with the transpose of B. */
static void AddBlock(size_t size, const KernelScalar block[], bool transposed, KERNEL_REAL sign, const KernelScalar x[],
                     KernelScalar y[])
{
  for (size_t i = 0; i < size; i++)
    for (size_t k = 0; k < size; k++) y[i] += sign * block[transposed ? k + i * size : i + k * size] * x[k];
}

static void AddBlockRow(const BlockRows *rows, size_t row, KERNEL_REAL sign, const KernelScalar x[],
                        KernelScalar sums[])
{
  const size_t size = (size_t)rows->size;

  for (KernelIndex entry = rows->begins[row]; entry < rows->ends[row]; entry++)
    AddBlock(size, rows->values + entry * size * size, false, sign, x + rows->columns[entry] * size, sums);
}

static void MultiplyBlocks(const BlockRows *rows, Product product)
{
  const size_t size = (size_t)rows->size;

  for (size_t row = 0; row < (size_t)rows->count; row++) {
    for (size_t i = row * size; i < (row + 1) * size; i++) product.y[i] = product.addend ? product.addend[i] : 0;
    AddBlockRow(rows, row, product.subtracts ? -1 : 1, product.x, product.y + row * size);
  }
}

static void AddSymmetricBlocks(const BlockRows *rows, const KernelScalar x[], KernelScalar y[])
{
  const size_t size = (size_t)rows->size;

  for (size_t row = 0; row < (size_t)rows->count; row++) {
    for (size_t place = rows->begins[row] * size * size; place < rows->ends[row] * size * size; place++) {
      const size_t i = row * size + place % size, k = rows->columns[place / (size * size)] * size + place / size % size;

      if (i <= k) y[i] += rows->values[place] * x[k];
      if (i < k) y[k] += rows->values[place] * x[i];
    }
  }
}

static void MultiplyBlockDiagonal(const BlockRows *rows, const KernelScalar x[], KernelScalar y[])
{
  const size_t size = (size_t)rows->size;

  for (size_t first = 0; first < rows->count * size; first += size) {
    memset(y + first, 0, size * sizeof(*y));
    AddBlock(size, rows->values + first * size, false, 1, x + first, y + first);
  }
}

static void SubstituteBlocks(const BlockTriangle *triangle, const KernelScalar b[], KernelScalar x[])
{
  const size_t size = (size_t)triangle->rows.size, count = (size_t)triangle->rows.count;

  for (size_t done = 0; done < count; done++) {
    const size_t row                   = triangle->is_upper ? count - 1 - done : done;
    KernelScalar inner[MAX_BLOCK_SIZE] = {0}, outer[MAX_BLOCK_SIZE] = {0};

    memcpy(triangle->form == BLOCKS_PIVOT_ALL ? inner : outer, b + row * size, size * sizeof(*b));
    const bool has_pivot = triangle->form == BLOCKS_PIVOT_ALL || triangle->form == BLOCKS_PIVOT_SUM;
    AddBlockRow(&triangle->rows, row, triangle->form == BLOCKS_NEGATED ? 1 : -1, x, has_pivot ? inner : outer);
    if (has_pivot) AddBlock(size, BlockPivot(triangle, row), false, 1, inner, outer);
    memcpy(x + row * size, outer, size * sizeof(*x));
  }
}

static void SubstituteBlocksTransposed(const BlockTriangle *triangle, KernelScalar x[])
{
  const BlockRows *rows = &triangle->rows;
  const size_t     size = (size_t)rows->size;

  for (size_t row = 0; row < (size_t)rows->count; row++) {
    KernelScalar result[MAX_BLOCK_SIZE] = {0};

    AddBlock(size, BlockPivot(triangle, row), false, 1, x + row * size, result);
    for (KernelIndex entry = rows->begins[row]; entry < rows->ends[row]; entry++)
      AddBlock(size, rows->values + entry * size * size, true, 1, x + row * size, x + rows->columns[entry] * size);
    memcpy(x + row * size, result, size * sizeof(*x));
  }
}

static void MultiplyInterlaced(const CsrMatrix *matrix, int size, Product product)
{
  for (size_t row = 0; row < (size_t)matrix->row_count; row++) {
    for (size_t unknown = 0; unknown < (size_t)size; unknown++) {
      KernelScalar sum = product.addend ? product.addend[row * size + unknown] : 0;

      for (KernelIndex entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
        sum += matrix->values[entry] * product.x[(size_t)matrix->columns[entry] * size + unknown];
      product.y[row * size + unknown] = sum;
    }
  }
}

static void AddInterlacedTransposed(const CsrMatrix *matrix, int size, Product product)
{
  for (size_t row = 0; row < (size_t)matrix->row_count; row++) {
    for (KernelIndex entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
      for (size_t unknown = 0; unknown < (size_t)size; unknown++)
        product.y[(size_t)matrix->columns[entry] * size + unknown] +=
            matrix->values[entry] * product.x[row * size + unknown];
  }
}

const BlockKernels reference_block_kernels = {MultiplyBlocks,         AddSymmetricBlocks,         MultiplyBlockDiagonal,
                                              SubstituteBlocks,       SubstituteBlocksTransposed, MultiplyInterlaced,
                                              AddInterlacedTransposed};
