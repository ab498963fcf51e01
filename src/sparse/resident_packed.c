#include "sparse/resident_packed.h"

#include "sparse/pair.h"

enum {
  /* One thread walks a row. It takes about this many steps in the time that the vendor's product needs to start, */
  STEPS_OF_START = 64,
  /* and one more while that gets through this many entries. */
  ENTRIES_OF_STEP = 1 << 15,
  /* The threads of rows in no slice read far apart, which matters once the matrix is not in cache. */
  MAX_REST_PERCENT = 20,
  CACHED_ENTRIES   = 1 << 16,
  /* A thread takes several rows only where that leaves enough threads for the largest card. */
  MAX_TURNS    = 8,
  FULL_THREADS = 1 << 19
};

static bool HasShortRows(const CsrMatrix *csr)
{
  const KernelIndex limit = STEPS_OF_START + CsrEntryCount(csr) / ENTRIES_OF_STEP;

  for (KernelIndex row = 0; row < csr->row_count; row++)
    if (RowLength(csr, row) > limit) return false;
  return true;
}

static PetscErrorCode Upload(Buffer *buffer, const Array *array)
{
  return array->count ? BufferUpload(buffer, array->items, array->count * array->item_bytes) : BufferFree(buffer);
}

static PetscErrorCode UploadRest(const CsrMatrix *csr, bool with_pattern, ResidentPacked *packed)
{
  const PetscInt *rows    = packed->layout.csr_rows.items;
  const size_t    entries = (size_t)packed->layout.entries[SPARSE_CSR];
  Rows            rest;

  PetscFunctionBegin;
  if (!entries) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(RowsCreate((PetscInt)packed->layout.csr_rows.count, entries, &rest));
  for (PetscInt i = 0; i < rest.count; i++) {
    const PetscInt first = csr->row_starts[rows[i]], length = RowLength(csr, rows[i]);

    PetscCall(PetscArraycpy(rest.columns + rest.starts[i], csr->columns + first, length));
    PetscCall(PetscArraycpy(rest.values + rest.starts[i], csr->values + first, length));
    rest.starts[i + 1] = rest.starts[i] + length;
  }
  if (with_pattern) {
    PetscCall(Upload(&packed->rest_rows, &packed->layout.csr_rows));
    PetscCall(BufferUpload(&packed->rest_starts, rest.starts, ((size_t)rest.count + 1) * sizeof(PetscInt)));
    PetscCall(BufferUpload(&packed->rest_columns, rest.columns, entries * sizeof(PetscInt)));
  } else PetscCall(BufferUpload(&packed->rest_values, rest.values, entries * sizeof(PetscScalar)));
  PetscCall(RowsDestroy(&rest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentPackedAnalyse(const CsrMatrix *csr, SparseFormat format, ResidentPacked *packed)
{
  const int64_t entries = CsrEntryCount(csr);
  PackedMatrix *layout  = &packed->layout;
  bool fits = format != SPARSE_CSR && entries < MAX_PACKED_ENTRIES && (format != SPARSE_AUTO || HasShortRows(csr));

  PetscFunctionBegin;
  if (fits) PetscCall(PackedFindRoom((size_t)csr->row_count, (size_t)entries, 0, &fits));
  if (!fits) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PackedAnalyse(csr, format, ExecutorReference(), layout));
  if (format == SPARSE_AUTO && entries > CACHED_ENTRIES &&
      100 * layout->entries[SPARSE_CSR] > MAX_REST_PERCENT * entries)
    PetscFunctionReturn(PackedFree(layout));
  PetscCall(Upload(&packed->diagonals, &layout->diagonals));
  PetscCall(Upload(&packed->sorted_slices, &layout->slices));
  PetscCall(Upload(&packed->indices, &layout->indices));
  PetscCall(UploadRest(csr, true, packed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Which slices share their lines depends on the values. */
static PetscErrorCode UploadDiagonalSlices(ResidentPacked *packed)
{
  const DiagonalSlices all   = PackedDiagonalSlices(&packed->layout);
  Array                array = ArrayOf(DiagonalSlice);
  DiagonalSlice       *slice;

  PetscFunctionBegin;
  if (all.run_count) PetscCall(ArrayExtend(&array, packed->layout.diagonal_slice_count, &slice));
  for (size_t i = 0; i < all.run_count; i++) {
    const DiagonalRun *run = &all.runs[i];

    for (uint32_t k = 0; k < run->slice_count; k++)
      *slice++ = (DiagonalSlice){(uint32_t)(run->first_row / SLICE_LANES) + k, run->first_diagonal, run->diagonal_count,
                                 all.bands ? 0 : all.first_lines[run->first_slice + k]};
  }
  PetscCall(Upload(&packed->diagonal_slices, &array));
  PetscCall(ArrayFree(&array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentPackedFill(const CsrMatrix *csr, ResidentPacked *packed)
{
  PackedMatrix *layout = &packed->layout;

  PetscFunctionBegin;
  PetscCall(PackedFill(csr, layout));
  PetscCall(UploadDiagonalSlices(packed));
  PetscCall(Upload(&packed->places, &layout->places));
  PetscCall(Upload(&packed->bands, &layout->bands));
  PetscCall(Upload(&packed->lines, &layout->lines));
  if (layout->slices.count)
    PetscCall(BufferUpload(&packed->first_lines, (uint32_t *)layout->first_lines.items + layout->diagonal_slice_count,
                           layout->slices.count * sizeof(uint32_t)));
  PetscCall(UploadRest(csr, false, packed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentPackedMultiply(const ResidentPacked *packed, const DeviceProduct *product)
{
  const PackedMatrix *layout = &packed->layout;
  const size_t        rows   = layout->diagonal_slice_count * SLICE_LANES;
  const size_t        turns  = PetscMin(rows / FULL_THREADS + 1, MAX_TURNS);

  PetscFunctionBegin;
  DeviceLaunch(multiply_diagonal, GroupsFor(rows, turns * GROUP_THREADS) * GROUP_THREADS,
               &(DiagonalProduct){*product, layout->diagonal_slice_count, (unsigned)turns,
                                  packed->diagonal_slices.memory, packed->diagonals.memory,
                                  (layout->bands.count ? packed->bands : packed->lines).memory, packed->places.memory});
  const CsrMatrix rest = {.row_starts = packed->rest_starts.memory,
                          .columns    = packed->rest_columns.memory,
                          .values     = packed->rest_values.memory};
  DeviceLaunch(multiply_sorted, layout->slices.count * SLICE_LANES + layout->csr_rows.count,
               &(SortedProduct){*product, layout->slices.count, packed->sorted_slices.memory, packed->indices.memory,
                                packed->first_lines.memory, packed->lines.memory, packed->rest_rows.memory, rest});
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentPackedDestroy(ResidentPacked *packed)
{
  Buffer *buffers[] = {&packed->diagonal_slices, &packed->diagonals,   &packed->places,       &packed->bands,
                       &packed->sorted_slices,   &packed->indices,     &packed->first_lines,  &packed->lines,
                       &packed->rest_rows,       &packed->rest_starts, &packed->rest_columns, &packed->rest_values};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(buffers); i++) PetscCall(BufferFree(buffers[i]));
  return PackedFree(&packed->layout);
}
