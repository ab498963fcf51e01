/* Products and substitutions with square blocks, on the arrays of BAIJ and SBAIJ themselves. */
#pragma once

#include "kernels/cpu/columns.h"

enum {
  BLOCK_ROWS_AHEAD = 32 /* in rows of single numbers */
};

SPECIALISED void PrefetchBlock(const double *block, ptrdiff_t direction, size_t size)
{
#pragma GCC unroll 7
  for (size_t i = 0; i < size * size; i += SLICE_LANES)
    __builtin_prefetch((const char *)(block + i) + direction * PREFETCH_BYTES);
}

SPECIALISED Column SumBlocks(const BlockRows *rows, size_t begin, size_t end, ptrdiff_t direction, const double x[],
                             size_t size)
{
  Column sums[2] = {ColumnZero(), ColumnZero()};

  for (size_t entry = begin; entry < end; entry++) {
    const double *block = rows->values + entry * size * size;

    if (direction) PrefetchBlock(block, direction, size);
    AddBlock(sums, block, x + rows->columns[entry] * size, size);
  }
  return BlockTotal(sums, size);
}

SPECIALISED void MultiplyBlocksOfSize(BlockRows rows, Product product, size_t size)
{
  for (size_t row = 0; row < (size_t)rows.count; row++) {
    if (product.addend == product.y && rows.begins[row] == rows.ends[row]) continue;
    const Column sum    = SumBlocks(&rows, rows.begins[row], rows.ends[row], 1, product.x, size);
    const Column addend = product.addend ? ColumnLoad(product.addend + row * size, size) : ColumnZero();

    ColumnStore(product.y + row * size, product.subtracts ? ColumnSubtract(addend, sum) : ColumnAdd(addend, sum), size);
  }
}

static void MultiplyBlocks(const BlockRows *rows,
                           Product product){WITH_CONSTANT_HEIGHT(rows->size, MultiplyBlocksOfSize, *rows, product)}

SPECIALISED void AddTransposedBlock(double y[], const double *block, const double x[], size_t size)
{
#pragma GCC unroll 7
  for (size_t i = 0; i < size; i++) y[i] = ColumnDot(y[i], block + i * size, x, size);
}

/* Only its upper triangle counts. */
SPECIALISED void AddSymmetricBlock(double y[], const double *block, const double x[], size_t size)
{
#pragma GCC unroll 7
  for (size_t i = 0; i < size; i++) {
    double sum = y[i];

#pragma GCC unroll 7
    for (size_t k = 0; k < size; k++) sum = __builtin_fma(block[i < k ? i + k * size : k + i * size], x[k], sum);
    y[i] = sum;
  }
}

SPECIALISED void AddSymmetricBlocksOfSize(BlockRows rows, const double *restrict x, double *restrict y, size_t size)
{
  for (size_t row = 0; row < (size_t)rows.count; row++) {
    const size_t end     = rows.ends[row];
    size_t       entry   = rows.begins[row];
    Column       sums[2] = {ColumnZero(), ColumnZero()};
    double       own[MAX_BLOCK_SIZE];

#pragma GCC unroll 7
    for (size_t i = 0; i < size; i++) own[i] = x[row * size + i];
    if (entry < end && (size_t)rows.columns[entry] == row)
      AddSymmetricBlock(y + row * size, rows.values + entry++ * size * size, own, size);
    for (; entry < end; entry++) {
      const double *block = rows.values + entry * size * size;

      PrefetchBlock(block, 1, size);
      AddBlock(sums, block, x + rows.columns[entry] * size, size);
      AddTransposedBlock(y + rows.columns[entry] * size, block, own, size);
    }
    ColumnStore(y + row * size, ColumnAdd(ColumnLoad(y + row * size, size), BlockTotal(sums, size)), size);
  }
}

static void AddSymmetricBlocks(const BlockRows *rows, const double x[],
                               double y[]){WITH_CONSTANT_HEIGHT(rows->size, AddSymmetricBlocksOfSize, *rows, x, y)}

SPECIALISED Column PivotTimes(const double *pivot, Column column, size_t size)
{
  const Quad low = column.low;
  double     lanes[MAX_BLOCK_SIZE];

  /* Spreading a lane over half a register is several times as quick as over all of it. */
  const Quad first = QuadEvenLanesTwice(low), second = QuadOddLanesTwice(low);
  if (size == 2)
    return (Column){QuadMultiplyAdd(QuadLoadFirst(pivot + 2, 2), second, QuadMultiply(QuadLoadFirst(pivot, 2), first)),
                    QuadZero()};
#pragma GCC unroll 7
  for (size_t i = 0; i < size; i++) lanes[i] = ColumnLane(column, i);
  return BlockTimes(pivot, lanes, size);
}

/* The rows of a matrix's triangle lie between those of the other, which must not be fetched. */
SPECIALISED void PrefetchBlockRow(const BlockTriangle *triangle, size_t row, size_t size)
{
  const BlockRows *rows = &triangle->rows;
  const double    *end  = rows->values + rows->ends[row] * size * size;

  __builtin_prefetch(rows->columns + rows->begins[row]);
  for (const double *line = rows->values + rows->begins[row] * size * size; line < end; line += SLICE_LANES)
    __builtin_prefetch(line);
  __builtin_prefetch(end - 1);
  if (triangle->form >= BLOCKS_PIVOT_ALL) PrefetchBlock(BlockPivot(triangle, row), 0, size);
}

