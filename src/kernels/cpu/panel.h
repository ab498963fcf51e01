/* The product of a CSR matrix with several vectors. */
#pragma once

#include "kernels/cpu/cpu.h"

enum {
  MAX_REGISTERS = 2, /* for the sums of one row */
  MAX_LANES     = MAX_REGISTERS * QUAD_LANES,
  ROW_PAIR      = 2
};

typedef struct {
  Quad   sums[MAX_REGISTERS];
  size_t entry, end;
} RowSums;

/* `lanes` vectors from `first` on; the registers' other lanes meet the panel's padding. */
SPECIALISED RowSums StartRow(const CsrMatrix *matrix, size_t row, const PanelProduct *product, size_t first,
                             size_t lanes)
{
  double start[MAX_LANES] = {0};

  for (size_t lane = 0; product->adds && lane < lanes; lane++)
    start[lane] = product->y[(first + lane) * product->y_stride + row];
  if (!product->adds) return (RowSums){{QuadZero(), QuadZero()}, matrix->row_starts[row], matrix->row_starts[row + 1]};
  return (RowSums){
      {QuadLoad(start), QuadLoad(start + QUAD_LANES)}, matrix->row_starts[row], matrix->row_starts[row + 1]};
}

SPECIALISED void AddEntry(RowSums *row, const CsrMatrix *matrix, const double *x, size_t width, size_t lanes)
{
  const Quad    value  = QuadBroadcast(matrix->values + row->entry);
  const double *inputs = x + (size_t)matrix->columns[row->entry++] * width;

  row->sums[0] = QuadMultiplyAdd(value, QuadLoad(inputs), row->sums[0]);
  if (lanes > QUAD_LANES) row->sums[1] = QuadMultiplyAdd(value, QuadLoad(inputs + QUAD_LANES), row->sums[1]);
}

/* Two rows at a time, so that four sums are under way. The last of an odd count is paired with itself. */
SPECIALISED void MultiplyPair(const CsrMatrix *matrix, size_t row, size_t other_row, const PanelProduct *product,
                              size_t first, size_t lanes)
{
  const double *x     = product->x + first;
  RowSums       one   = StartRow(matrix, row, product, first, lanes),
          other       = StartRow(matrix, other_row, product, first, lanes);
  const size_t common = one.end - one.entry < other.end - other.entry ? one.end - one.entry : other.end - other.entry;

  for (size_t entry = one.entry; entry < one.entry + 2 * common; entry += SLICE_LANES) {
    PrefetchAhead(matrix->values + entry);
    PrefetchAhead(matrix->columns + entry);
  }
#pragma GCC unroll 2
  for (size_t step = 0; step < common; step++) {
    AddEntry(&one, matrix, x, product->width, lanes);
    AddEntry(&other, matrix, x, product->width, lanes);
  }
  while (one.entry < one.end) AddEntry(&one, matrix, x, product->width, lanes);
  while (other.entry < other.end) AddEntry(&other, matrix, x, product->width, lanes);
#pragma GCC unroll 8
  for (size_t lane = 0; lane < MAX_LANES; lane++) {
    if (lane >= lanes) break;
    double *y = product->y + (first + lane) * product->y_stride;

    y[row]       = QuadLane(one.sums[lane / QUAD_LANES], lane % QUAD_LANES);
    y[other_row] = QuadLane(other.sums[lane / QUAD_LANES], lane % QUAD_LANES);
  }
}

SPECIALISED void MultiplyPairs(CsrMatrix matrix, RowList rows, PanelProduct product)
{
  for (size_t i = 0; i < (size_t)rows.count; i += ROW_PAIR) {
    const size_t next = i + (i + 1 < (size_t)rows.count);
    const size_t row = rows.rows ? (size_t)rows.rows[i] : i, other_row = rows.rows ? (size_t)rows.rows[next] : next;
    size_t       first = 0;

    for (; first + MAX_LANES <= product.count; first += MAX_LANES)
      MultiplyPair(&matrix, row, other_row, &product, first, MAX_LANES);
    if (first < product.count) MultiplyPair(&matrix, row, other_row, &product, first, product.count - first);
  }
}

static void MultiplyPanel(const CsrMatrix *matrix, RowList rows, PanelProduct product)
{
  if (rows.rows || product.adds) MultiplyPairs(*matrix, rows, product);
  else
    MultiplyPairs(*matrix, (RowList){rows.count, NULL},
                  (PanelProduct){product.x, product.y, product.count, product.y_stride, product.width, false});
}
