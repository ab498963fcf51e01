/* The diagonal slices go by in pieces that stay in cache while every vector meets them. */
#include "sparse/formats/packed.h"

enum {
  /* 512 KB of doubles: it stays in cache, and its stretches of x and y are long enough to prefetch. */
  PIECE_LINES = 8192
};

static Product BatchMember(Product product, Batch batch, size_t vector)
{
  product.x += vector * batch.x_stride;
  product.y += vector * batch.y_stride;
  return product;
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

void PackedMultiplyBatch(const PackedMatrix *packed, const CsrMatrix *csr, Product product, Batch batch)
{
  PackedMatrix rest = *packed;

  MultiplyDiagonalBatch(packed->executor, PackedDiagonalSlices(packed), product, batch);
  rest.runs.count = 0;
  for (size_t vector = 0; vector < batch.count; vector++)
    PackedMultiply(&rest, csr, BatchMember(product, batch, vector));
}
