/* The values of a product. The inner functions are compiled for each number of lanes and each depth. */
#include "sparse/product/product.h"

#define SPECIALISED static inline __attribute__((always_inline))

/* The dense rows of a group, with the lanes of a column side by side. All zero between groups. */
typedef struct {
  PetscScalar *sums;
  PetscInt    *seen, *columns; /* only where the columns must be found, as in symbolic.c */
  PetscInt     count, stamp;
  PetscInt64   multiplications;
} Accumulator;

typedef struct {
  const SparseProduct *product;
  const Rows          *blocks;
  const PetscInt      *ghost_numbers;
  Accumulator          between, result;
  PetscInt            *room;
  PetscScalar         *multipliers; /* for each term, those of all lanes */
} Work;

/* Adds `depth` rows from this one on, which have the same columns. */
SPECIALISED void AddRows(const int lanes, const int depth, const bool lists, const CsrMatrix *block, PetscInt row,
                         PetscInt offset, const PetscScalar multipliers[], Accumulator *to)
{
  const PetscInt start = block->row_starts[row], end = block->row_starts[row + 1], length = end - start;
  PetscScalar    held[MAX_DEPTH * MAX_LANES];

#pragma GCC unroll 18
  for (int i = 0; i < depth * lanes; i++) held[i] = multipliers[i];
  for (PetscInt entry = start; entry < end; entry++) {
    const PetscInt column = block->columns[entry] + offset;
    PetscScalar   *sums   = to->sums + (size_t)column * (size_t)lanes, values[MAX_DEPTH];

#pragma GCC unroll 3
    for (int i = 0; i < depth; i++) values[i] = block->values[entry + i * length];
#pragma GCC unroll 6
    for (int lane = 0; lane < lanes; lane++) {
      PetscScalar sum = sums[lane];

#pragma GCC unroll 3
      for (int i = 0; i < depth; i++) sum += held[i * lanes + lane] * values[i];
      sums[lane] = sum;
    }
    if (!lists) continue;
    to->columns[to->count] = column;
    to->count += to->seen[column] != to->stamp;
    to->seen[column] = to->stamp;
  }
  to->multiplications += (PetscInt64)length * depth * lanes;
}

SPECIALISED void AddBothParts(const int lanes, const int depth, const bool lists, const RightFactor *factor,
                              PetscInt row, const PetscScalar multipliers[], Accumulator *to)
{
  if (row < factor->own.row_count) AddRows(lanes, depth, lists, &factor->own, row, 0, multipliers, to);
  if (CsrRowLength(&factor->border, row))
    AddRows(lanes, depth, lists, &factor->border, row, factor->border_offset, multipliers, to);
}

SPECIALISED void Combine(const int lanes, const bool lists, const RightFactor *given, Terms terms,
                         const PetscScalar multipliers[], Accumulator *result)
{
  /* Copies, which the compiler knows that no store changes. */
  const RightFactor factor = *given;
  Accumulator       to     = *result;

  for (PetscInt term = 0; term < terms.count;) {
    const int          depth = factor.depths ? RightFactorDepth(&factor, terms, term) : 1;
    const PetscScalar *own   = multipliers + (size_t)term * (size_t)lanes;

    if (depth == 1) AddBothParts(lanes, 1, lists, &factor, terms.columns[term], own, &to);
    else if (depth == 2) AddBothParts(lanes, 2, lists, &factor, terms.columns[term], own, &to);
    else AddBothParts(lanes, 3, lists, &factor, terms.columns[term], own, &to);
    term += depth;
  }
  *result = to;
}

SPECIALISED const PetscScalar *LoadMultipliers(const int lanes, const LeftFactor *left, PetscInt group, PetscInt row,
                                               PetscScalar room[])
{
  const CsrMatrix *blocks = left->rows.blocks;
  PetscScalar     *next   = room;

  if (left->starts) {
    for (PetscInt entry = left->starts[group]; entry < left->starts[group + 1]; entry++)
      for (int lane = 0; lane < lanes; lane++) *next++ = blocks[OWNED].values[left->places[entry] + lane];
    return room;
  }
  if (lanes == 1 && !CsrRowLength(&blocks[GHOST], row)) return blocks[OWNED].values + blocks[OWNED].row_starts[row];
  for (const CsrMatrix *block = blocks; block < blocks + 2; block++) {
    const PetscInt length = CsrRowLength(block, row);

    for (PetscInt i = 0; i < length; i++)
      for (int lane = 0; lane < lanes; lane++) *next++ = block->values[block->row_starts[row] + lane * length + i];
  }
  return room;
}

