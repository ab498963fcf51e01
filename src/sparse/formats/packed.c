#include "base/spare.h"
#include "kernels/cpu/threaded.h"
#include "sparse/formats/slices.h"
#include "sparse/pair.h"

/* Each kind takes what suits it from the rows that are still free. The last one places all that remain. */
static const struct {
  SlicesAnalyseFn  *analyse;
  SlicesFillFn     *fill;
  SlicesMultiplyFn *multiply;
} kinds[] = {
    {DiagonalSlicesAnalyse, DiagonalSlicesFill, DiagonalSlicesMultiply},
    {SortedSlicesAnalyse, SortedSlicesFill, SortedSlicesMultiply},
};

#define KIND_COUNT PETSC_STATIC_ARRAY_LENGTH(kinds)
#define ALL_ARRAYS(p)                                                                                                  \
  {                                                                                                                    \
    &(p)->runs, &(p)->diagonals, &(p)->slices, &(p)->indices, &(p)->csr_rows, &(p)->first_lines, &(p)->lines,          \
        &(p)->lines_before, &(p)->bands, &(p)->places                                                                  \
  }

static void FindFollowers(const CsrMatrix *csr, uint8_t states[])
{
  for (KernelIndex row = 0; row < csr->row_count; row++)
    states[row] = row && RowLength(csr, row) && CsrRowRepeats(csr, row) ? ROW_FOLLOWER : ROW_FREE;
}

static bool UsesThreads(const PackedMatrix *packed)
{
  return packed->executor->threads && ExecutorThreads() > 1;
}

