/* One column of a small dense block, in registers. Each function is compiled for a constant height. */
#pragma once

#include "kernels/cpu/cpu.h"

typedef struct {
  Quad low, high;
} Column;

SPECIALISED Column ColumnZero(void)
{
  return (Column){QuadZero(), QuadZero()};
}

/* Zero past the height, where it touches no memory. */
SPECIALISED Column ColumnLoad(const double *from, size_t height)
{
  if (height <= QUAD_LANES) return (Column){QuadLoadFirst(from, height), QuadZero()};
  return (Column){QuadLoad(from), QuadLoadFirst(from + QUAD_LANES, height - QUAD_LANES)};
}

/* For one that ColumnStore() may just have written: a load waits long for a store that it only partly overlaps. */
SPECIALISED Column ColumnReload(const double *from, size_t height)
{
  Column column = ColumnLoad(from, height % QUAD_LANES == 3 ? height - 1 : height);

  if (height == 3) QuadLane(column.low, 2) = from[2];
  if (height == QUAD_LANES + 3) QuadLane(column.high, 2) = from[QUAD_LANES + 2];
  return column;
}

SPECIALISED void ColumnStore(double *to, Column column, size_t height)
{
  QuadStoreFirst(to, column.low, height < QUAD_LANES ? height : QUAD_LANES);
  if (height > QUAD_LANES) QuadStoreFirst(to + QUAD_LANES, column.high, height - QUAD_LANES);
}

SPECIALISED double ColumnLane(Column column, size_t lane)
{
  return lane < QUAD_LANES ? QuadLane(column.low, lane) : QuadLane(column.high, lane - QUAD_LANES);
}

SPECIALISED Column ColumnAdd(Column left, Column right)
{
  return (Column){QuadAdd(left.low, right.low), QuadAdd(left.high, right.high)};
}

SPECIALISED Column ColumnSubtract(Column left, Column right)
{
  return (Column){QuadSubtract(left.low, right.low), QuadSubtract(left.high, right.high)};
}

SPECIALISED Column ColumnMultiplyAdd(const double *values, double factor, Column sum, size_t height)
{
  const Column column = ColumnLoad(values, height);
  const Quad   spread = QuadOf(factor);

  return (Column){QuadMultiplyAdd(column.low, spread, sum.low),
                  height > QUAD_LANES ? QuadMultiplyAdd(column.high, spread, sum.high) : sum.high};
}

SPECIALISED Column ColumnMultiplySubtract(const double *values, double factor, Column minuend, size_t height)
{
  const Column column = ColumnLoad(values, height);
  const Quad   spread = QuadOf(factor);

  return (Column){QuadMultiplySubtract(column.low, spread, minuend.low),
                  height > QUAD_LANES ? QuadMultiplySubtract(column.high, spread, minuend.high) : minuend.high};
}

/* A square block, column by column, times x. Two sums halve the wait. A block of 2 by 2 is one Quad. */
SPECIALISED void AddBlock(Column sums[2], const double *block, const double x[], size_t height)
{
  if (height == 2) {
    const Column earlier = sums[0];

    sums[0]     = sums[1];
    sums[1].low = QuadMultiplyAdd(QuadLoad(block), QuadLoadEachTwice(x), earlier.low);
    return;
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < height; i++) sums[i % 2] = ColumnMultiplyAdd(block + i * height, x[i], sums[i % 2], height);
}

/* The lanes past the height may hold partial sums. */
SPECIALISED Column BlockTotal(const Column sums[2], size_t height)
{
  Column total = ColumnAdd(sums[0], sums[1]);

  if (height == 2) total.low = QuadAdd(total.low, QuadSwapHalves(total.low));
  return total;
}

SPECIALISED Column BlockTimes(const double *block, const double x[], size_t height)
{
  Column sums[2] = {ColumnZero(), ColumnZero()};

  if (height == 2) return ColumnMultiplyAdd(block + 2, x[1], ColumnMultiplyAdd(block, x[0], sums[0], 2), 2);
  AddBlock(sums, block, x, height);
  return BlockTotal(sums, height);
}

SPECIALISED double ColumnDot(double sum, const double *values, const double x[], size_t height)
{
#pragma GCC unroll 8
  for (size_t i = 0; i < height; i++) sum = __builtin_fma(values[i], x[i], sum);
  return sum;
}
