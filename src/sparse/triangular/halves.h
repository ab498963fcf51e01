/* Where the two strict triangles lie in PETSc's arrays, which may hold numbers or blocks. */
#pragma once

#include "sparse/pair.h"

enum {
  LOWER,
  UPPER
};

typedef enum {
  HELD_AS_LU,        /* L's rows, then U's from the last to the first; each of those ends in the inverse of its pivot */
  HELD_AS_CHOLESKY,  /* U's rows, divided by their pivots and negated; each ends in the inverse of its pivot */
  HELD_AS_MATRIX,    /* whole rows */
  HELD_AS_SYMMETRIC, /* rows from the diagonal on */
} Holding;

/* The lower rows begin where the rows do. */
typedef struct {
  PetscInt *lower_ends, *upper_begins, *upper_ends;
} Halves;

/* Leaves them NULL if a pivot is not where it should be. LU's entry count includes U. */
PetscErrorCode HalvesFind(const CsrMatrix *csr, Holding holding, PetscInt entry_count, Halves *halves);
PetscErrorCode HalvesDestroy(Halves *halves);

/* One strict triangle, on borrowed arrays. */
typedef struct {
  PetscInt           count;
  bool               is_upper;
  Holding            holding;
  PetscReal          omega; /* a matrix's pivots are its diagonal over this */
  const PetscInt    *begins, *ends, *columns;
  const PetscScalar *values;
  const uint8_t *inodes; /* or NULL; a matrix's pivots are these blocks, with the height at their first and last rows */
} TriangleRows;

static inline TriangleRows HalfOf(const CsrMatrix *csr, Holding holding, const Halves *halves, bool upper)
{
  return (TriangleRows){.count    = csr->row_count,
                        .is_upper = upper,
                        .holding  = holding,
                        .omega    = 1,
                        .begins   = upper ? halves->upper_begins : csr->row_starts,
                        .ends     = upper ? halves->upper_ends : halves->lower_ends,
                        .columns  = csr->columns,
                        .values   = csr->values};
}

/* Then the lower triangle is the transpose of the upper one. */
static inline bool HoldsOneHalf(Holding holding)
{
  return holding == HELD_AS_CHOLESKY || holding == HELD_AS_SYMMETRIC;
}

static inline bool HasUnitPivots(const TriangleRows *rows)
{
  return !rows->is_upper && (rows->holding == HELD_AS_LU || HoldsOneHalf(rows->holding));
}

static inline PetscInt TriangleRowLength(const TriangleRows *rows, PetscInt row)
{
  return rows->ends[row] - rows->begins[row];
}

/* Of a matrix's row. */
static inline PetscInt DiagonalPlace(const TriangleRows *rows, PetscInt row)
{
  return rows->is_upper ? rows->begins[row] - 1 : rows->ends[row];
}

/* A row is solved as x = pivot b - the sum of its entries, each times the factor and its x. */
typedef struct {
  PetscScalar pivot, factor;
} RowScale;

/* A symmetric matrix's pivots serve both sweeps of SSOR at once. */
static inline RowScale ScaleOfRow(const TriangleRows *rows, PetscInt row)
{
  if (HasUnitPivots(rows)) return (RowScale){1, 1};
  if (rows->holding == HELD_AS_CHOLESKY) return (RowScale){rows->values[rows->ends[row]], -1};
  if (rows->holding == HELD_AS_LU) return (RowScale){rows->values[rows->ends[row]], rows->values[rows->ends[row]]};
  const PetscScalar inverse = rows->omega / rows->values[DiagonalPlace(rows, row)];
  return (RowScale){rows->holding == HELD_AS_SYMMETRIC ? (2 - rows->omega) * inverse : inverse, inverse};
}
