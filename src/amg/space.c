/* Makes the vectors orthogonal on each aggregate. That gives the interpolation, and the factors are the coarse vectors. */
#include "amg/aggregate.h"

/* A vector that loses all but this share of its square norm to the earlier ones depends on them. */
#define DEPENDENT PETSC_SMALL

typedef struct {
  const PetscInt *rows;
  PetscInt        row_count, width;
  PetscReal      *basis; /* of all rows, `width` values each; the aggregate's independent vectors move to the front */
} Patch;

static inline PetscReal *At(const Patch *patch, PetscInt i, PetscInt vector)
{
  return &patch->basis[(size_t)patch->rows[i] * (size_t)patch->width + (size_t)vector];
}

static PetscReal Dot(const Patch *patch, PetscInt left, PetscInt right)
{
  PetscReal sum = 0;

  for (PetscInt i = 0; i < patch->row_count; i++) sum += *At(patch, i, left) * *At(patch, i, right);
  return sum;
}

/* Each basis vector's largest value is 1, so constants stay as they are, and a dominant diagonal stays dominant.
   `factors` is zero, and gets a row for each basis vector. Returns their number. */
static PetscInt Orthogonalise(const Patch *patch, PetscReal factors[])
{
  PetscInt rank = 0;

  for (PetscInt vector = 0; vector < patch->width; vector++) {
    const PetscReal before  = Dot(patch, vector, vector);
    PetscReal       largest = 0;

    for (PetscInt earlier = 0; earlier < rank; earlier++) {
      const PetscReal factor = Dot(patch, earlier, vector) / Dot(patch, earlier, earlier);

      factors[earlier * patch->width + vector] = factor;
      for (PetscInt i = 0; i < patch->row_count; i++) *At(patch, i, vector) -= factor * *At(patch, i, earlier);
    }
    if (!(Dot(patch, vector, vector) > DEPENDENT * before)) continue;
    for (PetscInt i = 0; i < patch->row_count; i++) largest = PetscMax(largest, PetscAbsReal(*At(patch, i, vector)));
    for (PetscInt i = 0; i < patch->row_count; i++) *At(patch, i, rank) = *At(patch, i, vector) / largest;
    factors[rank++ * patch->width + vector] = largest;
  }
  return rank;
}

static PetscErrorCode FillInterpolation(const Space *coarse, const PetscInt aggregate_of_row[], const PetscReal basis[],
                                        Rows *rows)
{
  const size_t width = (size_t)coarse->vector_count;
  PetscInt     count = 0;

  PetscFunctionBegin;
  for (PetscInt row = 0; row < rows->count; row++) {
    const PetscInt   aggregate = aggregate_of_row[row];
    const PetscReal *value     = basis + (size_t)row * width;

    rows->starts[row] = count;
    if (aggregate == NO_AGGREGATE) continue;
    for (PetscInt column = coarse->point_starts[aggregate]; column < coarse->point_starts[aggregate + 1];
         column++, value++) {
      if (*value == 0) continue;
      rows->columns[count]  = column;
      rows->values[count++] = *value;
    }
  }
  rows->starts[rows->count] = count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SpaceCoarsen(const Space *fine, const bool loose[], const PetscInt aggregate_of[],
                            PetscInt aggregate_count, Space *coarse, Rows *interpolation)
{
  const PetscInt row_count = SpaceRowCount(fine);
  const size_t   width     = (size_t)fine->vector_count;
  PetscInt      *aggregate_of_row, *starts, *rows;
  PetscReal     *basis;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(row_count, &aggregate_of_row, (size_t)row_count * width, &basis));
  PetscCall(PetscArraycpy(basis, fine->vectors, (size_t)row_count * width));
  for (PetscInt point = 0; point < fine->point_count; point++)
    for (PetscInt place = fine->point_starts[point]; place < fine->point_starts[point + 1]; place++) {
      const PetscInt row = SpaceRow(fine, place);

      aggregate_of_row[row] = loose[row] ? NO_AGGREGATE : aggregate_of[point];
    }
  PetscCall(ListMembers(row_count, aggregate_of_row, aggregate_count, &starts, &rows));

  *coarse = (Space){.point_count = aggregate_count, .vector_count = fine->vector_count};
  PetscCall(PetscCalloc1(aggregate_count + 1, &coarse->point_starts));
  PetscCall(PetscCalloc1((size_t)aggregate_count * width * width, &coarse->vectors));
  for (PetscInt aggregate = 0; aggregate < aggregate_count; aggregate++) {
    const Patch    patch = {rows + starts[aggregate], starts[aggregate + 1] - starts[aggregate], fine->vector_count,
                            basis};
    const PetscInt first = coarse->point_starts[aggregate];

    coarse->point_starts[aggregate + 1] = first + Orthogonalise(&patch, coarse->vectors + (size_t)first * width);
  }
  PetscCall(RowsCreate(row_count, (size_t)row_count * width, interpolation));
  PetscCall(FillInterpolation(coarse, aggregate_of_row, basis, interpolation));
  PetscCall(PetscFree2(starts, rows));
  PetscCall(PetscFree2(aggregate_of_row, basis));
  PetscFunctionReturn(PETSC_SUCCESS);
}
