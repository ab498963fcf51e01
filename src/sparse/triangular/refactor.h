/* New values for incomplete factors with no fill, in the natural order and in the layouts that PETSc gives them. */
#pragma once

#include "sparse/pair.h"

/* PETSc may shift or refuse a pivot up to `smallest`, or up to that many times the sum of its row's magnitudes. */
typedef struct {
  PetscReal smallest;
  bool      must_be_positive;
} PivotRule;

/* Whether the factors have just the matrix's pattern. Their rows are L's for LU, which has `entry_count` in all. */
bool LUHasPatternOf(const CsrMatrix *matrix, const CsrMatrix *factors, PetscInt entry_count);
bool CholeskyHasPatternOf(const CsrMatrix *matrix, const CsrMatrix *factor);

/* These stop, with *done false, at a pivot that comes near the rule. */
PetscErrorCode RefactorLU(const CsrMatrix *matrix, const CsrMatrix *factors, PivotRule rule, PetscScalar values[],
                          bool *done);
PetscErrorCode RefactorCholesky(const CsrMatrix *matrix, const CsrMatrix *factor, PivotRule rule, PetscScalar values[],
                                bool *done);
