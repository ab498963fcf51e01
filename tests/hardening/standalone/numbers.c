/* The products give the reference's bits, in whichever numbers this is compiled for. It needs no PETSc. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/cpu/cpu.h"

enum {
  ROUNDS   = 840,
  KERNELS  = 7,
  CSR_ROWS = 29,
  SLICES   = 7,
  STEPS    = 5,
  REACH    = 20,
  ROWS     = SLICES * SLICE_LANES * MAX_HEIGHT,
  LINES    = SLICES * STEPS * MAX_HEIGHT
};

static uint64_t     state = 1;
static KernelScalar inputs[4][ROWS + 2 * REACH], outputs[2][ROWS];
static _Alignas(64) ValueLine lines[LINES];

static uint32_t Below(uint32_t limit)
{
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 33) % limit;
}

/* The kernels for real doubles fuse. Two floats have an exact product there, so only the order of a sum shows. */
static void Fill(void *array, size_t bytes)
{
  for (size_t i = 0; i < bytes / sizeof(KERNEL_REAL); i++) {
    const KERNEL_REAL value = (KERNEL_REAL)(1 + Below(1000)) / 777, scale = (KERNEL_REAL)(1 << Below(12));

    ((KERNEL_REAL *)array)[i] = HAVE_TUNED_KERNELS ? (float)value * scale : value;
  }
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

/* Its rows are short, or long enough to be taken together. */
static CsrMatrix RandomCsr(void)
{
  static KernelIndex starts[CSR_ROWS + 1], columns[LINES * SLICE_LANES];
  const uint32_t     limit = Below(2) ? 6 : LINES * SLICE_LANES / CSR_ROWS;

  for (int row = 0; row < CSR_ROWS; row++) starts[row + 1] = starts[row] + (KernelIndex)Below(limit);
  for (KernelIndex entry = 0; entry < starts[CSR_ROWS]; entry++) columns[entry] = (KernelIndex)Below(CSR_ROWS);
  return (CsrMatrix){CSR_ROWS, CSR_ROWS, starts, columns, (const KernelScalar *)lines};
}

static void MultiplyPanel(const Executor *executor, const CsrMatrix *matrix, Product product)
{
  const size_t count = 1 + Below(ROWS / CSR_ROWS),
               width = (count + PANEL_ALIGNMENT - 1) / PANEL_ALIGNMENT * PANEL_ALIGNMENT;

  executor->multiply_panel(matrix, (RowList){CSR_ROWS, NULL},
                           (PanelProduct){inputs[0], product.y, count, CSR_ROWS, width, product.subtracts});
}

/* One colored slice, as a product. */
static void Relax(const Executor *executor, Product product)
{
  const ColoredSlice slice       = {{STEPS, STEPS}, (uint8_t)(1 + Below(MAX_BLOCK_SIZE)), false};
  const size_t       value_count = ColoredValueCount(STEPS, slice.height);
  int16_t            indices[STEPS * GROUP_LANES];
  float              values[GROUP_LANES * MAX_BLOCK_SIZE * (STEPS + MAX_BLOCK_SIZE)];

  for (int i = 0; i < STEPS * GROUP_LANES; i++) indices[i] = (int16_t)Below(ROWS);
  for (size_t i = 0; i < value_count; i++) values[i] = (float)Below(1000) / 777;
  executor->triangles->relax(
      &(ColoredTriangle){Below(2), 1, (size_t)GROUP_LANES * slice.height, (size_t)STEPS * GROUP_LANES, value_count,
                         &slice, indices, values},
      (Relaxation){product.addend, product.subtracts ? inputs[2] : NULL, product.x, product.y, 0.75F});
}

static void Run(const Executor *executor, int kernel, Product product)
{
  const CsrMatrix matrix = RandomCsr();

  if (kernel < 2) MultiplyDiagonals(executor, kernel, product);
  else if (kernel == 2) MultiplySorted(executor, product);
  else if (kernel == 3) executor->multiply_csr(&matrix, (RowList){CSR_ROWS, NULL}, product);
  else if (kernel == 4) executor->add_transposed_csr(&matrix, (RowList){CSR_ROWS, NULL}, product);
  else if (kernel == 5) MultiplyPanel(executor, &matrix, product);
  else Relax(executor, product);
}

/* The gaps of a diagonal may lie outside x. Here that is a forbidden page, so reading one is a fault. */
static bool LeavesGapsUnread(const Executor *executor)
{
  const size_t      page  = (size_t)sysconf(_SC_PAGESIZE);
  char             *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const DiagonalRun run   = {.slice_count = 1, .diagonal_count = 1, .has_gaps = true};

  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_READ)) return false;
  const KernelScalar *first = (const KernelScalar *)(pages + page), *end = (const KernelScalar *)(pages + 2 * page);
  for (int offset = 1 - SLICE_LANES; offset < SLICE_LANES; offset++) {
    const Diagonal diagonal = {offset, offset < 0 ? ALL_LANES << -offset & ALL_LANES : ALL_LANES >> offset};

    executor->multiply_diagonal(&(DiagonalSlices){1, &run, &diagonal, &(uint32_t){0}, lines, NULL, NULL, false},
                                (Product){.x = offset < 0 ? first : end - SLICE_LANES, .y = outputs[0]});
  }
  return !munmap(pages, 3 * page);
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
      Run(executors[i], round % KERNELS, product);
    }
    if (memcmp((const char *)outputs[0], (const char *)outputs[1], sizeof(outputs[0])) == 0) continue;
    printf("Round %d differs\n", round);
    return EXIT_FAILURE;
  }
  if (!LeavesGapsUnread(executors[1])) return EXIT_FAILURE;
  printf("%s agrees\n", executors[1]->instruction_set);
  return EXIT_SUCCESS;
}
