/*
  The layouts that the kernels read. Every array lies in the memory of the processor that reads it.

  In every format a row's sum starts from its addend, or zero, and takes the entries in their CSR order.
  Padding is -0 times +0, which leaves any sum as it is. So an executor gives the same bits in all formats.
*/
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef NODEAWARE_SINGLE
  #define KERNEL_REAL float
#else
  #define KERNEL_REAL double
#endif

#if defined(NODEAWARE_COMPLEX) && defined(__cplusplus)
  #include "kernels/device_complex.h"
#elif defined(NODEAWARE_COMPLEX)
typedef KERNEL_REAL _Complex KernelScalar;
#else
typedef KERNEL_REAL KernelScalar;
#endif

#ifdef NODEAWARE_INDEX64
typedef int64_t KernelIndex;
#else
typedef int32_t KernelIndex;
#endif

enum {
  SLICE_LANES     = 8, /* a cache line of doubles, and two AVX2 vectors */
  ALL_LANES       = (1 << SLICE_LANES) - 1,
  MAX_HEIGHT      = 6,  /* two sums for each row of a lane, and two vectors of x, fill the 16 AVX2 registers */
  SLICES_IN_GROUP = 32, /* threads share out sorted slices in groups */
  LONG_ROW        = 512 /* a longer row always stays in CSR, where a kernel may split its sum */
};

typedef struct {
  KernelIndex         row_count, column_count;
  const KernelIndex  *row_starts; /* row_count + 1 */
  const KernelIndex  *columns;
  const KernelScalar *values;
} CsrMatrix;

/* A zeroed matrix, with no arrays, has none. */
static inline KernelIndex CsrEntryCount(const CsrMatrix *matrix)
{
  return matrix->row_starts ? matrix->row_starts[matrix->row_count] : 0;
}

/* Gives -1 for an entry that is not stored. */
static inline KernelIndex CsrFindEntry(const CsrMatrix *matrix, KernelIndex row, KernelIndex column)
{
  for (KernelIndex entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
    if (matrix->columns[entry] == column) return entry;
  return -1;
}

typedef struct {
  KernelIndex        count;
  const KernelIndex *rows; /* ascending; NULL for 0 to count - 1 */
} RowList;

/* The values of one step of a slice. Slices with the same values share their lines. */
typedef struct {
  KernelScalar lane[SLICE_LANES];
} ValueLine;

typedef struct {
  int32_t  offset; /* column minus row */
  uint32_t lanes;  /* a bit for each row of the slice that stores this diagonal */
} Diagonal;

/* Consecutive slices, of SLICE_LANES consecutive rows each, with the same diagonals. */
typedef struct {
  KernelIndex first_row;
  uint32_t    first_slice, slice_count;
  uint32_t    first_diagonal;
  uint32_t    lines_before; /* that the earlier runs read; it measures their work */
  uint16_t    diagonal_count;
  bool        has_gaps;   /* some diagonal lacks some lane */
  bool        is_uniform; /* all its slices have the first one's lines */
} DiagonalRun;

typedef struct {
  size_t             run_count;
  const DiagonalRun *runs;
  const Diagonal    *diagonals;
  const uint32_t    *first_lines; /* for each slice; it has one line for each diagonal */
  const ValueLine   *lines;
  /* In place of those two, symmetric values lie in bands, one for each pair of mirrored diagonals. A row finds its
     value at its own number plus the diagonal's place. A gap may hold anything. */
  const KernelScalar *bands;
  const ptrdiff_t    *places;      /* beside `diagonals` */
  bool                nontemporal; /* the result is so long that it should go round the caches */
} DiagonalSlices;

/* Each lane holds `height` consecutive rows with the same columns. Lanes are sorted, longest first. */
typedef struct {
  KernelIndex first_row, first_column; /* rows and indices count from these */
  uint32_t    first_index;             /* in `indices`, in units of SLICE_LANES */
  uint8_t     height;
  bool        wide; /* indices take 32 bits, not 16 */
  uint16_t    rows[SLICE_LANES];
  uint16_t    lengths[SLICE_LANES];
} SortedSlice;

typedef struct {
  size_t             slice_count;
  const SortedSlice *slices;
  const uint16_t    *indices;     /* one for each lane and step; 0 past a lane's length */
  const uint32_t    *first_lines; /* for each slice; it has `height` lines for each step */
  const ValueLine   *lines;
  const uint32_t    *lines_before; /* for each group of slices, how many the earlier ones read */
} SortedSlices;
