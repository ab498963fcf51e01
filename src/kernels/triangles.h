/* The layouts that substitutions read, and those of square blocks. */
#pragma once

#include <string.h>

#include "kernels/formats.h"

/* Its main diagonal is stored in every row or in none. */
typedef struct {
  bool           is_upper, has_main_diagonal;
  KernelIndex    row_count;
  DiagonalSlices slices; /* with lines */
  CsrMatrix      rest;   /* the rows that are in no slice, in their order */
} Triangle;

enum {
  GROUP_LANES = 4, /* with more, a level has too few rows of similar length */
  /* Rows are reordered within so many: enough to find independent ones, and few enough that x stays in L2 cache. */
  GROUP_WINDOW   = 4096,
  MAX_BLOCK_SIZE = 7
};

/*
  A node is `height` consecutive rows with the same columns. Its indices are its first row, and then the columns. It has
  `height` values for each column, and a square block of pivots, column by column.

  With a height of 0 the group is GROUP_LANES rows that do not depend on each other. Its indices are the rows, and then
  a column of each for each step. Each index has a value, or for a row a pivot. Padding is a zero in a column that is
  known already. A spare lane is all padding, and names the first lane's row.
*/
typedef struct {
  KernelIndex base; /* indices count from here */
  uint16_t    length;
  uint8_t     height;
  bool        wide; /* an index takes two places */
} RowGroup;

/* The groups stand in the order in which they are solved. */
typedef struct {
  bool                is_upper;
  size_t              group_count, index_count, value_count;
  const RowGroup     *groups;
  const uint16_t     *indices;
  const KernelScalar *values, *pivots;
} GroupedTriangle;

static inline size_t GroupIndex(const uint16_t indices[], size_t place, bool wide)
{
  uint32_t index;

  if (!wide) return indices[place];
  memcpy(&index, indices + 2 * place, sizeof(index));
  return index;
}

/* Rows of square blocks, each stored column by column. Counts and indices are in blocks. */
typedef struct {
  KernelIndex         count;
  int                 size; /* up to MAX_BLOCK_SIZE */
  const KernelIndex  *begins, *ends, *columns;
  const KernelScalar *values;
} BlockRows;

typedef enum {
  BLOCKS_UNIT,      /* x = b - T x */
  BLOCKS_NEGATED,   /* x = b + T x */
  BLOCKS_PIVOT_ALL, /* x = P (b - T x) */
  BLOCKS_PIVOT_SUM  /* x = b - P T x */
} BlockForm;

typedef struct {
  BlockRows           rows; /* of the strict triangle T */
  bool                is_upper;
  BlockForm           form;
  const KernelScalar *pivots; /* a block for each row; NULL if it lies at the row's end */
} BlockTriangle;

static inline const KernelScalar *BlockPivot(const BlockTriangle *triangle, size_t row)
{
  const size_t area = (size_t)triangle->rows.size * (size_t)triangle->rows.size;

  return triangle->pivots ? triangle->pivots + row * area
                          : triangle->rows.values + (size_t)triangle->rows.ends[row] * area;
}
