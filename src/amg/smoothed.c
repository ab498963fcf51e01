#include "amg/smoothed.h"

enum {
  SAMPLES   = 500,
  MAX_TERMS = 16 /* further aggregates count as the row's own */
};

/* A coupling below this share of its row's largest goes to the diagonal, so that weak directions gain no fill. */
#define WEAK_SHARE 0.25
/* The step, over the sum of a row's magnitudes. That sum bounds the spectrum, so no eigenvalue is estimated. */
#define JACOBI_WEIGHT 1.5

/* The first column is the row's own aggregate. */
typedef struct {
  int         count;
  PetscInt    columns[MAX_TERMS + 1];
  PetscScalar values[MAX_TERMS + 1];
} SmoothedRow;

static inline void AddTerm(SmoothedRow *result, PetscInt column, PetscScalar value)
{
  int place = result->count;

  for (int i = 0; i < result->count; i++) place = result->columns[i] == column ? i : place;
  if (place == MAX_TERMS) result->values[0] += value;
  else {
    result->columns[place] = column;
    result->values[place] += value;
    result->count += place == result->count;
  }
}

static void SmoothRow(const BlockPair *rows, const PetscInt *const aggregate_of[2], PetscInt row, PetscReal weak_share,
                      SmoothedRow *result)
{
  const int   sides   = CsrRowLength(&rows->blocks[GHOST], row) ? 2 : 1;
  PetscReal   largest = 0, size = 0;
  PetscScalar diagonal = 0;

  *result = (SmoothedRow){.count = aggregate_of[OWNED][row] != NO_AGGREGATE, .columns = {aggregate_of[OWNED][row]}};
  if (!result->count) return;
  for (const CsrMatrix *block = rows->blocks; block < rows->blocks + sides; block++)
    for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
      const PetscReal coupling =
          (block != rows->blocks || block->columns[entry] != row) * PetscAbsScalar(block->values[entry]);

      largest = PetscMax(largest, coupling);
    }
  for (int side = 0; side < sides; side++) {
    const CsrMatrix *block = &rows->blocks[side];

    for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
      const PetscScalar value  = block->values[entry];
      const PetscInt    column = block->columns[entry];

      if ((!side && column == row) || PetscAbsScalar(value) <= weak_share * largest) diagonal += value;
      else {
        size += PetscAbsScalar(value);
        if (aggregate_of[side][column] != NO_AGGREGATE) AddTerm(result, aggregate_of[side][column], value);
      }
    }
  }
  size += PetscAbsScalar(diagonal);
  const PetscReal step = size > 0 ? PetscCopysignReal(JACOBI_WEIGHT / size, PetscRealPart(diagonal)) : 0;

  result->values[0] += diagonal;
  for (int i = 0; i < result->count; i++) result->values[i] = (i == 0) - step * result->values[i];
}

void SmoothedSample(const BlockPair *rows, const PetscInt *const aggregate_of[2], SmoothedReach *reach)
{
  const PetscInt count = rows->blocks[OWNED].row_count;
  SmoothedRow    result;

  for (int64_t i = 0; i < PetscMin(count, SAMPLES); i++) {
    const PetscInt row = SampledRow(i, count);

    SmoothRow(rows, aggregate_of, row, 0, &result);
    if (!result.count) continue;
    reach->rows++;
    reach->aggregates += result.count;
    for (int side = 0; side < 2; side++)
      for (PetscInt k = 0; k < CsrRowLength(&rows->blocks[side], row); k++)
        reach->entries += rows->blocks[side].values[rows->blocks[side].row_starts[row] + k] != 0;
  }
}

PetscErrorCode SmoothedCreate(const BlockPair *rows, const PetscInt *const aggregate_of[2], Rows *interpolation)
{
  const PetscInt count   = rows->blocks[OWNED].row_count;
  const size_t   entries = (size_t)CsrEntryCount(&rows->blocks[OWNED]) + (size_t)CsrEntryCount(&rows->blocks[GHOST]);
  SmoothedRow    result;

  PetscFunctionBegin;
  PetscCall(RowsCreate(count, PetscMin(entries + (size_t)count, (size_t)count * MAX_TERMS), interpolation));
  for (PetscInt row = 0; row < count; row++) {
    const PetscInt start = interpolation->starts[row];

    SmoothRow(rows, aggregate_of, row, WEAK_SHARE, &result);
    for (int i = 0; i < result.count; i++) {
      PetscInt entry = start;

      for (int j = 0; j < result.count; j++) entry += result.columns[j] < result.columns[i];
      interpolation->columns[entry] = result.columns[i];
      interpolation->values[entry]  = result.values[i];
    }
    interpolation->starts[row + 1] = start + result.count;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
