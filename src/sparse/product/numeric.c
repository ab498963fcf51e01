/* The values of a product. The inner functions are compiled for each number of lanes and each depth. */
#include "kernels/cpu/cpu.h"
#include "sparse/product/pattern.h"

enum {
  TERMS_AHEAD = 8 /* the rows lie scattered, and seldom in the nearest caches */
};

/* The dense rows of a group, with the lanes of a column side by side. All zero between groups. */
typedef struct {
  PetscScalar *sums;
  ColumnSet    set; /* only where the columns must be found */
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

  if (lists) ColumnSetMakeRoom(&to->set);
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
    if (lists) ColumnSetAdd(&to->set, column);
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

typedef struct {
  PetscInt    columns[QUEUE_CAPACITY];
  PetscScalar products[QUEUE_CAPACITY];
} Queue;

/* Queues the rows from *next_term on, until the queue is full or a row is not short. Returns the number of entries. */
static __attribute__((noinline)) size_t FillQueue(const RightFactor *factor, Terms terms,
                                                  const PetscScalar multipliers[], PetscInt *next_term,
                                                  Queue *restrict queue)
{
  const PetscInt    *starts = factor->own.row_starts, *columns = factor->own.columns;
  const PetscScalar *values  = factor->own.values;
  const uint8_t     *lengths = factor->short_lengths;
  size_t             count = 0, term = (size_t)*next_term;

  for (; term < (size_t)terms.count && count < QUEUE_LENGTH; term++) {
    const size_t      length     = lengths[terms.columns[term]];
    const PetscScalar multiplier = multipliers[term];

    if (length == NOT_SHORT) break;
    if (term + 2 * (size_t)TERMS_AHEAD < (size_t)terms.count) {
      const size_t ahead = (size_t)starts[terms.columns[term + TERMS_AHEAD]];

      __builtin_prefetch(starts + terms.columns[term + 2 * (size_t)TERMS_AHEAD]);
      __builtin_prefetch(columns + ahead);
      __builtin_prefetch(values + ahead);
    }
    const size_t start = (size_t)starts[terms.columns[term]];
    size_t       done  = 0;
    do {
      PetscScalar chunk[CHUNK];

      memcpy(queue->columns + count + done, columns + start + done, CHUNK * sizeof(PetscInt));
#pragma GCC unroll 8
      for (size_t i = 0; i < CHUNK; i++) chunk[i] = multiplier * values[start + done + i];
#pragma GCC unroll 8
      for (size_t i = 0; i < CHUNK; i++) queue->products[count + done + i] = chunk[i];
    } while (PetscUnlikely((done += CHUNK) < length));
    count += length;
  }
  *next_term = (PetscInt)term;
  return count;
}

/* For one lane. */
SPECIALISED void CombineShortRows(const bool lists, const RightFactor *factor, Terms terms,
                                  const PetscScalar multipliers[], Accumulator *to)
{
  Queue queue;

  for (PetscInt term = 0; term < terms.count;) {
    const size_t count = FillQueue(factor, terms, multipliers, &term, &queue);

    if (lists) ColumnSetMakeRoom(&to->set);
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
      const PetscInt column = queue.columns[i];

      to->sums[column] += queue.products[i];
      if (lists) ColumnSetAdd(&to->set, column);
    }
    to->multiplications += (PetscInt64)count;
    for (; term < terms.count && factor->short_lengths[terms.columns[term]] == NOT_SHORT; term++)
      AddBothParts(1, 1, lists, factor, terms.columns[term], &multipliers[term], to);
  }
}

