/* Scales a matrix to a diagonal of 1, and packs its two triangles in the order of the sweep. */
#include <float.h>

#include "amg/ssor.h"

/* Beside a diagonal of 1. A line of points has 0.5, and only a Dirichlet column can pass 1. */
#define TIGHT_COUPLING 0.6

/* One slice, while it is written. */
typedef struct {
  const CsrMatrix *matrix;
  const Ssor      *ssor;
  PetscInt         first_place;
  int16_t         *indices[2];
  float           *values[2];
  PetscReal        size; /* the sum of the magnitudes so far */
  size_t           tight_count;
} SliceWriter;

static inline float ScaledValue(SliceWriter *writer, PetscInt row, PetscInt column, PetscInt entry)
{
  const PetscReal *scales = writer->ssor->scales;
  /* In this order it rounds as its mirror image does. */
  const PetscReal value = PetscRealPart(writer->matrix->values[entry]) * (scales[row] * PetscAbsReal(scales[column]));

  writer->size += PetscAbsReal(value);
  if (PetscUnlikely(PetscAbsReal(value) > TIGHT_COUPLING)) writer->tight_count += PetscAbsReal(value) < 1;
  return (float)value;
}

/* The entries of a column within the node. */
static void WriteInside(SliceWriter *writer, ColoredSlice slice, int lane, PetscInt row, PetscInt entry)
{
  const PetscInt column = writer->matrix->columns[entry], length = CsrRowLength(writer->matrix, row);
  const int      j = (int)(column - row);

  for (int i = 0; i < slice.height; i++) {
    const int    side = j > i, turn = side ? slice.height - 1 - i : i, earlier = side ? slice.height - 1 - j : j;
    const size_t line = (size_t)slice.lengths[side] * slice.height + (size_t)(turn * (turn - 1) / 2 + earlier);

    if (i != j)
      writer->values[side][GROUP_LANES * line + (size_t)lane] =
          ScaledValue(writer, row + i, column, entry + i * length);
  }
}

/* Gives false if an index is too far for 16 bits. */
static inline __attribute__((always_inline)) bool WriteLane(SliceWriter *writer, ColoredSlice slice, int lane,
                                                            PetscInt row, int height)
{
  const CsrMatrix *matrix = writer->matrix;
  const PetscInt   length = CsrRowLength(matrix, row), end = matrix->row_starts[row + 1];
  size_t           lower = 0, upper = 0;
  bool             fits = true;

  for (PetscInt entry = end - length; entry < end; entry++) {
    const PetscInt column = matrix->columns[entry];

    if ((size_t)(column - row) < (size_t)height) {
      if (height > 1) WriteInside(writer, slice, lane, row, entry);
      continue;
    }
    if (!NodeHasValue(matrix, entry, length, height)) continue;
    const int32_t index = (int32_t)(writer->ssor->places[column] - writer->first_place);
    const size_t  side = index > 0, step = side ? upper : lower, place = GROUP_LANES * step + (size_t)lane;

    upper += side;
    lower += 1 - side;
    fits &= index == (int16_t)index;
    if (slice.wide) memcpy(writer->indices[side] + 2 * place, &index, sizeof(index));
    else writer->indices[side][place] = (int16_t)index;
    for (int i = 0; i < height; i++)
      writer->values[side][GROUP_LANES * (step * (size_t)height + (size_t)i) + (size_t)lane] =
          ScaledValue(writer, row + i, column, entry + i * length);
  }
  return fits || slice.wide;
}

