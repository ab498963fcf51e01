/*
  A triangle in levels. Within a window of rows, a row's level is one above the highest of those that it needs. Rows of
  one level and of similar length then share a group, so that none waits for another, and one loop serves them all.
*/
#include "sparse/triangular/layouts.h"
#include "sparse/triangular/window.h"

enum {
  LENGTH_KEYS = 256 /* longer rows sort as equals */
};

typedef struct {
  PetscInt first, count;
  uint16_t levels[GROUP_WINDOW], lengths[GROUP_WINDOW], keys[GROUP_WINDOW];
  uint16_t orders[2][GROUP_WINDOW];
  size_t   entries; /* of all windows so far */
} Window;

static inline bool IsKept(const TriangleRows *rows, PetscInt entry, bool drops_zeros)
{
  return !drops_zeros || rows->values[entry] != 0;
}

static void FindLevels(const TriangleRows *rows, bool drops_zeros, Window *window)
{
  for (PetscInt done = 0; done < window->count; done++) {
    const PetscInt place = rows->is_upper ? window->count - 1 - done : done, row = window->first + place;
    int            level = 0, length = 0;

    window->levels[place] = 0;
    for (PetscInt entry = rows->begins[row]; entry < rows->ends[row]; entry++) {
      const size_t other   = (size_t)(rows->columns[entry] - window->first);
      const bool   is_kept = IsKept(rows, entry, drops_zeros);
      const int    above   = (window->levels[other % GROUP_WINDOW] + 1) * (is_kept & (other < (size_t)window->count));

      level = PetscMax(level, above);
      length += is_kept;
    }
    window->levels[place]    = (uint16_t)level;
    window->lengths[place]   = (uint16_t)length;
    window->keys[place]      = (uint16_t)(LENGTH_KEYS - 1 - PetscMin(length, LENGTH_KEYS - 1));
    window->orders[0][place] = (uint16_t)place;
    window->entries += (size_t)length;
  }
}

/* The first lane is the longest, and the others take their padding from it. */
static PetscErrorCode AppendLanes(const TriangleRows *rows, const PetscInt lanes[], int count, PetscInt length,
                                  PackedTriangle *triangle)
{
  PetscInt  lowest = lanes[0], highest = lanes[0];
  uint16_t *indices = NULL;
  RowGroup  group;

  for (int lane = 0; lane < count; lane++) {
    lowest  = PetscMin(lowest, lanes[lane]);
    highest = PetscMax(highest, lanes[lane]);
    for (PetscInt entry = rows->begins[lanes[lane]]; entry < rows->ends[lanes[lane]]; entry++) {
      lowest  = PetscMin(lowest, rows->columns[entry]);
      highest = PetscMax(highest, rows->columns[entry]);
    }
  }
  PetscCall(AppendGroup(triangle, 0, length, lowest, highest, &group, &indices));
  for (size_t lane = 0; lane < GROUP_LANES; lane++) {
    const PetscInt row   = lanes[lane < (size_t)count ? lane : 0];
    size_t         place = GROUP_LANES + lane;

    SetGroupIndex(group, indices, lane, row);
    for (PetscInt entry = rows->begins[row]; entry < rows->ends[row]; entry++) {
      if (!IsKept(rows, entry, triangle->drops_zeros)) continue;
      SetGroupIndex(group, indices, place, rows->columns[entry]);
      place += GROUP_LANES;
    }
    for (; place < ((size_t)length + 1) * GROUP_LANES; place += GROUP_LANES)
      SetGroupIndex(group, indices, place, group.base + (PetscInt)GroupIndex(indices, place - lane, group.wide));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode AppendWindow(const TriangleRows *rows, Window *window, PackedTriangle *triangle)
{
  const uint16_t *order = window->orders[0];

  FindLevels(rows, triangle->drops_zeros, window);
  SortByKeys(window->count, window->keys, LENGTH_KEYS, window->orders[0], window->orders[1]);
  SortByKeys(window->count, window->levels, window->count, window->orders[1], window->orders[0]);
  for (PetscInt next = 0; next < window->count;) {
    const int level              = window->levels[order[next]];
    PetscInt  lanes[GROUP_LANES] = {0}, longest = -1;
    int       count = 0;

    for (; count < GROUP_LANES && next < window->count && window->levels[order[next]] == level; count++, next++) {
      const bool is_longest = window->lengths[order[next]] > longest;

      if (is_longest && count) lanes[count] = lanes[0];
      lanes[is_longest ? 0 : count] = window->first + order[next];
      longest                       = PetscMax(longest, window->lengths[order[next]]);
    }
    PetscCall(AppendLanes(rows, lanes, count, longest, triangle));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode LevelsAnalyse(const TriangleRows *rows, PackedTriangle *triangle, double *share)
{
  Window *window;

  PetscFunctionBegin;
  PetscCall(PetscNew(&window));
  for (PetscInt done = 0; done < rows->count; done += window->count) {
    window->count = PetscMin(rows->count - done, GROUP_WINDOW);
    window->first = rows->is_upper ? rows->count - done - window->count : done;
    PetscCall(AppendWindow(rows, window, triangle));
  }
  *share = (double)(window->entries + (size_t)rows->count) /
           (double)(triangle->values.count + GROUP_LANES * triangle->groups.count);
  PetscCall(PetscFree(window));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The indices and the values begin at the lane's first entry. Gives false if an entry has no place. */
static inline bool FillLane(const TriangleRows *rows, PetscInt row, PetscScalar factor, RowGroup group,
                            bool drops_zeros, const uint16_t indices[], PetscScalar values[])
{
  const size_t end   = (size_t)group.length * GROUP_LANES;
  size_t       place = 0;

  for (PetscInt entry = rows->begins[row]; entry < rows->ends[row]; entry++) {
    if (!drops_zeros ||
        (place < end && group.base + (PetscInt)GroupIndex(indices, place, group.wide) == rows->columns[entry])) {
      values[place] = factor * rows->values[entry];
      place += GROUP_LANES;
    } else if (rows->values[entry] != 0) return false;
  }
  return true;
}

PetscErrorCode LevelsFill(const TriangleRows *given, PackedTriangle *triangle, bool *fits)
{
  const TriangleRows rows    = *given;
  const RowGroup    *groups  = triangle->groups.items;
  const uint16_t    *indices = triangle->indices.items;
  PetscScalar       *values = triangle->values.items, *pivots = triangle->pivots.items;

  *fits = true;
  for (const RowGroup *group = groups; *fits && group < groups + triangle->groups.count; group++) {
    const size_t places = (size_t)group->length * GROUP_LANES;

    PetscCall(PetscArrayzero(values, places));
    for (size_t lane = 0; lane < GROUP_LANES; lane++) {
      const PetscInt row      = group->base + (PetscInt)GroupIndex(indices, lane, group->wide);
      const bool     is_spare = lane && GroupIndex(indices, lane, group->wide) == GroupIndex(indices, 0, group->wide);
      const RowScale scale    = ScaleOfRow(&rows, row);

      if (triangle->has_pivots) *pivots++ = scale.pivot;
      if (!is_spare)
        *fits &= FillLane(&rows, row, scale.factor, *group, triangle->drops_zeros,
                          indices + ((GROUP_LANES + lane) << group->wide), values + lane);
    }
    indices += (GROUP_LANES + places) << group->wide;
    values += places;
  }
  return PETSC_SUCCESS;
}
