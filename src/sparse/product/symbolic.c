/* The pattern of a product. */
#include "sparse/product/pattern.h"

static inline void AddColumns(ColumnSet *set, const PetscInt columns[], PetscInt start, PetscInt end, PetscInt offset)
{
  ColumnSetMakeRoom(set);
#pragma GCC unroll 2
  for (PetscInt entry = start; entry < end; entry++) ColumnSetAdd(set, columns[entry] + offset);
}

static inline void AddBothParts(ColumnSet *set, const RightFactor *factor, PetscInt row)
{
  const PetscInt *own = factor->own.row_starts, *border = factor->border.row_starts;

  if (row < factor->own.row_count) AddColumns(set, factor->own.columns, own[row], own[row + 1], 0);
  if (CsrRowLength(&factor->border, row))
    AddColumns(set, factor->border.columns, border[row], border[row + 1], factor->border_offset);
}

static inline __attribute__((always_inline)) void UniteShortRows(const RightFactor *factor, Terms terms, ColumnSet *set)
{
  PetscInt queue[QUEUE_CAPACITY];

  for (PetscInt term = 0; term < terms.count;) {
    PetscInt count = 0;

    for (; term < terms.count && count < QUEUE_LENGTH; term++) {
      const PetscInt row = terms.columns[term], length = factor->short_lengths[row];
      PetscInt       done = 0;

      if (length == NOT_SHORT) break;
      do
        memcpy(queue + count + done, factor->own.columns + factor->own.row_starts[row] + done,
               CHUNK * sizeof(PetscInt));
      while (PetscUnlikely((done += CHUNK) < length));
      count += length;
    }
    AddColumns(set, queue, 0, count, 0);
    for (; term < terms.count && factor->short_lengths[terms.columns[term]] == NOT_SHORT; term++)
      AddBothParts(set, factor, terms.columns[term]);
  }
}

static Terms UniteRows(const RightFactor *given, Terms terms, ColumnSet *result)
{
  const RightFactor factor = *given;
  ColumnSet         set    = *result;

  ColumnSetClear(&set);
  if (factor.short_lengths) UniteShortRows(&factor, terms, &set);
  else
    for (PetscInt term = 0; term < terms.count; term += factor.depths ? RightFactorDepth(&factor, terms, term) : 1)
      AddBothParts(&set, &factor, terms.columns[term]);
  *result = set;
  return ColumnSetClose(result);
}

/* The set holds the group's columns, and does so again afterwards. */
static PetscErrorCode StoreRowWithAddend(PatternBuilder *builder, PetscInt row, const Addend *addend, ColumnSet *set)
{
  const size_t shared = set->count;
  const Rows  *rows   = &addend->rows;

  for (PetscInt other = addend->first[row]; other >= 0; other = addend->next[other])
    AddColumns(set, rows->columns, rows->starts[other], rows->starts[other + 1], 0);
  (void)ColumnSetClose(set);
  PetscCall(PatternBuilderStore(builder, row, set));
  while (set->count > shared) set->seen[set->columns[--set->count]] = 0;
  set->end = shared;
  return PETSC_SUCCESS;
}

static PetscErrorCode StoreGroup(PatternBuilder *builder, PetscInt first_row, int lanes, const Addend *addend,
                                 ColumnSet *set)
{
  ProductPattern *pattern = builder->pattern;
  PetscInt        stored  = -1;

  for (PetscInt row = first_row; row < first_row + lanes; row++) {
    if (AddendFirstRow(addend, row) >= 0) PetscCall(StoreRowWithAddend(builder, row, addend, set));
    else if (stored < 0) PetscCall(PatternBuilderStore(builder, stored = row, set));
    else {
      pattern->places[row] = pattern->places[stored];
      for (int side = 0; side < 2; side++) pattern->lengths[side][row] = pattern->lengths[side][stored];
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode ProductSymbolic(const SparseProduct *product, PetscInt owned_width, ProductPattern *pattern)
{
  const LeftFactor *left = product->left;
  PatternBuilder    builder;
  ColumnSet         between, result;
  PetscInt         *room;

  PetscFunctionBegin;
  PetscCall(PatternBuilderCreate(left->row_count, owned_width, pattern, &builder));
  PetscCall(PetscMalloc1(ProductMostTerms(product), &room));
  PetscCall(ColumnSetCreate(product->middle ? product->middle->width : 0, &between));
  PetscCall(ColumnSetCreate(product->right->width, &result));
  for (PetscInt group = 0, row = 0; group < left->group_count; row += left->lanes[group++]) {
    Terms terms = LeftFactorTerms(left, group, row, room);

    if (product->middle) terms = UniteRows(product->middle, terms, &between);
    (void)UniteRows(product->right, terms, &result);
    PetscCall(StoreGroup(&builder, row, left->lanes[group], product->addend, &result));
  }
  PetscCall(ColumnSetDestroy(&result));
  PetscCall(ColumnSetDestroy(&between));
  PetscCall(PatternBuilderDestroy(&builder));
  PetscCall(PetscFree(room));
  PetscFunctionReturn(PETSC_SUCCESS);
}
