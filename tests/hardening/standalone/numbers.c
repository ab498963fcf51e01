/* The products with slices give the reference's bits, in whichever numbers this is compiled for. It needs no PETSc. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels/executor.h"

enum {
  ROUNDS = 300,
  SLICES = 7,
  STEPS  = 5,
  REACH  = 20,
  ROWS   = SLICES * SLICE_LANES * MAX_HEIGHT,
  LINES  = SLICES * STEPS * MAX_HEIGHT
};

static uint64_t     state = 1;
static KernelScalar inputs[4][ROWS + 2 * REACH], outputs[2][ROWS];
static _Alignas(64) ValueLine lines[LINES];

static uint32_t Below(uint32_t limit)
{
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 33) % limit;
}

static void Fill(void *array, size_t bytes)
{
  for (size_t i = 0; i < bytes / sizeof(KERNEL_REAL); i++)
    ((KERNEL_REAL *)array)[i] = (KERNEL_REAL)(1 + Below(1000)) / 777;
}

static void MultiplyDiagonals(const Executor *executor, bool from_bands, Product product)
{
  const bool        has_gaps = Below(2);
  const DiagonalRun run      = {
           .slice_count = SLICES, .diagonal_count = STEPS, .has_gaps = has_gaps, .is_uniform = Below(2)};
  uint32_t  first_lines[SLICES] = {0};
  Diagonal  diagonals[STEPS];
  ptrdiff_t places[STEPS];

  for (int step = 0; step < STEPS; step++) {
    diagonals[step] = (Diagonal){(int32_t)Below(2 * REACH) - REACH, has_gaps ? Below(ALL_LANES + 1) : ALL_LANES};
    places[step]    = Below(REACH);
  }
  for (uint32_t slice = 0; !run.is_uniform && slice < SLICES; slice++) first_lines[slice] = slice * STEPS;
  executor->multiply_diagonal(
      &(DiagonalSlices){1, &run, diagonals, first_lines, lines, from_bands ? lines->lane : NULL, places, false},
      product);
}

static void MultiplySorted(const Executor *executor, Product product)
{
  SortedSlice slice = {.height = (uint8_t)(1 + Below(MAX_HEIGHT)), .wide = Below(2)};
  uint16_t    indices[2 * STEPS * SLICE_LANES] __attribute__((aligned(4)));

  for (int lane = 0; lane < SLICE_LANES; lane++) {
    slice.rows[lane]    = (uint16_t)(lane * 3 % SLICE_LANES * MAX_HEIGHT);
    slice.lengths[lane] = (uint16_t)(lane ? slice.lengths[lane - 1] - (slice.lengths[lane - 1] && !Below(3)) : STEPS);
  }
  for (size_t i = 0; i < sizeof(indices) / sizeof(*indices); i++)
    indices[i] = (uint16_t)(slice.wide && i % 2 ? 0 : Below(ROWS));
  executor->multiply_sorted(&(SortedSlices){1, &slice, indices, &(uint32_t){0}, lines, NULL}, product);
}

int main(void)
{
  const Executor  *executors[] = {ExecutorReference(), ExecutorCpu(INSTRUCTIONS_AVX2)};
  const JacobiStep step        = {inputs[0] + REACH, inputs[2], inputs[3], 0.75F, 0.25F, 1.3F};

  for (int round = 0; round < ROUNDS; round++) {
    Fill(inputs, sizeof(inputs));
    Fill(lines, sizeof(lines));
    const uint64_t shared = state;
    for (int i = 0; i < 2; i++) {
      const int     form    = round % 4;
      const Product product = {inputs[0] + REACH, form ? inputs[1] : NULL, outputs[i], form > 1,
                               form > 2 ? &step : NULL};

      state = shared;
      if (round % 3) MultiplyDiagonals(executors[i], round % 3 == 2, product);
      else MultiplySorted(executors[i], product);
    }
    if (memcmp((const char *)outputs[0], (const char *)outputs[1], sizeof(outputs[0])) == 0) continue;
    printf("Round %d differs\n", round);
    return EXIT_FAILURE;
  }
  printf("%s agrees\n", executors[1]->instruction_set);
  return EXIT_SUCCESS;
}
