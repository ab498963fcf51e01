/*
  Symmetric values, stored once. The entries (i, i + d) and (i + d, i) share place i of the band for distance d.
  They must have the same bits, unless only one of them is stored, as beside a Dirichlet row.
*/
#include "sparse/formats/slices.h"

enum {
  MAX_BANDS = 64,
  /* Each band is read twice, so it has to save more than a little. */
  MAX_PERCENT_OF_LINES = 75,
  /* Bands start an odd number of cache lines past a multiple of a page, which spreads them over a cache's sets. */
  PAGE_VALUES = 512,
  STAGGER     = 5 * SLICE_LANES
};

typedef struct {
  size_t  count, stride;
  int64_t distances[MAX_BANDS];
} Bands;

/* Gives MAX_BANDS when there is no room for another. */
static size_t FindBand(Bands *bands, int64_t offset)
{
  size_t band = 0;

  while (band < bands->count && bands->distances[band] != llabs(offset)) band++;
  if (band == bands->count && band < MAX_BANDS) bands->distances[bands->count++] = llabs(offset);
  return band;
}

/* Then the lines are shared, and take far less room than bands. */
static bool MostlyRepeats(const CsrMatrix *csr)
{
  const size_t pair_count = (size_t)csr->row_count / SLICE_LANES - 1;
  size_t       repeats    = 0;

  for (size_t sample = 0; pair_count && sample < SAMPLED_SLICES; sample++) {
    const KernelIndex *starts = csr->row_starts + SamplePlace(sample, pair_count) * SLICE_LANES;
    const size_t       count  = (size_t)(starts[SLICE_LANES] - starts[0]);

    repeats += (size_t)(starts[SLICE_LANES + SLICE_LANES] - starts[SLICE_LANES]) == count &&
               !memcmp((const void *)(csr->values + starts[0]), csr->values + starts[SLICE_LANES],
                       count * sizeof(KernelScalar));
  }
  return repeats > SAMPLED_SLICES / 4;
}

static bool SameBits(const KernelScalar *left, const KernelScalar *right)
{
  return !memcmp((const char *)left, (const char *)right, sizeof(*left));
}

/* Whether the mirror of an entry is absent or the same. */
static bool AgreesWithMirror(const CsrMatrix *csr, KernelIndex row, KernelIndex entry)
{
  const KernelIndex mirror = CsrFindEntry(csr, csr->columns[entry], row);

  return mirror < 0 || SameBits(&csr->values[mirror], &csr->values[entry]);
}

/* Spares most matrices that are not symmetric the bands' memory. */
static bool LooksSymmetric(const CsrMatrix *csr)
{
  for (size_t sample = 0; sample < SAMPLED_SLICES; sample++) {
    const KernelIndex row = (KernelIndex)SamplePlace(sample, (size_t)csr->row_count);

    if (RowLength(csr, row) && !AgreesWithMirror(csr, row, csr->row_starts[row])) return false;
  }
  return true;
}

/* Rows come in order, so an entry below the main diagonal meets its mirror in the band. */
static bool FillRun(const CsrMatrix *csr, const DiagonalRun *run, const PackedMatrix *packed)
{
  const Diagonal  *diagonals = (const Diagonal *)packed->diagonals.items + run->first_diagonal;
  const ptrdiff_t *places    = (const ptrdiff_t *)packed->places.items + run->first_diagonal;
  KernelScalar    *bands     = packed->bands.items;
  KernelIndex      entry     = csr->row_starts[run->first_row];

  for (size_t i = 0; i < (size_t)run->slice_count * SLICE_LANES; i++) {
    const KernelIndex row = run->first_row + (KernelIndex)i;

    for (size_t step = 0; step < run->diagonal_count; step++) {
      KernelScalar *value = bands + (places[step] + row);

      if (!(diagonals[step].lanes >> i % SLICE_LANES & 1)) continue;
      if (diagonals[step].offset < 0 && !SameBits(value, &csr->values[entry]) && !AgreesWithMirror(csr, row, entry))
        return false;
      *value = csr->values[entry++];
    }
  }
  return true;
}

/* Gives whether the bands are few enough. Each has a margin in front, which a slice's gaps may reach. */
static bool LayOut(const CsrMatrix *csr, const PackedMatrix *packed, Bands *bands)
{
  const Diagonal *diagonals = packed->diagonals.items;
  const size_t    rows      = (size_t)csr->row_count;

  *bands = (Bands){.stride = (rows + PAGE_VALUES - 1) / PAGE_VALUES * PAGE_VALUES + STAGGER};
  for (size_t i = 0; i < packed->diagonals.count; i++)
    if (FindBand(bands, diagonals[i].offset) == MAX_BANDS) return false;
  return 100 * (bands->count * bands->stride + packed->diagonals.count) <
         MAX_PERCENT_OF_LINES * DiagonalLineCount(packed) * SLICE_LANES;
}

static PetscErrorCode Allocate(Bands *bands, PackedMatrix *packed)
{
  const Diagonal *diagonals = packed->diagonals.items;
  KernelScalar   *values;
  ptrdiff_t      *places;

  PetscFunctionBegin;
  PetscCall(ArrayFree(&packed->lines));
  PetscCall(ArrayExtend(&packed->places, packed->diagonals.count, &places));
  PetscCall(ArrayExtend(&packed->bands, bands->count * bands->stride, &values));
  /* One by one, so that each thread is the first to touch its rows. */
  for (size_t band = 0; band < bands->count; band++)
    packed->executor->copy(values + band * bands->stride, NULL, bands->stride * sizeof(*values));
  for (size_t i = 0; i < packed->diagonals.count; i++)
    places[i] = (ptrdiff_t)(FindBand(bands, diagonals[i].offset) * bands->stride) + SLICE_LANES +
                PetscMin(diagonals[i].offset, 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BandsFill(const CsrMatrix *csr, PackedMatrix *packed)
{
  const DiagonalRun *runs = packed->runs.items;
  Bands              bands;

  PetscFunctionBegin;
  bool fits = packed->runs.count && csr->row_count == csr->column_count && LayOut(csr, packed, &bands) &&
              !MostlyRepeats(csr) && LooksSymmetric(csr);
  if (fits && !packed->bands.count) PetscCall(Allocate(&bands, packed));
  for (size_t i = 0; fits && i < packed->runs.count; i++) fits = FillRun(csr, &runs[i], packed);
  if (!fits) PetscCall(ArrayFree(&packed->bands));
  if (!fits) PetscCall(ArrayFree(&packed->places));
  PetscFunctionReturn(PETSC_SUCCESS);
}
