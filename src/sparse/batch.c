/* Several vectors at once. The matrix goes by in pieces that stay in cache while every vector meets them. */
#include "sparse/batch.h"

enum {
  /* 200 KB in CSR and less when packed: with its stretches of x and y, well inside any recent L2 cache. */
  PIECE_ENTRIES = 16384,
  PIECE_LINES   = PIECE_ENTRIES / SLICE_LANES
};

void CsrMultiplyBatch(const Executor *executor, const CsrMatrix *csr, RowList rows, Product product, Batch batch)
{
  for (KernelIndex first = 0, end = 0; first < rows.count; first = end) {
    for (int64_t entries = 0; end < rows.count && entries < PIECE_ENTRIES; end++)
      entries += 1 + RowLength(csr, rows.rows ? rows.rows[end] : end);
    const KernelIndex shift = rows.rows ? 0 : first;
    const RowList     part  = {end - first, rows.rows ? rows.rows + first : NULL};
    CsrMatrix         piece = *csr;

    piece.row_starts += shift;
    piece.row_count -= shift;
    for (size_t vector = 0; vector < batch.count; vector++) {
      Product single = BatchMember(product, batch, vector);

      single.y += shift;
      if (single.addend) single.addend += shift;
      executor->multiply_csr(&piece, part, single);
    }
  }
}

static void MultiplyRuns(const Executor *executor, const DiagonalSlices *piece, Product product, Batch batch)
{
  for (size_t vector = 0; vector < batch.count; vector++)
    executor->multiply_diagonal(piece, BatchMember(product, batch, vector));
}

static size_t RunLines(const DiagonalRun *run)
{
  return (size_t)run->slice_count * run->diagonal_count;
}

static void MultiplyLongRun(const Executor *executor, DiagonalSlices piece, DiagonalRun run, Product product,
                            Batch batch)
{
  const uint32_t end = run.first_slice + run.slice_count, most = PIECE_LINES / run.diagonal_count + 1;

  piece.runs      = &run;
  piece.run_count = 1;
  while (run.first_slice < end) {
    run.slice_count = PetscMin(most, end - run.first_slice);
    MultiplyRuns(executor, &piece, product, batch);
    run.first_slice += run.slice_count;
    run.first_row += (KernelIndex)run.slice_count * SLICE_LANES;
  }
}

static void MultiplyDiagonalBatch(const Executor *executor, DiagonalSlices all, Product product, Batch batch)
{
  for (size_t first = 0, end = 1; first < all.run_count; first = end++) {
    DiagonalSlices piece = all;
    size_t         lines = RunLines(&all.runs[first]);

    while (end < all.run_count && lines + RunLines(&all.runs[end]) <= PIECE_LINES) lines += RunLines(&all.runs[end++]);
    piece.runs += first;
    piece.run_count = end - first;
    if (lines <= PIECE_LINES) MultiplyRuns(executor, &piece, product, batch);
    else MultiplyLongRun(executor, all, all.runs[first], product, batch);
  }
}

static void MultiplySortedBatch(const Executor *executor, SortedSlices all, Product product, Batch batch)
{
  for (size_t first = 0, end = 0; first < all.slice_count; first = end) {
    for (size_t lines = 0; end < all.slice_count && lines < PIECE_LINES; end++)
      lines += (size_t)all.slices[end].lengths[0] * all.slices[end].height;
    const SortedSlices piece = {end - first, all.slices + first, all.indices, all.first_lines + first, all.lines};

    for (size_t vector = 0; vector < batch.count; vector++)
      executor->multiply_sorted(&piece, BatchMember(product, batch, vector));
  }
}

void PackedMultiplyBatch(const PackedMatrix *packed, const CsrMatrix *csr, Product product, Batch batch)
{
  MultiplyDiagonalBatch(packed->executor, PackedDiagonalSlices(packed), product, batch);
  MultiplySortedBatch(packed->executor, PackedSortedSlices(packed), product, batch);
  CsrMultiplyBatch(packed->executor, csr, PackedCsrRows(packed), product, batch);
}