/* Leaves the sums as the next multipliers. */
SPECIALISED Terms Drain(const int lanes, const Accumulator *from, PetscScalar multipliers[])
{
  for (PetscInt term = 0; term < from->count; term++) {
    PetscScalar *sums = from->sums + (size_t)from->columns[term] * (size_t)lanes;

    for (int lane = 0; lane < lanes; lane++) *multipliers++ = sums[lane];
    for (int lane = 0; lane < lanes; lane++) sums[lane] = 0;
  }
  return (Terms){from->count, from->columns};
}

/* `sums` begins at the row's lane. */
SPECIALISED void StoreRow(const size_t lanes, const Work *work, PetscInt row, PetscScalar sums[])
{
  const Addend *addend = work->product->addend;

  for (PetscInt other = addend && addend->first ? addend->first[row] : -1; other >= 0; other = addend->next[other])
    for (PetscInt entry = addend->rows.starts[other]; entry < addend->rows.starts[other + 1]; entry++)
      sums[(size_t)addend->rows.columns[entry] * lanes] += addend->rows.values[entry];
#pragma GCC unroll 2
  for (int side = 0; side < 2; side++) {
    const Rows block = work->blocks[side];

    if (!block.starts) break;
    for (PetscInt entry = block.starts[row]; entry < block.starts[row + 1]; entry++) {
      PetscScalar *sum = &sums[(size_t)(side ? work->ghost_numbers[block.columns[entry]] : block.columns[entry]) * lanes];

      block.values[entry] = *sum;
      *sum                = 0;
    }
  }
}

SPECIALISED void MultiplyGroup(const int lanes, Work *work, PetscInt group, PetscInt row)
{
  const SparseProduct *product     = work->product;
  Terms                terms       = LeftFactorTerms(product->left, group, row, work->room);
  const PetscScalar   *multipliers = LoadMultipliers(lanes, product->left, group, row, work->multipliers);

  if (product->middle) {
    work->between.count = 0;
    work->between.stamp = group + 1;
    Combine(lanes, true, product->middle, terms, multipliers, &work->between);
    terms       = Drain(lanes, &work->between, work->multipliers);
    multipliers = work->multipliers;
  }
  Combine(lanes, false, product->right, terms, multipliers, &work->result);
  for (int lane = 0; lane < lanes; lane++) StoreRow((size_t)lanes, work, row + lane, work->result.sums + lane);
}

#define MULTIPLY_GROUP_OF(lanes) \
  static void MultiplyGroupOf##lanes(Work *work, PetscInt group, PetscInt row) \
  { \
    MultiplyGroup(lanes, work, group, row); \
  }
MULTIPLY_GROUP_OF(1)
MULTIPLY_GROUP_OF(2)
MULTIPLY_GROUP_OF(3)
MULTIPLY_GROUP_OF(4)
MULTIPLY_GROUP_OF(5)
MULTIPLY_GROUP_OF(6)

static void (*const multiply_group[MAX_LANES])(Work *, PetscInt, PetscInt) = {
    MultiplyGroupOf1, MultiplyGroupOf2, MultiplyGroupOf3, MultiplyGroupOf4, MultiplyGroupOf5, MultiplyGroupOf6};

PetscErrorCode ProductNumeric(const SparseProduct *product, const Rows blocks[2], const PetscInt ghost_numbers[])
{
  const LeftFactor *left          = product->left;
  const size_t      between_width = product->middle ? (size_t)product->middle->width : 0;
  const size_t      most_terms    = PetscMax((size_t)ProductMostTerms(product), between_width);
  Work              work          = {.product = product, .blocks = blocks, .ghost_numbers = ghost_numbers};
  size_t            lanes         = 1;

  PetscFunctionBegin;
  if (!left->group_count) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt group = 0; group < left->group_count; group++) lanes = PetscMax(lanes, left->lanes[group]);
  PetscCall(PetscMalloc3(most_terms * lanes, &work.multipliers, most_terms, &work.room, between_width + 1,
                         &work.between.columns));
  PetscCall(PetscCalloc3(between_width * lanes, &work.between.sums, (size_t)product->right->width * lanes + MAX_LANES,
                         &work.result.sums, between_width, &work.between.seen));
  for (PetscInt group = 0, row = 0; group < left->group_count; row += left->lanes[group++])
    multiply_group[left->lanes[group] - 1](&work, group, row);
  PetscCall(PetscFree3(work.between.sums, work.result.sums, work.between.seen));
  PetscCall(PetscFree3(work.multipliers, work.room, work.between.columns));
  PetscCall(PetscLogFlops(2.0 * (double)(work.between.multiplications + work.result.multiplications)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
