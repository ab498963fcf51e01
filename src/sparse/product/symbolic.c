/* The pattern of a product. */
#include "sparse/product/product.h"
#include "sparse/sort.h"

/* The distinct columns of one row, as they are met. */
typedef struct {
  PetscInt *seen; /* the last stamp under which each was met */
  PetscInt *columns;
  PetscInt  count, stamp;
} ColumnSet;

static PetscErrorCode ColumnSetCreate(PetscInt width, ColumnSet *set)
{
  *set = (ColumnSet){0};
  PetscCall(PetscCalloc1(width, &set->seen));
  return PetscMalloc1((size_t)width + 1, &set->columns);
}

static PetscErrorCode ColumnSetDestroy(ColumnSet *set)
{
  PetscCall(PetscFree(set->seen));
  return PetscFree(set->columns);
}

/* With no branch, since whether a column is new cannot be predicted. */
static inline void AddColumns(ColumnSet *set, const PetscInt columns[], PetscInt start, PetscInt end, PetscInt offset)
{
  for (PetscInt entry = start; entry < end; entry++) {
    const PetscInt column = columns[entry] + offset;

    set->columns[set->count] = column;
    set->count += set->seen[column] != set->stamp;
    set->seen[column] = set->stamp;
  }
}

static Terms UniteRows(const RightFactor *given, Terms terms, PetscInt stamp, ColumnSet *result)
{
  const RightFactor factor = *given;
  const PetscInt   *own = factor.own.row_starts, *border = factor.border.row_starts;
  ColumnSet         set = {result->seen, result->columns, 0, stamp};

  for (PetscInt term = 0; term < terms.count; term += factor.depths ? RightFactorDepth(&factor, terms, term) : 1) {
    const PetscInt row = terms.columns[term];

    if (row < factor.own.row_count) AddColumns(&set, factor.own.columns, own[row], own[row + 1], 0);
    if (border) AddColumns(&set, factor.border.columns, border[row], border[row + 1], factor.border_offset);
  }
  *result = set;
  return (Terms){set.count, set.columns};
}

typedef struct {
  ProductPattern *pattern;
  size_t          used, capacity;
  PetscInt        owned_width;
  uint64_t       *bits;
} Output;

static PetscErrorCode StoreRow(Output *output, PetscInt row, const ColumnSet *set)
{
  ProductPattern *pattern = output->pattern;
  PetscInt        owned = 0, rest = set->count;

  if (output->used + (size_t)set->count >= output->capacity) {
    output->capacity = 2 * (output->used + (size_t)set->count) + 1;
    PetscCall(PetscRealloc(output->capacity * sizeof(PetscInt), &pattern->columns));
  }
  PetscInt *columns = pattern->columns + output->used;
  for (PetscInt i = 0; i < set->count; i++) {
    if (set->columns[i] < output->owned_width) columns[owned++] = set->columns[i];
    else columns[--rest] = set->columns[i];
  }
  pattern->places[row]         = output->used;
  pattern->lengths[OWNED][row] = owned;
  pattern->lengths[GHOST][row] = set->count - owned;
  output->used += (size_t)set->count;
  return SortColumns(owned, columns, output->bits);
}

/* The set holds the group's columns, and does so again afterwards. */
static PetscErrorCode StoreRowWithAddend(Output *output, PetscInt row, const Addend *addend, ColumnSet *set)
{
  const PetscInt shared = set->count;
  const Rows    *rows   = &addend->rows;

  for (PetscInt other = addend->first[row]; other >= 0; other = addend->next[other])
    AddColumns(set, rows->columns, rows->starts[other], rows->starts[other + 1], 0);
  PetscCall(StoreRow(output, row, set));
  while (set->count > shared) set->seen[set->columns[--set->count]] = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode StoreGroup(Output *output, PetscInt first_row, int lanes, const Addend *addend, ColumnSet *set)
{
  ProductPattern *pattern = output->pattern;
  PetscInt        stored  = -1;

  for (PetscInt row = first_row; row < first_row + lanes; row++) {
    if (addend && addend->first && addend->first[row] >= 0) PetscCall(StoreRowWithAddend(output, row, addend, set));
    else if (stored < 0) PetscCall(StoreRow(output, stored = row, set));
    else {
      pattern->places[row] = pattern->places[stored];
      for (int side = 0; side < 2; side++) pattern->lengths[side][row] = pattern->lengths[side][stored];
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode ProductSymbolic(const SparseProduct *product, PetscInt owned_width, ProductPattern *pattern)
{
  const LeftFactor *left   = product->left;
  const PetscInt    count  = left->row_count;
  Output            output = {.pattern = pattern, .owned_width = owned_width};
  ColumnSet         between, result;
  PetscInt         *room;

  PetscFunctionBegin;
  *pattern = (ProductPattern){0};
  PetscCall(PetscMalloc3(count, &pattern->places, count, &pattern->lengths[OWNED], count, &pattern->lengths[GHOST]));
  PetscCall(PetscMalloc1(ProductMostTerms(product), &room));
  PetscCall(SortBitsCreate(owned_width, &output.bits));
  PetscCall(ColumnSetCreate(product->middle ? product->middle->width : 0, &between));
  PetscCall(ColumnSetCreate(product->right->width, &result));
  for (PetscInt group = 0, row = 0; group < left->group_count; row += left->lanes[group++]) {
    Terms terms = LeftFactorTerms(left, group, row, room);

    if (product->middle) terms = UniteRows(product->middle, terms, group + 1, &between);
    (void)UniteRows(product->right, terms, group + 1, &result);
    PetscCall(StoreGroup(&output, row, left->lanes[group], product->addend, &result));
  }
  PetscCall(ColumnSetDestroy(&result));
  PetscCall(ColumnSetDestroy(&between));
  PetscCall(PetscFree(output.bits));
  PetscCall(PetscFree(room));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ProductPatternDestroy(ProductPattern *pattern)
{
  PetscCall(PetscFree3(pattern->places, pattern->lengths[OWNED], pattern->lengths[GHOST]));
  return PetscFree(pattern->columns);
}
