static const char help[] =
    "Compares the fast kernels for groups of rows and for square blocks with their reference twins.\n";

#include "kernels/executor.h"
#include "support/check.h"

enum {
  ROUNDS = 420,
  POINTS = 24,
  LENGTH = POINTS * MAX_BLOCK_SIZE,
  MOST   = 5, /* columns in a row */
  ROOM   = 2 * GROUP_LANES * LENGTH * (MOST + 1)
};

static Random          generator = {1};
static const Executor *executors[2];
static KernelScalar    input[LENGTH + 1], outputs[2][LENGTH + 1], values[ROOM], pivots[ROOM];

/* Both executors start from the same output, and what they must not write is compared too. */
static void Refill(void)
{
  for (int i = 0; i <= LENGTH; i++) {
    input[i]      = RandomSigned(&generator);
    outputs[0][i] = outputs[1][i] = RandomSigned(&generator);
  }
}

static PetscErrorCode ExpectTwins(const char kernel[], int round)
{
  for (int i = 0; i <= LENGTH; i++)
    Expect(PetscAbsScalar(outputs[0][i] - outputs[1][i]) <= LENGTH * PETSC_MACHINE_EPSILON,
           "%s differs in element %d of round %d", kernel, i, round);
  Refill();
  return PETSC_SUCCESS;
}

static void AppendIndex(uint16_t indices[], size_t *count, bool wide, KernelIndex index)
{
  memcpy(indices + *count, &(uint32_t){(uint32_t)index}, sizeof(uint32_t));
  if (!wide) indices[*count] = (uint16_t)index;
  *count += wide ? 2 : 1;
}

/* A lower triangle. An upper one differs only in its indices. */
static PetscErrorCode CheckGroups(int round)
{
  static uint16_t indices[ROOM];
  RowGroup        groups[LENGTH];
  GroupedTriangle triangle = {.groups = groups, .indices = indices, .values = values, .pivots = pivots};
  bool            is_finite[2];

  for (KernelIndex row = 0; row + MAX_BLOCK_SIZE <= LENGTH;) {
    const RowGroup group = {0, (uint16_t)(row ? RandomBelow(&generator, MOST + 1) : 0),
                            (uint8_t)RandomBelow(&generator, MAX_BLOCK_SIZE + 1), !RandomBelow(&generator, 3)};
    const int      lanes = group.height ? 1 : GROUP_LANES, rows = group.height ? group.height : GROUP_LANES;

    for (int lane = 0; lane < lanes; lane++)
      AppendIndex(indices, &triangle.index_count, group.wide, row + lanes - 1 - lane);
    for (int i = 0; i < lanes * group.length; i++)
      AppendIndex(indices, &triangle.index_count, group.wide, RandomBelow(&generator, row));
    groups[triangle.group_count++] = group;
    triangle.value_count += (size_t)rows * group.length;
    row += rows;
  }
  for (int i = 0; i < 2; i++) executors[i]->triangles->substitute_groups_transposed(&triangle, outputs[i]);
  PetscCall(ExpectTwins("substitute_groups_transposed", round));
  for (int i = 0; i < 2; i++)
    is_finite[i] = executors[i]->triangles->substitute_groups(
        &triangle, (Substitution){round & 1 ? outputs[i] : input, outputs[i], round & 2 ? 0 : 0.75});
  Expect(is_finite[0] && is_finite[1], "A finite solution is not seen to be");
  PetscCall(ExpectTwins("substitute_groups", round));
  input[RandomBelow(&generator, LENGTH - MAX_BLOCK_SIZE)] = INFINITY;
  for (int i = 0; i < 2; i++)
    Expect(!executors[i]->triangles->substitute_groups(&triangle, (Substitution){input, outputs[i], 1}),
           "An infinity is missed");
  Refill();
  return PETSC_SUCCESS;
}

/* Each row ends in room for its pivot, which an upper triangle that is symmetric has at its beginning. */
static BlockRows RandomBlockRows(int size, bool upper, bool with_diagonal)
{
  static KernelIndex begins[POINTS + 1], ends[POINTS], columns[POINTS * (MOST + 2)];
  KernelIndex        count = 0;

  for (KernelIndex row = 0; row < POINTS; row++) {
    begins[row] = count;
    if (with_diagonal && RandomBelow(&generator, 8)) columns[count++] = row;
    for (KernelIndex column = upper ? row + 1 : 0; column < (upper ? POINTS : row) && count - begins[row] < MOST;
         column++)
      if (!RandomBelow(&generator, 5)) columns[count++] = column;
    ends[row]        = count;
    columns[count++] = row;
  }
  begins[POINTS] = count;
  return (BlockRows){POINTS, size, begins, ends, columns, values};
}

static PetscErrorCode CheckProducts(int round, int size)
{
  const BlockRows rows = RandomBlockRows(size, true, true);
  const CsrMatrix csr  = {POINTS, POINTS, rows.begins, rows.columns, values};

  for (int kernel = 0; kernel < 5; kernel++) {
    for (int i = 0; i < 2; i++) {
      const BlockKernels *blocks  = executors[i]->blocks;
      const Product       product = {.x         = input,
                                     .addend    = round % 3 == 0   ? NULL
                                                  : round % 3 == 1 ? outputs[i]
                                                                   : pivots,
                                     .y         = outputs[i],
                                     .subtracts = !kernel && round % 3 && round & 1};

      if (kernel == 0) blocks->multiply(&rows, product);
      else if (kernel == 1) blocks->add_symmetric(&rows, input, outputs[i]);
      else if (kernel == 2) blocks->multiply_diagonal(&rows, input, outputs[i]);
      else (kernel == 3 ? blocks->multiply_interlaced : blocks->add_interlaced_transposed)(&csr, size, product);
    }
    PetscCall(ExpectTwins("a product with blocks", round));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckSubstitutions(int round, int size)
{
  const bool    upper    = round & 1;
  BlockTriangle triangle = {RandomBlockRows(size, upper, false), upper, (BlockForm)(round / 2 % 4),
                            round % 3 ? pivots : NULL};

  for (int i = 0; i < 2; i++) executors[i]->blocks->substitute(&triangle, round % 5 ? input : outputs[i], outputs[i]);
  PetscCall(ExpectTwins("substitute", round));
  for (int i = 0; upper && triangle.pivots && i < 2; i++)
    executors[i]->blocks->substitute_transposed(&triangle, outputs[i]);
  return ExpectTwins("substitute_transposed", round);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  executors[0] = ExecutorReference();
  executors[1] = ExecutorCpu(INSTRUCTIONS_AVX512);
  for (int i = 0; i < ROOM; i++) {
    values[i] = RandomSigned(&generator) / (MOST * MAX_BLOCK_SIZE);
    pivots[i] = RandomSigned(&generator) / 2;
  }
  Refill();
  for (int round = 0; round < ROUNDS; round++) {
    PetscCall(CheckGroups(round));
    PetscCall(CheckProducts(round, 1 + round % MAX_BLOCK_SIZE));
    PetscCall(CheckSubstitutions(round, 1 + round % MAX_BLOCK_SIZE));
  }
  return FinishChecks();
}
