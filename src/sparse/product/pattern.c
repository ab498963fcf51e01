#include "sparse/product/pattern.h"

#include "sparse/sort.h"

PetscErrorCode PatternBuilderCreate(PetscInt row_count, PetscInt owned_width, ProductPattern *pattern,
                                    PatternBuilder *builder)
{
  *pattern = (ProductPattern){0};
  *builder = (PatternBuilder){.pattern = pattern, .owned_width = owned_width};
  for (ScratchKind kind = 0; kind < SCRATCH_KINDS; kind++) pattern->scratch[kind] = ScratchTake(kind);
  PetscCall(ScratchReserve(&pattern->scratch[SCRATCH_ROWS],
                           ((size_t)row_count + 1) * (sizeof(size_t) + 2 * sizeof(PetscInt))));
  pattern->places         = pattern->scratch[SCRATCH_ROWS].memory;
  pattern->lengths[OWNED] = (PetscInt *)(pattern->places + row_count);
  pattern->lengths[GHOST] = pattern->lengths[OWNED] + row_count;
  return SortBitsCreate(owned_width, &builder->bits);
}

static PetscErrorCode Grow(PatternBuilder *builder, size_t capacity)
{
  ProductPattern *pattern = builder->pattern;

  builder->capacity = capacity;
  PetscCall(ScratchReserve(&pattern->scratch[SCRATCH_COLUMNS], capacity * sizeof(PetscInt)));
  if (builder->sums) PetscCall(ScratchReserve(&pattern->scratch[SCRATCH_VALUES], capacity * sizeof(PetscScalar)));
  pattern->columns = pattern->scratch[SCRATCH_COLUMNS].memory;
  pattern->values  = builder->sums ? pattern->scratch[SCRATCH_VALUES].memory : NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode PatternBuilderStore(PatternBuilder *builder, PetscInt row, const ColumnSet *set)
{
  ProductPattern *pattern = builder->pattern;
  const PetscInt  count   = (PetscInt)set->count;
  PetscInt        owned = 0, rest = count;

  if (builder->used + set->count >= builder->capacity) PetscCall(Grow(builder, 2 * (builder->used + set->count) + 1));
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
  for (ScratchKind kind = 0; kind < SCRATCH_KINDS; kind++) PetscCall(ScratchGiveBack(kind, &pattern->scratch[kind]));
  return PETSC_SUCCESS;
}