/* start - T x, or its sum. The block beside the diagonal comes last, since its part of x is the last to be known. */
SPECIALISED Column ReduceRow(const BlockTriangle *triangle, size_t row, Column start, ptrdiff_t direction,
                             const double x[], size_t size)
{
  const BlockRows *rows  = &triangle->rows;
  const size_t     begin = rows->begins[row], end = rows->ends[row], nearest = triangle->is_upper ? begin : end - 1;

  const bool adds = triangle->form == BLOCKS_NEGATED;

  if (begin == end) return start;
  const size_t  first = begin + triangle->is_upper, last = end - !triangle->is_upper;
  const double *block = rows->values + nearest * size * size, *known = x + rows->columns[nearest] * size;
  const Column  far     = SumBlocks(rows, first, last, direction, x, size);
  Column        sums[2] = {adds ? ColumnAdd(start, far) : ColumnSubtract(start, far), ColumnZero()};

  if (direction) PrefetchBlock(block, direction, size);
#pragma GCC unroll 7
  for (size_t i = 0; i < size; i++) {
    Column *sum = &sums[size > 2 && i % 2];

    *sum = adds ? ColumnMultiplyAdd(block + i * size, known[i], *sum, size)
                : ColumnMultiplySubtract(block + i * size, known[i], *sum, size);
  }
  return size > 2 ? ColumnAdd(sums[0], sums[1]) : sums[0];
}

SPECIALISED void SubstituteBlocksOfSize(BlockTriangle triangle, bool upper, bool lies_apart, BlockForm form,
                                        const double b[], double x[], size_t size)
{
  const size_t count = (size_t)triangle.rows.count, ahead = BLOCK_ROWS_AHEAD / size;

  /* In which the rows follow each other in memory. LU stores U's from the last to the first, and Cholesky does not. */
  const ptrdiff_t direction = lies_apart ? 0 : form == BLOCKS_NEGATED ? -1 : 1;

  triangle.is_upper = upper;
  triangle.form     = form;
  for (size_t i = 0; i < count; i++) {
    const size_t row = upper ? count - 1 - i : i;

    if (lies_apart && i + ahead < count) PrefetchBlockRow(&triangle, upper ? row - ahead : row + ahead, size);
    const double *pivot = BlockPivot(&triangle, row);
    const Column  right = ColumnLoad(b + row * size, size);
    Column result = ReduceRow(&triangle, row, form == BLOCKS_PIVOT_SUM ? ColumnZero() : right, direction, x, size);

    if (!lies_apart && upper) PrefetchBlock(pivot, 1, size);
    if (triangle.form >= BLOCKS_PIVOT_ALL) result = PivotTimes(pivot, result, size);
    ColumnStore(x + row * size, triangle.form == BLOCKS_PIVOT_SUM ? ColumnAdd(right, result) : result, size);
  }
}

/* With short rows the branches would take as long as the blocks, so the usual cases are compiled apart. */
SPECIALISED void SubstituteVariant(BlockTriangle triangle, const double b[], double x[], size_t size)
{
  const bool upper = triangle.is_upper, relaxes = triangle.pivots && triangle.form >= BLOCKS_PIVOT_ALL;

  if (triangle.form == BLOCKS_NEGATED && upper)
    SubstituteBlocksOfSize(triangle, true, false, BLOCKS_NEGATED, b, x, size);
  else if (triangle.form == BLOCKS_UNIT && !upper)
    SubstituteBlocksOfSize(triangle, false, false, BLOCKS_UNIT, b, x, size);
  else if (triangle.form == BLOCKS_PIVOT_ALL && upper && !relaxes)
    SubstituteBlocksOfSize(triangle, true, false, BLOCKS_PIVOT_ALL, b, x, size);
  else if (triangle.form == BLOCKS_PIVOT_ALL && !upper)
    SubstituteBlocksOfSize(triangle, false, true, BLOCKS_PIVOT_ALL, b, x, size);
  else if (triangle.form == BLOCKS_PIVOT_SUM && upper)
    SubstituteBlocksOfSize(triangle, true, true, BLOCKS_PIVOT_SUM, b, x, size);
  else SubstituteBlocksOfSize(triangle, upper, relaxes, triangle.form, b, x, size);
}

static void SubstituteBlocks(const BlockTriangle *triangle, const double b[],
                             double x[]){WITH_CONSTANT_HEIGHT(triangle->rows.size, SubstituteVariant, *triangle, b, x)}

SPECIALISED void SpreadBlocksOfSize(BlockTriangle triangle, double x[], size_t size)
{
  const BlockRows rows = triangle.rows;

  for (size_t row = 0; row < (size_t)rows.count; row++) {
    const Column result = BlockTimes(triangle.pivots + row * size * size, x + row * size, size);
    double       own[MAX_BLOCK_SIZE];

#pragma GCC unroll 7
    for (size_t i = 0; i < size; i++) own[i] = x[row * size + i];
    for (size_t entry = rows.begins[row]; entry < (size_t)rows.ends[row]; entry++) {
      PrefetchBlock(rows.values + entry * size * size, 1, size);
      AddTransposedBlock(x + rows.columns[entry] * size, rows.values + entry * size * size, own, size);
    }
    ColumnStore(x + row * size, result, size);
  }
}

static void SubstituteBlocksTransposed(const BlockTriangle *triangle, double x[]){
    WITH_CONSTANT_HEIGHT(triangle->rows.size, SpreadBlocksOfSize, *triangle, x)}

SPECIALISED void MultiplyBlockDiagonalOfSize(const BlockRows *rows, const double x[], double y[], size_t size)
{
  const double *block = rows->values;

  for (size_t first = 0, end = (size_t)rows->count * size; first < end; first += size, block += size * size) {
    PrefetchBlock(block, 1, size);
    ColumnStore(y + first, BlockTimes(block, x + first, size), size);
  }
}

static void MultiplyBlockDiagonal(const BlockRows *rows, const double x[], double y[])
{
  WITH_CONSTANT_HEIGHT(rows->size, MultiplyBlockDiagonalOfSize, rows, x, y)
}
