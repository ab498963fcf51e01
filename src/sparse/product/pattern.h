/* Collects the rows of a product as their columns are found. */
#pragma once

#include "sparse/product/column_set.h"

typedef struct {
  ProductPattern *pattern;
  size_t          used, capacity;
  PetscInt        owned_width;
  uint64_t       *bits;
  PetscScalar    *sums; /* if not NULL, each row takes its values from here, and leaves zeros */
} PatternBuilder;

PetscErrorCode PatternBuilderCreate(PetscInt row_count, PetscInt owned_width, ProductPattern *pattern,
                                    PatternBuilder *builder);
/* The set is closed. */
PetscErrorCode PatternBuilderStore(PatternBuilder *builder, PetscInt row, const ColumnSet *set);
PetscErrorCode PatternBuilderDestroy(PatternBuilder *builder);
