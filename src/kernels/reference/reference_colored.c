/* The reference kernels for colored triangles. */
#include "kernels/reference/reference.h"

typedef struct {
  size_t place, index, value;
} Offsets;

/* Steps over the next slice in this direction, and gives where that slice begins. */
static Offsets Advance(ColoredSlice slice, bool is_upper, bool descends, Offsets *at)
{
  const size_t  length = slice.lengths[is_upper];
  const Offsets before = *at, size = {(size_t)GROUP_LANES * slice.height, GROUP_LANES * length << slice.wide,
                                      ColoredValueCount(length, slice.height)};

  if (descends) return *at = (Offsets){at->place - size.place, at->index - size.index, at->value - size.value};
  *at = (Offsets){at->place + size.place, at->index + size.index, at->value + size.value};
  return before;
}

static inline void Subtract(Relaxation task, bool transposed, size_t row, size_t column, float value)
{
  task.y[transposed ? column : row] -= (KERNEL_REAL)value * task.x[transposed ? row : column];
}

/* Of the row that its node solves in this turn. */
static inline size_t PlaceInTurn(const ColoredTriangle *triangle, ColoredSlice slice, size_t turn)
{
  return GROUP_LANES * (triangle->is_upper ? slice.height - 1 - turn : turn);
}

static void RelaxRow(const ColoredTriangle *triangle, ColoredSlice slice, Offsets at, size_t lane, size_t turn,
                     bool transposed, Relaxation task)
{
  const size_t length = slice.lengths[triangle->is_upper], place = PlaceInTurn(triangle, slice, turn) + lane;
  const float *values = triangle->values + at.value;

  for (size_t step = 0; step < length; step++) {
    const ptrdiff_t index = ColoredIndex(triangle->indices + at.index, step * GROUP_LANES + lane, slice.wide);

    Subtract(task, transposed, at.place + place, at.place + (size_t)index,
             values[step * slice.height * GROUP_LANES + place]);
  }
  values += GROUP_LANES * (length * slice.height + turn * (turn - 1) / 2) + lane;
  for (size_t earlier = 0; earlier < turn; earlier++)
    Subtract(task, transposed, at.place + place, at.place + PlaceInTurn(triangle, slice, earlier) + lane,
             values[earlier * GROUP_LANES]);
}

static void Relax(const ColoredTriangle *triangle, bool transposed, Relaxation task)
{
  const bool descends = triangle->is_upper != transposed;
  Offsets    next     = {0};

  if (descends) next = (Offsets){triangle->place_count, triangle->index_count, triangle->value_count};
  for (size_t place = 0; place < triangle->place_count; place++)
    task.y[place] = (task.b ? task.b[place] : 0) + (task.c ? task.weight * task.c[place] : 0);
  for (size_t done = 0; done < triangle->slice_count; done++) {
    const ColoredSlice slice = triangle->slices[descends ? triangle->slice_count - 1 - done : done];
    const Offsets      at    = Advance(slice, triangle->is_upper, descends, &next);

    for (size_t turn = 0; turn < slice.height; turn++)
      for (size_t lane = 0; lane < GROUP_LANES; lane++)
        RelaxRow(triangle, slice, at, lane, transposed ? slice.height - 1 - turn : turn, transposed, task);
  }
}

void ReferenceRelax(const ColoredTriangle *triangle, Relaxation task)
{
  Relax(triangle, false, task);
}

void ReferenceRelaxTransposed(const ColoredTriangle *triangle, Relaxation task)
{
  Relax(triangle, true, task);
}
