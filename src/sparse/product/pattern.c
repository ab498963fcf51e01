#include "sparse/product/pattern.h"

#include "sparse/sort.h"

PetscErrorCode PatternBuilderCreate(PetscInt row_count, PetscInt owned_width, ProductPattern *pattern,
                                    PatternBuilder *builder)
{
  *pattern = (ProductPattern){0};
  *builder = (PatternBuilder){.pattern = pattern, .owned_width = owned_width};
  PetscCall(PetscMalloc3(row_count, &pattern->places, row_count, &pattern->lengths[OWNED], row_count,
                         &pattern->lengths[GHOST]));
  return SortBitsCreate(owned_width, &builder->bits);
}

PetscErrorCode PatternBuilderStore(PatternBuilder *builder, PetscInt row, const ColumnSet *set)
{
  ProductPattern *pattern = builder->pattern;
  const PetscInt  count   = (PetscInt)set->count;
  PetscInt        owned = 0, rest = count;

  if (builder->used + set->count >= builder->capacity) {
    builder->capacity = 2 * (builder->used + set->count) + 1;
    PetscCall(PetscRealloc(builder->capacity * sizeof(PetscInt), &pattern->columns));
    if (builder->sums) PetscCall(PetscRealloc(builder->capacity * sizeof(PetscScalar), &pattern->values));
  }
  PetscInt *columns = pattern->columns + builder->used;
  for (PetscInt i = 0; i < count; i++) {
    if (set->columns[i] < builder->owned_width) columns[owned++] = set->columns[i];
    else columns[--rest] = set->columns[i];
  }
  PetscCall(SortColumns(owned, columns, builder->bits));
  for (PetscInt i = 0; builder->sums && i < count; i++) {
    pattern->values[builder->used + (size_t)i] = builder->sums[columns[i]];
    builder->sums[columns[i]]                  = 0;
  }
  pattern->places[row]         = builder->used;
  pattern->lengths[OWNED][row] = owned;
  pattern->lengths[GHOST][row] = count - owned;
  builder->used += set->count;
  return PETSC_SUCCESS;
}

PetscErrorCode PatternBuilderDestroy(PatternBuilder *builder)
{
  return PetscFree(builder->bits);
}

PetscErrorCode ProductPatternDestroy(ProductPattern *pattern)
{
  PetscCall(PetscFree3(pattern->places, pattern->lengths[OWNED], pattern->lengths[GHOST]));
  PetscCall(PetscFree(pattern->values));
  return PetscFree(pattern->columns);
}