static PetscErrorCode WriteSlice(SliceWriter *writer, Ssor *ssor, ColoredSlice slice, const PetscInt rows[], bool *fits)
{
  size_t index_counts[2], value_counts[2];

  for (int side = 0; side < 2; side++) {
    index_counts[side] = (size_t)GROUP_LANES * slice.lengths[side] << slice.wide;
    value_counts[side] = ColoredValueCount(slice.lengths[side], slice.height);
    PetscCall(ArrayExtend(&ssor->indices[side], index_counts[side], &writer->indices[side]));
    PetscCall(ArrayExtend(&ssor->values[side], value_counts[side], &writer->values[side]));
    memset(writer->indices[side], 0, index_counts[side] * sizeof(int16_t));
    memset(writer->values[side], 0, value_counts[side] * sizeof(float));
  }
  SliceWriter own = *writer; /* which the compiler can keep in registers */
  *fits           = true;
  for (int lane = 0; lane < GROUP_LANES && rows[lane] != SPARE_LANE; lane++)
    *fits &= slice.height == 1   ? WriteLane(&own, slice, lane, rows[lane], 1)
             : slice.height == 3 ? WriteLane(&own, slice, lane, rows[lane], 3)
                                 : WriteLane(&own, slice, lane, rows[lane], slice.height);
  if (*fits) *writer = own;
  for (int side = 0; side < 2 && !*fits; side++) {
    ssor->indices[side].count -= index_counts[side];
    ssor->values[side].count -= value_counts[side];
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode WriteSlices(const CsrMatrix *matrix, const PetscInt lanes[], Ssor *ssor, bool *is_finite)
{
  ColoredSlice *slices = ssor->slices.items;
  SliceWriter   writer = {.matrix = matrix, .ssor = ssor};
  bool          fits;

  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) {
    size_t steps = 1, values = 1;

    for (size_t i = 0; i < ssor->slices.count; i++) {
      steps += slices[i].lengths[side];
      values += ColoredValueCount(slices[i].lengths[side], slices[i].height);
    }
    ssor->indices[side] = ArrayOf(int16_t);
    ssor->values[side]  = ArrayOf(float);
    PetscCall(ArraySetCapacity(&ssor->indices[side], GROUP_LANES * steps));
    PetscCall(ArraySetCapacity(&ssor->values[side], values));
  }
  for (size_t i = 0; i < ssor->slices.count; i++) {
    PetscCall(WriteSlice(&writer, ssor, slices[i], lanes + GROUP_LANES * i, &fits));
    slices[i].wide = !fits;
    if (!fits) PetscCall(WriteSlice(&writer, ssor, slices[i], lanes + GROUP_LANES * i, &fits));
    writer.first_place += GROUP_LANES * slices[i].height;
  }
  ssor->tight_count = writer.tight_count;
  *is_finite        = writer.size < FLT_MAX;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SsorCreate(const CsrMatrix *matrix, const PetscReal diagonal[], const Executor *executor, Ssor *ssor)
{
  Array lanes     = ArrayOf(PetscInt);
  bool  is_finite = false;

  PetscFunctionBegin;
  *ssor = (Ssor){.executor = executor, .row_count = matrix->row_count, .slices = ArrayOf(ColoredSlice)};
  PetscCall(PetscMalloc2(matrix->row_count, &ssor->places, matrix->row_count, &ssor->scales));
  for (PetscInt row = 0; row < matrix->row_count; row++)
    ssor->scales[row] = PetscCopysignReal(1 / PetscSqrtReal(PetscAbsReal(diagonal[row])), diagonal[row]);
  PetscCall(SsorFindOrder(matrix, ssor, &lanes));
  PetscCall(WriteSlices(matrix, lanes.items, ssor, &is_finite));
  PetscCall(ArrayFree(&lanes));
  PetscCall(PetscCalloc1(SSOR_WORK_VECTORS * ssor->place_count + 1, &ssor->work));
  if (!is_finite) PetscCall(SsorDestroy(ssor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SsorDestroy(Ssor *ssor)
{
  PetscFunctionBegin;
  if (!ssor->executor) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscFree2(ssor->places, ssor->scales));
  PetscCall(PetscFree(ssor->work));
  PetscCall(ArrayFree(&ssor->slices));
  for (int side = 0; side < 2; side++) {
    PetscCall(ArrayFree(&ssor->indices[side]));
    PetscCall(ArrayFree(&ssor->values[side]));
  }
  *ssor = (Ssor){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
