/* The order of a sweep: window by window, and color by color within each. Nodes of like lengths share a slice. */
#include "amg/ssor.h"
#include "sparse/triangular/window.h"

enum {
  /* Each color passes over the whole window's neighbours, which must stay in the first cache. Fewer would add padding. */
  WINDOW_NODES = 256,
  WINDOW_ROWS  = WINDOW_NODES * MAX_HEIGHT,
  SPARE_MASKS  = 8, /* for the rows outside; with one, each write would wait for the last */
  COLORS       = 64,
  BEFORE       = 0, /* the color of the earlier windows' rows; this one's count from 1 */
  AFTER        = UINT8_MAX,
  LENGTH_KEYS  = 256, /* longer rows sort as equals */
  CLASS_KEYS   = (COLORS + 1) * (MAX_HEIGHT + 1)
};

typedef struct {
  PetscInt first, end, count; /* two rows, and the number of nodes */
  PetscInt rows[WINDOW_NODES];
  uint8_t  heights[WINDOW_NODES];
  uint32_t lengths[2][WINDOW_NODES];
  uint16_t keys[3][WINDOW_NODES], orders[2][WINDOW_NODES];
  uint64_t barred[WINDOW_ROWS + SPARE_MASKS]; /* the colors of the rows that refer to each */
  uint64_t bits[AFTER + 1];
} Window;

/* Rows that are mostly stored zeros do better apart, where those can be dropped. */
static int FindHeight(const CsrMatrix *matrix, PetscInt row)
{
  PetscInt zeros  = 0;
  int      height = 1;

  while (height < MAX_HEIGHT && row + height < matrix->row_count && CsrRowRepeats(matrix, row + height)) height++;
  if (height == 1) return 1;
  for (PetscInt entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
    zeros += matrix->values[entry] == 0;
  return 5 * zeros > 3 * CsrRowLength(matrix, row) ? 1 : height;
}

/* The window ends early if the colors run out. */
static void ColorWindow(const CsrMatrix *matrix, Window *window, uint8_t colors[])
{
  const PetscInt first = window->end, *columns = matrix->columns;
  PetscInt       row = first;

  window->first = first;
  window->count = 0;
  memset(window->barred, 0, sizeof(window->barred));
  while (row < matrix->row_count && window->count < WINDOW_NODES) {
    const PetscInt begin = matrix->row_starts[row], end = matrix->row_starts[row + 1];
    const int      height = FindHeight(matrix, row);
    uint64_t       taken  = 0;

    for (int i = 0; i < height; i++) taken |= window->barred[row - first + i];
    for (PetscInt entry = begin; entry < end; entry++) taken |= window->bits[colors[columns[entry]]];
    if (!~taken) break;
    const int color = __builtin_ctzll(~taken) + 1;
    /* The pattern need not be symmetric. */
    for (PetscInt entry = begin; entry < end; entry++)
      window->barred[PetscMin((size_t)(columns[entry] - first), WINDOW_ROWS + (size_t)entry % SPARE_MASKS)] |=
          window->bits[color];
    window->rows[window->count]      = row;
    window->heights[window->count++] = (uint8_t)height;
    for (int i = 0; i < height; i++) colors[row++] = (uint8_t)color;
  }
  window->end = row;
}

static void MeasureNodes(const CsrMatrix *matrix, const uint8_t colors[], Window *window)
{
  for (PetscInt node = 0; node < window->count; node++) {
    const PetscInt row = window->rows[node], length = CsrRowLength(matrix, row);
    const int      height = window->heights[node], color = colors[row];
    uint32_t       lower = 0, upper = 0;

    for (PetscInt entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++) {
      if (!NodeHasValue(matrix, entry, length, height)) continue;
      lower += colors[matrix->columns[entry]] < color;
      upper += colors[matrix->columns[entry]] > color;
    }
    window->lengths[LOWER][node] = lower;
    window->lengths[UPPER][node] = upper;
    window->keys[0][node]        = (uint16_t)PetscMin(upper, LENGTH_KEYS - 1);
    window->keys[1][node]        = (uint16_t)PetscMin(lower, LENGTH_KEYS - 1);
    window->keys[2][node]        = (uint16_t)(color * (MAX_HEIGHT + 1) + height);
    window->orders[0][node]      = (uint16_t)node;
  }
}

static PetscErrorCode AppendSlices(const Window *window, const uint16_t order[], Ssor *ssor, Array *lanes)
{
  for (PetscInt next = 0; next < window->count;) {
    const int class = window->keys[2][order[next]];
    ColoredSlice *slice;
    PetscInt     *rows;

    PetscCall(ArrayExtend(&ssor->slices, 1, &slice));
    PetscCall(ArrayExtend(lanes, GROUP_LANES, &rows));
    *slice = (ColoredSlice){.height = window->heights[order[next]]};
    for (int lane = 0; lane < GROUP_LANES; lane++) {
      rows[lane] = SPARE_LANE;
      if (next == window->count || window->keys[2][order[next]] != class) continue;
      const int node = order[next++];

      rows[lane] = window->rows[node];
      for (int side = 0; side < 2; side++)
        slice->lengths[side] = PetscMax(slice->lengths[side], window->lengths[side][node]);
      for (int i = 0; i < slice->height; i++)
        ssor->places[rows[lane] + i] = (PetscInt)ssor->place_count + GROUP_LANES * i + lane;
    }
    ssor->place_count += (size_t)GROUP_LANES * slice->height;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode SsorFindOrder(const CsrMatrix *matrix, Ssor *ssor, Array *lanes)
{
  Window  *window;
  uint8_t *colors;

  PetscFunctionBegin;
  PetscCall(PetscNew(&window));
  PetscCall(PetscMalloc1(matrix->row_count + 1, &colors));
  memset(colors, AFTER, (size_t)matrix->row_count);
  for (int color = 1; color <= COLORS; color++) window->bits[color] = (uint64_t)1 << (color - 1);
  while (window->end < matrix->row_count) {
    ColorWindow(matrix, window, colors);
    MeasureNodes(matrix, colors, window);
    for (int key = 0; key < 3; key++)
      SortByKeys(window->count, window->keys[key], key < 2 ? LENGTH_KEYS : CLASS_KEYS, window->orders[key % 2],
                 window->orders[1 - key % 2]);
    PetscCall(AppendSlices(window, window->orders[1], ssor, lanes));
    memset(colors + window->first, BEFORE, (size_t)(window->end - window->first));
  }
  PetscCall(PetscFree(colors));
  PetscCall(PetscFree(window));
  PetscFunctionReturn(PETSC_SUCCESS);
}
