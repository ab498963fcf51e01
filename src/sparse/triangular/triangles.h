/* A lower and an upper triangle in diagonal slices, for incomplete factors and for SOR. */
#pragma once

#include "sparse/formats/packed.h"
#include "sparse/pair.h"

typedef struct {
  Triangle     triangle;
  PackedMatrix packed;
  Rows         rest;
} PackedTriangle;

/* Starts as zero. Each row of a triangle is divided by its pivot, whose inverse then stands on the main diagonal. */
typedef struct {
  PackedTriangle lower, upper;
} Triangles;

enum {
  /* Packing takes about as long as it saves in this many solves or sweeps. */
  SWEEPS_BEFORE_PACKING = 8,
  /* With several unknowns a point the slices are padded, and gain less over PETSc's inode routines. */
  SOLVES_BEFORE_PACKING_INODES = 48
};

/* Whether a matrix lies on diagonals well enough for this executor to gain by packing its triangles. */
bool TrianglesAreWorthPacking(const CsrMatrix *matrix, const Executor *executor);

/* These leave *made false, and nothing to destroy, if memory is short, the entries are not as expected or a pivot is zero.
   The first two take PETSc's sequential factors: LU as AIJ has them, and Cholesky as SBAIJ has them. */
PetscErrorCode TrianglesFromLU(const CsrMatrix *factors, PetscInt entry_count, const Executor *executor,
                               Triangles *triangles, bool *made);
PetscErrorCode TrianglesFromCholesky(const CsrMatrix *factor, const Executor *executor, Triangles *triangles,
                                     bool *made);
/* The pivots are the matrix's diagonal over omega. */
PetscErrorCode TrianglesFromMatrix(const CsrMatrix *matrix, PetscReal omega, const Executor *executor,
                                   Triangles *triangles, bool *made);
PetscErrorCode TrianglesDestroy(Triangles *triangles);

static inline int64_t TrianglesEntryCount(const Triangles *both)
{
  return both->lower.packed.entries[SPARSE_DIAGONAL] + CsrEntryCount(&both->lower.triangle.rest) +
         both->upper.packed.entries[SPARSE_DIAGONAL] + CsrEntryCount(&both->upper.triangle.rest);
}

/* With a main diagonal, a scale of 0 takes the rows' own. */
void TriangleSolve(const PackedTriangle *triangle, Substitution task);

/* triangle_sources.c. Each gives rows that the caller destroys, or none. Columns ascend if they did before. */
/* U with its inverted pivots, from factors in which L's rows come first, then U's from the last to the first. */
PetscErrorCode UpperOfLU(const CsrMatrix *factors, PetscInt entry_count, bool divides_rows, Rows *upper);
PetscErrorCode TriangleOfCholesky(const CsrMatrix *factor, bool upper, Rows *rows);
PetscErrorCode TriangleOfMatrix(const CsrMatrix *matrix, PetscReal omega, bool upper, Rows *rows);
