static const char help[] = "Compares the fast substitution and vector kernels with their reference twins.\n";

#include "kernels/executor.h"
#include "support/check.h"

enum {
  ROUNDS = 400,
  LENGTH = 200,
  REACH  = 12 /* of a triangle's diagonals, so that some stay in a slice and some leave it */
};

/* A triangle with the arrays that it points to. */
typedef struct {
  Triangle     triangle;
  DiagonalRun  runs[LENGTH];
  Diagonal     diagonals[LENGTH * 2];
  uint32_t     first_lines[LENGTH];
  ValueLine    lines[LENGTH * 2];
  uint32_t     slice_count, diagonal_count, line_count;
  KernelIndex  starts[LENGTH + 1], columns[LENGTH * (REACH + 1)];
  KernelScalar values[LENGTH * (REACH + 1)];
} RandomTriangle;

static Random          generator = {1};
static const Executor *executors[2];
static KernelScalar    inputs[MAX_TERMS][LENGTH + 1], outputs[2][LENGTH + 1];

/* Both executors start from the same output, and what they must not write is compared too. */
static void Refill(void)
{
  for (int i = 0; i <= LENGTH; i++) {
    for (int term = 0; term < MAX_TERMS; term++) inputs[term][i] = RandomSigned(&generator);
    outputs[0][i] = outputs[1][i] = RandomSigned(&generator);
  }
}

static PetscErrorCode ExpectTwins(const char kernel[], int round)
{
  for (int i = 0; i <= LENGTH; i++)
    Expect(PetscAbsScalar(outputs[0][i] - outputs[1][i]) <= 4 * LENGTH * PETSC_MACHINE_EPSILON,
           "%s differs in element %d of round %d", kernel, i, round);
  Refill();
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckVectors(int round)
{
  const size_t count = (size_t)(round % LENGTH), shift = (size_t)RandomBelow(&generator, 2);
  const bool   nontemporal = RandomBelow(&generator, 2), in_place = RandomBelow(&generator, 2);
  LinearSum    sum = {.count = count};

  sum.constant   = (KernelScalar)RandomBelow(&generator, 2);
  sum.term_count = (int)RandomBelow(&generator, MAX_TERMS + 1);
  for (int term = 0; term < MAX_TERMS; term++) {
    sum.factors[term] = RandomSigned(&generator);
    sum.terms[term]   = inputs[term];
  }
  for (int i = 0; i < 2; i++) executors[i]->dots(count, inputs[1] + shift, sum.term_count, sum.terms, outputs[i]);
  PetscCall(ExpectTwins("dots", round));
  for (int i = 0; i < 2; i++) {
    sum.to = outputs[i] + shift;
    if (in_place) sum.terms[0] = sum.to;
    executors[i]->sum(&sum, nontemporal);
  }
  PetscCall(ExpectTwins("sum", round));
  for (int i = 0; i < 2; i++)
    executors[i]->multiply_pointwise(
        &(Pointwise){count, outputs[i] + shift, in_place ? outputs[i] + shift : inputs[0], inputs[1], false},
        nontemporal);
  return ExpectTwins("multiply_pointwise", round);
}

/* Ascending, and often only one near the main diagonal. */
static int ChooseOffsets(const Triangle *triangle, KernelIndex first_row, KernelIndex last_row, int32_t offsets[])
{
  int count = 0;

  for (int32_t offset = triangle->is_upper ? 0 : -REACH; offset <= (triangle->is_upper ? REACH : 0); offset++) {
    const bool is_stored =
        offset ? RandomBelow(&generator, 8) < (abs(offset) == 1 ? 6 : 1) : triangle->has_main_diagonal;

    if (is_stored && first_row + offset >= 0 && last_row + offset < LENGTH) offsets[count++] = offset;
  }
  return count;
}

static KernelScalar RandomEntry(int32_t offset)
{
  return RandomSigned(&generator) / (offset ? REACH : 1);
}

static void AddRow(RandomTriangle *made, KernelIndex row)
{
  int32_t     offsets[REACH + 1];
  const int   count = ChooseOffsets(&made->triangle, row, row, offsets);
  KernelIndex entry = made->starts[made->triangle.rest.row_count];

  for (int i = 0; i < count; i++, entry++) {
    made->columns[entry] = row + offsets[i];
    made->values[entry]  = RandomEntry(offsets[i]);
  }
  made->starts[++made->triangle.rest.row_count] = entry;
}

static void AddRun(RandomTriangle *made, KernelIndex row, KernelIndex slice_count)
{
  int32_t    offsets[REACH + 1];
  const int  count     = ChooseOffsets(&made->triangle, row, row + slice_count * SLICE_LANES - 1, offsets);
  const bool has_gaps  = RandomBelow(&generator, 2);
  Diagonal  *diagonals = made->diagonals + made->diagonal_count;

  made->runs[made->triangle.slices.run_count++] = (DiagonalRun){
      row, made->slice_count, (uint32_t)slice_count, made->diagonal_count, 0, (uint16_t)count, has_gaps, false};
  made->diagonal_count += (uint32_t)count;
  for (int i = 0; i < count; i++)
    diagonals[i] = (Diagonal){offsets[i], has_gaps && offsets[i] ? RandomBits(&generator) & ALL_LANES : ALL_LANES};
  for (KernelIndex slice = 0; slice < slice_count; slice++) {
    made->first_lines[made->slice_count++] = made->line_count;
    for (int i = 0; i < count; i++, made->line_count++)
      for (int lane = 0; lane < SLICE_LANES; lane++)
        made->lines[made->line_count].lane[lane] = diagonals[i].lanes >> lane & 1 ? RandomEntry(offsets[i]) : -0.0;
  }
}

/* The bits of the round choose the kind of triangle and of task. */
static PetscErrorCode CheckSubstitution(int round)
{
  static RandomTriangle made;
  const bool            has_main_diagonal = round & 2, in_place = round & 4;

  made = (RandomTriangle){
      .triangle = {
          round & 1,
          has_main_diagonal,
          LENGTH,
          {.runs = made.runs, .diagonals = made.diagonals, .first_lines = made.first_lines, .lines = made.lines},
          {0, LENGTH, made.starts, made.columns, made.values}}};
  for (KernelIndex row = 0; row < LENGTH;) {
    const KernelIndex slice_count = RandomBelow(&generator, 4) % ((LENGTH - row) / SLICE_LANES + 1);

    if (slice_count) AddRun(&made, row, slice_count);
    else AddRow(&made, row);
    row += slice_count ? slice_count * SLICE_LANES : 1;
  }
  for (int i = 0; i < 2; i++)
    executors[i]->triangles->substitute(&made.triangle, (Substitution){in_place ? outputs[i] : inputs[0], outputs[i],
                                                                       has_main_diagonal && round & 8 ? 0 : 0.75});
  return ExpectTwins("substitute", round);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  executors[0] = ExecutorReference();
  executors[1] = ExecutorCpu(INSTRUCTIONS_AVX512);
  Refill();
  for (int round = 0; round < ROUNDS; round++) {
    PetscCall(CheckVectors(round));
    PetscCall(CheckSubstitution(round));
  }
  return FinishChecks();
}