SPECIALISED void Combine(const int lanes, const bool lists, const RightFactor *given, Terms terms,
                         const PetscScalar multipliers[], Accumulator *result)
{
  /* Copies, which the compiler knows that no store changes. */
  const RightFactor factor = *given;
  Accumulator       to     = *result;

  if (lanes == 1 && factor.short_lengths) {
    CombineShortRows(lists, given, terms, multipliers, &to);
    terms.count = 0;
  }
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

/* Each lane adds its own row, from this one on. */
SPECIALISED void AddInterlacedRows(const int lanes, const CsrMatrix *block, PetscInt row, PetscInt offset,
                                   const PetscScalar multipliers[], Accumulator *to)
{
  const PetscInt length = CsrRowLength(block, row);

  ColumnSetMakeRoom(&to->set);
  for (PetscInt i = 0; i < length; i++) {
    const PetscInt entry = block->row_starts[row] + i, column = block->columns[entry] + offset;

#pragma GCC unroll 6
    for (int lane = 0; lane < lanes; lane++)
      to->sums[(size_t)column * (size_t)lanes + (size_t)lane] +=
          multipliers[lane] * block->values[entry + lane * length];
    ColumnSetAdd(&to->set, column);
  }
  to->multiplications += (PetscInt64)length * lanes;
}

SPECIALISED void CombineInterlaced(const int lanes, const RightFactor *given, Terms terms,
                                   const PetscScalar multipliers[], Accumulator *result)
{
  const RightFactor factor = *given;
  Accumulator       to     = *result;

  for (PetscInt term = 0; term < terms.count; term++, multipliers += lanes) {
    AddInterlacedRows(lanes, &factor.own, terms.columns[term], 0, multipliers, &to);
    AddInterlacedRows(lanes, &factor.border, terms.columns[term], factor.border_offset, multipliers, &to);
  }
  *result = to;
}

SPECIALISED const PetscScalar *LoadMultipliers(const int lanes, const LeftFactor *left, PetscInt group, PetscInt row,
                                               PetscScalar room[])
{
  const CsrMatrix *blocks = left->rows.blocks;
  PetscScalar     *next   = room;

  if (left->starts) {
    for (PetscInt entry = left->starts[group]; entry < left->starts[group + 1]; entry++) {
      const PetscInt stride = lanes > 1 && left->is_interlaced ? CsrRowLength(&blocks[OWNED], left->columns[entry]) : 1;

      for (int lane = 0; lane < lanes; lane++) *next++ = blocks[OWNED].values[left->places[entry] + lane * stride];
    }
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

SPECIALISED const PetscScalar *ScaleAndAddIdentity(const int lanes, const PetscScalar scales[], PetscInt row,
                                                   Terms terms, const PetscScalar multipliers[], PetscScalar room[])
{
  for (PetscInt term = 0; term < terms.count; term++)
    for (int lane = 0; lane < lanes; lane++)
      room[term * lanes + lane] =
          scales[row + lane] * multipliers[term * lanes + lane] + (terms.columns[term] == row + lane);
  return room;
}

/* Leaves the sums as the next multipliers. */
SPECIALISED Terms Drain(const int lanes, Accumulator *from, PetscScalar multipliers[])
{
  const Terms terms = ColumnSetClose(&from->set);

  for (PetscInt term = 0; term < terms.count; term++) {
    PetscScalar *sums = from->sums + (size_t)terms.columns[term] * (size_t)lanes;

    for (int lane = 0; lane < lanes; lane++) *multipliers++ = sums[lane];
    for (int lane = 0; lane < lanes; lane++) sums[lane] = 0;
  }
  return terms;
}

/* `sums` begins at the row's lane. */
SPECIALISED void StoreRow(const size_t lanes, const Work *work, PetscInt row, PetscScalar sums[])
{
  const Addend *addend = work->product->addend;

  for (PetscInt other = AddendFirstRow(addend, row); other >= 0; other = addend->next[other])
    for (PetscInt entry = addend->rows.starts[other]; entry < addend->rows.starts[other + 1]; entry++)
      sums[(size_t)addend->rows.columns[entry] * lanes] += addend->rows.values[entry];
#pragma GCC unroll 2
  for (int side = 0; side < 2; side++) {
    const Rows block = work->blocks[side];

    if (!block.starts) break;
    for (PetscInt entry = block.starts[row]; entry < block.starts[row + 1]; entry++) {
      PetscScalar *sum =
          &sums[(size_t)(side ? work->ghost_numbers[block.columns[entry]] : block.columns[entry]) * lanes];

      block.values[entry] = *sum;
      *sum                = 0;
    }
  }
}

/* Leaves the group's rows in the result's accumulator. */
SPECIALISED void Accumulate(const int lanes, const bool lists, Work *work, PetscInt group, PetscInt row)
{
  const SparseProduct *product     = work->product;
  Terms                terms       = LeftFactorTerms(product->left, group, row, work->room);
  const PetscScalar   *multipliers = LoadMultipliers(lanes, product->left, group, row, work->multipliers);

  if (product->left->scales)
    multipliers = ScaleAndAddIdentity(lanes, product->left->scales, row, terms, multipliers, work->multipliers);
  if (product->middle) {
    ColumnSetClear(&work->between.set);
    if (lanes > 1 && product->left->is_interlaced)
      CombineInterlaced(lanes, product->middle, terms, multipliers, &work->between);
    else Combine(lanes, true, product->middle, terms, multipliers, &work->between);
    terms       = Drain(lanes, &work->between, work->multipliers);
    multipliers = work->multipliers;
  }
  Combine(lanes, lists, product->right, terms, multipliers, &work->result);
}

SPECIALISED void MultiplyGroup(const int lanes, Work *work, PetscInt group, PetscInt row)
{
  Accumulate(lanes, false, work, group, row);
  for (int lane = 0; lane < lanes; lane++) StoreRow((size_t)lanes, work, row + lane, work->result.sums + lane);
}

#define MULTIPLY_GROUP_OF(lanes)                                                                                       \
  static void MultiplyGroupOf##lanes(Work *work, PetscInt group, PetscInt row)                                         \
  {                                                                                                                    \
    MultiplyGroup(lanes, work, group, row);                                                                            \
  }
MULTIPLY_GROUP_OF(1)
MULTIPLY_GROUP_OF(2)
MULTIPLY_GROUP_OF(3)
MULTIPLY_GROUP_OF(4)
MULTIPLY_GROUP_OF(5)
MULTIPLY_GROUP_OF(6)

static void (*const multiply_group[MAX_LANES])(Work *, PetscInt, PetscInt) = {
    MultiplyGroupOf1, MultiplyGroupOf2, MultiplyGroupOf3, MultiplyGroupOf4, MultiplyGroupOf5, MultiplyGroupOf6};

static PetscErrorCode WorkCreate(const SparseProduct *product, Work *work)
{
  const size_t between_width = product->middle ? (size_t)product->middle->width : 0;
  const size_t most_terms    = PetscMax((size_t)ProductMostTerms(product), between_width);
  size_t       lanes         = 1;

  PetscFunctionBegin;
  *work = (Work){.product = product};
  for (PetscInt group = 0; group < product->left->group_count; group++)
    lanes = PetscMax(lanes, product->left->lanes[group]);
  PetscCall(PetscMalloc2(most_terms * lanes, &work->multipliers, most_terms, &work->room));
  PetscCall(PetscCalloc2(between_width * lanes, &work->between.sums, (size_t)product->right->width * lanes + MAX_LANES,
                         &work->result.sums));
  PetscCall(ColumnSetCreate((PetscInt)between_width, &work->between.set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WorkDestroy(Work *work)
{
  PetscCall(ColumnSetDestroy(&work->result.set));
  PetscCall(ColumnSetDestroy(&work->between.set));
  PetscCall(PetscFree2(work->between.sums, work->result.sums));
  PetscCall(PetscFree2(work->multipliers, work->room));
  return PetscLogFlops(2.0 * (double)(work->between.multiplications + work->result.multiplications));
}

PetscErrorCode ProductNumeric(const SparseProduct *product, const Rows blocks[2], const PetscInt ghost_numbers[])
{
  const LeftFactor *left = product->left;
  Work              work;

  PetscFunctionBegin;
  if (!left->group_count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(WorkCreate(product, &work));
  work.blocks        = blocks;
  work.ghost_numbers = ghost_numbers;
  for (PetscInt group = 0, row = 0; group < left->group_count; row += left->lanes[group++])
    multiply_group[left->lanes[group] - 1](&work, group, row);
  PetscCall(WorkDestroy(&work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ProductInOnePass(const SparseProduct *product, PetscInt owned_width, ProductPattern *pattern)
{
  const Addend     *addend = product->addend;
  const CsrMatrix   added  = addend ? RowsAsCsr(&addend->rows, product->right->width) : (CsrMatrix){0};
  const PetscScalar one    = 1;
  Work              work;
  PatternBuilder    builder;

  PetscFunctionBegin;
  PetscCall(WorkCreate(product, &work));
  PetscCall(ColumnSetCreate(product->right->width, &work.result.set));
  PetscCall(PatternBuilderCreate(product->left->row_count, owned_width, pattern, &builder));
  builder.sums = work.result.sums;
  for (PetscInt row = 0; row < product->left->row_count; row++) {
    ColumnSetClear(&work.result.set);
    Accumulate(1, true, &work, row, row);
    for (PetscInt other = AddendFirstRow(addend, row); other >= 0; other = addend->next[other])
      AddRows(1, 1, true, &added, other, 0, &one, &work.result);
    (void)ColumnSetClose(&work.result.set);
    PetscCall(PatternBuilderStore(&builder, row, &work.result.set));
  }
  PetscCall(PatternBuilderDestroy(&builder));
  PetscCall(WorkDestroy(&work));
  PetscFunctionReturn(PETSC_SUCCESS);
}