static PetscErrorCode MeasureGroups(PackedMatrix *packed)
{
  const SortedSlice *slices = packed->slices.items;
  uint32_t           lines  = 0, *before;

  PetscFunctionBegin;
  for (size_t i = 0; i < packed->slices.count; i++) {
    if (i % SLICES_IN_GROUP == 0) {
      PetscCall(ArrayExtend(&packed->lines_before, 1, &before));
      *before = lines;
    }
    lines += (uint32_t)slices[i].lengths[0] * slices[i].height;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* No copy outgrows AIJ. */
PetscErrorCode PackedFindRoom(size_t rows, size_t entries, size_t held_bytes, bool *found)
{
  const size_t bytes = AijBytes(rows, entries);

  *found = bytes <= held_bytes || SpareMemoryAllows(bytes - held_bytes);
  return *found ? PETSC_SUCCESS : PetscInfo(NULL, "Memory is short, so %zu entries get no packed copy\n", entries);
}

PackedMatrix PackedEmpty(const Executor *executor)
{
  return (PackedMatrix){.executor     = executor,
                        .runs         = ArrayOf(DiagonalRun),
                        .diagonals    = ArrayOf(Diagonal),
                        .slices       = ArrayOf(SortedSlice),
                        .indices      = ArrayOf(uint16_t),
                        .lines_before = ArrayOf(uint32_t),
                        .csr_rows     = ArrayOf(KernelIndex),
                        .first_lines  = ArrayOf(uint32_t),
                        .lines        = ArrayOf(ValueLine),
                        .bands        = ArrayOf(KernelScalar),
                        .places       = ArrayOf(ptrdiff_t)};
}

PetscErrorCode PackedAnalyse(const CsrMatrix *csr, SparseFormat format, const Executor *executor, PackedMatrix *packed)
{
  uint8_t *states;

  PetscFunctionBegin;
  *packed = PackedEmpty(executor);
  PetscCall(PetscMalloc1(csr->row_count, &states));
  FindFollowers(csr, states);
  for (size_t i = 0; i < KIND_COUNT; i++) PetscCall(kinds[i].analyse(csr, format, states, packed));
  PetscCall(PetscFree(states));
  PetscCall(PetscSortInt((PetscInt)packed->csr_rows.count, packed->csr_rows.items));
  if (UsesThreads(packed)) PetscCall(MeasureGroups(packed));

  Array *grown[] = {&packed->runs, &packed->diagonals, &packed->slices, &packed->indices, &packed->csr_rows};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(grown); i++) PetscCall(ArraySetCapacity(grown[i], grown[i]->count));
  PetscCall(ArraySetCapacity(&packed->first_lines, packed->diagonal_slice_count + packed->slices.count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PackedBeginLines(PackedMatrix *packed, Repeats **repeats)
{
  Array *lines = &packed->lines;

  PetscFunctionBegin;
  /* Pages past the last line used are never touched, so room for the worst case costs nothing. */
  lines->count        = 0;
  const size_t limit  = packed->line_limit - (packed->bands.count ? DiagonalLineCount(packed) : 0);
  const bool   is_new = lines->capacity != limit;
  PetscCall(ArraySetCapacity(lines, limit));
  /* Except with threads, which must be the first to touch their parts. */
  if (is_new && UsesThreads(packed)) ThreadsCopy(lines->items, NULL, ArrayBytes(lines));
  PetscCall(PetscNew(repeats));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PackedEndLines(PackedMatrix *packed, Repeats **repeats)
{
  Array *lines = &packed->lines;

  PetscCall(PetscFree(*repeats));
  /* Shrinking holds two copies for a moment, which together must not pass the worst case. */
  return lines->count <= lines->capacity / 2 ? ArraySetCapacity(lines, lines->count) : PETSC_SUCCESS;
}

PetscErrorCode PackedFill(const CsrMatrix *csr, PackedMatrix *packed)
{
  Repeats *repeats;

  PetscCall(BandsFill(csr, packed));
  PetscCall(PackedBeginLines(packed, &repeats));
  for (size_t i = 0; i < KIND_COUNT; i++) PetscCall(kinds[i].fill(csr, repeats, packed));
  return PackedEndLines(packed, &repeats);
}

PetscErrorCode PackedFree(PackedMatrix *packed)
{
  Array *arrays[] = ALL_ARRAYS(packed);

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(arrays); i++) PetscCall(ArrayFree(arrays[i]));
  *packed = (PackedMatrix){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

DiagonalSlices PackedDiagonalSlices(const PackedMatrix *packed)
{
  /* Only where the vectors are most of the traffic. */
  const bool nontemporal = !packed->bands.count && packed->lines.count < packed->diagonal_slice_count &&
                           IsWorthStreaming(packed->diagonal_slice_count * SLICE_LANES);

  return (DiagonalSlices){packed->runs.count,  packed->runs.items,  packed->diagonals.items, packed->first_lines.items,
                          packed->lines.items, packed->bands.items, packed->places.items,    nontemporal};
}

void PackedMultiply(const PackedMatrix *packed, const CsrMatrix *csr, Product product)
{
  for (size_t i = 0; i < KIND_COUNT; i++) kinds[i].multiply(packed, product);
  if (packed->csr_rows.count)
    ThreadsMultiplyCsr(packed->executor, csr, (RowList){(KernelIndex)packed->csr_rows.count, packed->csr_rows.items},
                       product);
}

size_t PackedBytes(const PackedMatrix *packed)
{
  const Array *arrays[] = ALL_ARRAYS(packed);
  size_t       bytes    = 0;

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(arrays); i++) bytes += ArrayBytes(arrays[i]);
  return bytes;
}

size_t PackedTraffic(const PackedMatrix *packed)
{
  const DiagonalRun *runs   = packed->runs.items;
  size_t             unused = (packed->lines.capacity - packed->lines.count) * sizeof(ValueLine);

  for (size_t i = 0; i < packed->runs.count; i++)
    if (packed->bands.count || runs[i].is_uniform) unused += (runs[i].slice_count - 1) * sizeof(uint32_t);
  return PackedBytes(packed) - unused + AijBytes(0, (size_t)packed->entries[SPARSE_CSR]);
}
