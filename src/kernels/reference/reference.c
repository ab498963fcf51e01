/* The reference executor: every kernel in plain C. */
#include "kernels/reference/reference.h"

static void Copy(void *to, const void *from, size_t bytes)
{
  if (bytes && from) memcpy(to, from, bytes);
  else if (bytes) memset(to, 0, bytes);
}

static void MultiplyCsr(const CsrMatrix *matrix, RowList rows, Product product)
{
  for (KernelIndex i = 0; i < rows.count; i++) {
    const KernelIndex row = rows.rows ? rows.rows[i] : i;
    KernelScalar      sum = ProductStart(product, row);

    for (KernelIndex entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
      sum += matrix->values[entry] * product.x[matrix->columns[entry]];
    ProductFinish(product, row, sum);
  }
}

static void MultiplyPanel(const CsrMatrix *matrix, RowList rows, PanelProduct product)
{
  for (KernelIndex i = 0; i < rows.count; i++) {
    const KernelIndex row = rows.rows ? rows.rows[i] : i;

    for (size_t first = 0; first < product.count; first += PANEL_ALIGNMENT) {
      const size_t  lanes = product.count - first < PANEL_ALIGNMENT ? product.count - first : PANEL_ALIGNMENT;
      KernelScalar *y = product.y + first * product.y_stride + row, sums[PANEL_ALIGNMENT] = {0};

      for (size_t lane = 0; product.adds && lane < lanes; lane++) sums[lane] = y[lane * product.y_stride];
      for (KernelIndex entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
        for (size_t lane = 0; lane < PANEL_ALIGNMENT; lane++)
          sums[lane] +=
              matrix->values[entry] * product.x[(size_t)matrix->columns[entry] * product.width + first + lane];
      for (size_t lane = 0; lane < lanes; lane++) y[lane * product.y_stride] = sums[lane];
    }
  }
}

static void AddTransposedCsr(const CsrMatrix *matrix, RowList rows, Product product)
{
  for (KernelIndex i = 0; i < rows.count; i++) {
    const KernelIndex  row    = rows.rows ? rows.rows[i] : i;
    const KernelScalar factor = product.x[row];

    for (KernelIndex entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
      product.y[matrix->columns[entry]] += matrix->values[entry] * factor;
  }
}

static void MultiplyDiagonalSlice(const DiagonalSlices *slices, const DiagonalRun *run, size_t slice, Product product)
{
  const Diagonal *diagonals = slices->diagonals + run->first_diagonal;
  const size_t    row       = run->first_row + slice * SLICE_LANES;
  KernelScalar    sums[SLICE_LANES];

  for (int lane = 0; lane < SLICE_LANES; lane++) sums[lane] = ProductStart(product, row + lane);
  for (int step = 0; step < run->diagonal_count; step++) {
    const ptrdiff_t     column = (ptrdiff_t)row + diagonals[step].offset;
    const KernelScalar *values = slices->bands
                                     ? slices->bands + (slices->places[run->first_diagonal + step] + (ptrdiff_t)row)
                                     : slices->lines[slices->first_lines[run->first_slice + slice] + step].lane;

    if (diagonals[step].lanes == ALL_LANES) {
      /* Apart from the general case so that compilers vectorise it. */
      for (int lane = 0; lane < SLICE_LANES; lane++) sums[lane] += values[lane] * product.x[column + lane];
    } else {
      for (int lane = 0; lane < SLICE_LANES; lane++)
        if (diagonals[step].lanes >> lane & 1) sums[lane] += values[lane] * product.x[column + lane];
    }
  }
  for (int lane = 0; lane < SLICE_LANES; lane++) ProductFinish(product, row + lane, sums[lane]);
}

static void MultiplyDiagonal(const DiagonalSlices *slices, Product product)
{
  for (const DiagonalRun *run = slices->runs; run < slices->runs + slices->run_count; run++)
    for (size_t slice = 0; slice < run->slice_count; slice++) MultiplyDiagonalSlice(slices, run, slice, product);
}

static void MultiplySortedSlice(const SortedSlice *slice, const void *indices, const ValueLine *lines, Product product)
{
  const KernelScalar *x = product.x + slice->first_column;

  for (int lane = 0; lane < SLICE_LANES; lane++) {
    for (int level = 0; level < slice->height; level++) {
      const KernelIndex row = slice->first_row + slice->rows[lane] + level;
      KernelScalar      sum = ProductStart(product, row);

      for (int step = 0; step < slice->lengths[lane]; step++) {
        const int      place = step * SLICE_LANES + lane;
        const uint32_t index = slice->wide ? ((const uint32_t *)indices)[place] : ((const uint16_t *)indices)[place];

        sum += lines[step * slice->height + level].lane[lane] * x[index];
      }
      ProductFinish(product, row, sum);
    }
  }
}

static void MultiplySorted(const SortedSlices *slices, Product product)
{
  for (size_t i = 0; i < slices->slice_count; i++)
    MultiplySortedSlice(&slices->slices[i], slices->indices + (size_t)slices->slices[i].first_index * SLICE_LANES,
                        slices->lines + slices->first_lines[i], product);
}

static void Sum(const LinearSum *sum, bool nontemporal)
{
  for (size_t i = 0; i < sum->count; i++) {
    KernelScalar result = sum->constant;

    for (int term = 0; term < sum->term_count; term++) result += sum->factors[term] * sum->terms[term][i];
    sum->to[i] = result;
  }
}

static void MultiplyPointwise(const Pointwise *task, bool nontemporal)
{
  for (size_t i = 0; i < task->count; i++) task->to[i] = task->left[i] * task->right[i];
}

static void Dots(size_t count, const KernelScalar *x, int other_count, const KernelScalar *const others[],
                 KernelScalar results[])
{
  for (int other = 0; other < other_count; other++) {
    results[other] = 0;
    for (size_t i = 0; i < count; i++) results[other] += x[i] * others[other][i];
  }
}

const Executor *ExecutorReference(void)
{
  static const Executor reference = {.name               = "reference",
                                     .instruction_set    = "portable",
                                     .packs              = false,
                                     .copy               = Copy,
                                     .multiply_csr       = MultiplyCsr,
                                     .multiply_diagonal  = MultiplyDiagonal,
                                     .multiply_sorted    = MultiplySorted,
                                     .multiply_panel     = MultiplyPanel,
                                     .add_transposed_csr = AddTransposedCsr,
                                     .triangles          = &reference_triangle_kernels,
                                     .blocks             = &reference_block_kernels,
                                     .sum                = Sum,
                                     .multiply_pointwise = MultiplyPointwise,
                                     .dots               = Dots};

  return &reference;
}
