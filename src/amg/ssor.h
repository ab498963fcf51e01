/*
  Symmetric Gauss-Seidel on a rank's rows, as a smoother. It holds the matrix once, in single precision, and so stands in
  for the matrix too. Vectors keep the working precision, so that a sweep stays a linear map.
*/
#pragma once

#include "kernels/executor.h"
#include "sparse/formats/array.h"
#include "sparse/triangular/halves.h"

/* Starts as zero. */
typedef struct {
  const Executor *executor; /* NULL until it is made */
  PetscInt        row_count;
  size_t          place_count;
  PetscInt       *places; /* of each row, in the order of the sweep */
  PetscReal      *scales; /* a row is multiplied by its scale, and a column by the magnitude of that */
  Array           slices, indices[2], values[2];
  PetscScalar    *work;
  size_t          tight_count; /* of the entries that tie two unknowns so closely that relaxing one at a time is slow */
} Ssor;

enum {
  SSOR_WORK_VECTORS = 4,
  SPARE_LANE        = -1
};

/* The matrix is square, real, and stores its diagonal, in whose place `diagonal` is used.
   Leaves it unmade if a scaled value is not finite in single precision. */
PetscErrorCode SsorCreate(const CsrMatrix *matrix, const PetscReal diagonal[], const Executor *executor, Ssor *ssor);
PetscErrorCode SsorDestroy(Ssor *ssor);

/* One sweep from x = 0, and the residual after it. */
PetscErrorCode SsorPresmooth(const Ssor *ssor, bool transposed, const PetscScalar b[], PetscScalar x[],
                             PetscScalar residual[]);
/* One sweep from the given x. */
PetscErrorCode SsorPostsmooth(const Ssor *ssor, bool transposed, const PetscScalar b[], PetscScalar x[]);

/* ssor_order.c. Fills in the places and the slices, and lists the first row of each lane. */
PetscErrorCode SsorFindOrder(const CsrMatrix *matrix, Ssor *ssor, Array *lanes);

/* Whether any row of a node has a value in the column of this entry of its first row. */
static inline bool NodeHasValue(const CsrMatrix *matrix, PetscInt entry, PetscInt length, int height)
{
  for (int i = 0; i < height; i++, entry += length)
    if (matrix->values[entry] != 0) return true;
  return false;
}
