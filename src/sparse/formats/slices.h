/* The kinds of slice. Each has a file of its own, and a row in the table of packed.c. */
#pragma once

#include "sparse/formats/packed.h"

typedef enum {
  ROW_PLACED,  /* in a diagonal slice */
  ROW_FREE,    /* still to be placed */
  ROW_FOLLOWER /* free, and with the same columns as the row before */
} RowState;

/* -0 times the +0 that a kernel puts in a gap changes no sum, not even the sign of a zero. */
#define PADDING ((KernelScalar)-0.0)

enum {
  SAMPLED_SLICES = 64
};

/* Steps of the golden ratio spread evenly, and fall in with no grid's lines. */
static inline size_t SamplePlace(size_t sample, size_t count)
{
  return (size_t)(((sample + 1) * 0x9e3779b97f4a7c15U >> 40) * count >> 24);
}

/* Lays out slices for the free rows that suit this kind under the format, and counts their entries and lines. */
typedef PetscErrorCode SlicesAnalyseFn(const CsrMatrix *csr, SparseFormat format, uint8_t states[],
                                       PackedMatrix *packed);
/* Appends their values to the lines. It runs again whenever the values have changed. */
typedef PetscErrorCode SlicesFillFn(const CsrMatrix *csr, Repeats *repeats, PackedMatrix *packed);
typedef void           SlicesMultiplyFn(const PackedMatrix *packed, Product product);

SlicesAnalyseFn  DiagonalSlicesAnalyse, SortedSlicesAnalyse;
SlicesFillFn     DiagonalSlicesFill, SortedSlicesFill;
SlicesMultiplyFn DiagonalSlicesMultiply, SortedSlicesMultiply;

/* For a slice whose lines have just been appended. */
static inline void DiagonalSliceKeep(DiagonalRun *run, size_t slice, Repeats *repeats, PackedMatrix *packed)
{
  uint32_t *first_lines = (uint32_t *)packed->first_lines.items + run->first_slice;

  first_lines[slice] = KeepOnce(repeats, &packed->lines, run->diagonal_count);
  run->is_uniform    = slice && (slice == 1 || run->is_uniform) && first_lines[slice] == first_lines[0];
}

static inline size_t DiagonalLineCount(const PackedMatrix *packed)
{
  const DiagonalRun *runs = packed->runs.items;
  const size_t       last = packed->runs.count - 1;

  return packed->runs.count ? runs[last].lines_before + (size_t)runs[last].slice_count * runs[last].diagonal_count : 0;
}

/* Leaves the bands empty unless the diagonal slices' values are symmetric, and take less room that way. */
PetscErrorCode BandsFill(const CsrMatrix *csr, PackedMatrix *packed);

/* The values that are not in bands are appended to the lines between these two. */
PetscErrorCode PackedBeginLines(PackedMatrix *packed, Repeats **repeats);
PetscErrorCode PackedEndLines(PackedMatrix *packed, Repeats **repeats);
