#include "pencil/grid/decomposition.h"

Decomposition DecompositionDefault(void)
{
  return (Decomposition){
      .dof = 1, .grid = {PETSC_DECIDE, PETSC_DECIDE}, .order = {{0, 1, 2}, {0, 1, 2}, {0, 1, 2}}, .corners = true};
}

/* Of the two split axes, the lower is split over rows. */
static int SplitAxis(int alignment, int direction)
{
  return direction ? 2 - (alignment == 2) : alignment == 0;
}

static PetscInt EvenStart(PetscInt length, PetscInt parts, PetscInt part, bool remainder_last)
{
  const PetscInt remainder = length % parts;

  return part * (length / parts) +
         (remainder_last ? PetscMax(0, part - (parts - remainder)) : PetscMin(part, remainder));
}

/* Points beyond the distributed size go to the last part that has any. */
static PetscInt PartStart(const Decomposition *decomposition, int axis, PetscInt parts, PetscInt part)
{
  const PetscInt size   = decomposition->size[axis],
                 length = decomposition->distributed_size[axis] ? decomposition->distributed_size[axis] : size;
  const PetscInt start  = EvenStart(length, parts, part, decomposition->remainder_last);

  return start == length ? size : PetscMin(start, size);
}

static PetscMPIInt RankAt(const Decomposition *decomposition, const PetscInt place[2])
{
  const PetscInt *grid = decomposition->grid;

  return (PetscMPIInt)(decomposition->column_major ? place[1] * grid[0] + place[0] : place[0] * grid[1] + place[1]);
}

static PetscInt PlaceOf(const Decomposition *decomposition, PetscMPIInt rank, int direction)
{
  const int fastest = !decomposition->column_major;

  return direction == fastest ? rank % decomposition->grid[fastest] : rank / decomposition->grid[fastest];
}

Box PencilBox(const Decomposition *decomposition, int alignment, PetscMPIInt rank)
{
  Box box = {{0}, {0}};

  box.count[alignment] = decomposition->size[alignment];
  for (int direction = 0; direction < 2; direction++) {
    const int      axis  = SplitAxis(alignment, direction);
    const PetscInt parts = decomposition->grid[direction], part = PlaceOf(decomposition, rank, direction);

    box.start[axis] = PartStart(decomposition, axis, parts, part);
    box.count[axis] = PartStart(decomposition, axis, parts, part + 1) - box.start[axis];
  }
  return box;
}

Layout PencilLayout(const Decomposition *decomposition, int alignment, PetscMPIInt rank)
{
  return LayoutOf(PencilBox(decomposition, alignment, rank), decomposition->order[alignment], decomposition->padding);
}

PetscErrorCode PencilLayouts(const Decomposition *decomposition, int alignment, Layout **layouts)
{
  const PetscInt ranks = decomposition->grid[0] * decomposition->grid[1];

  PetscCall(PetscMalloc1(ranks, layouts));
  for (PetscMPIInt rank = 0; rank < ranks; rank++) (*layouts)[rank] = PencilLayout(decomposition, alignment, rank);
  return PETSC_SUCCESS;
}

Decomposition DecompositionTransposed(const Decomposition *decomposition)
{
  Decomposition transposed = *decomposition;

  transposed.grid[0]      = decomposition->grid[1];
  transposed.grid[1]      = decomposition->grid[0];
  transposed.column_major = !decomposition->column_major;
  return transposed;
}

Layout GhostedLayout(const Decomposition *decomposition, int alignment, PetscMPIInt rank)
{
  Box box = PencilBox(decomposition, alignment, rank);

  for (int axis = 0; BoxPoints(box) && axis < 3; axis++) {
    const bool     unbounded  = decomposition->periodic[axis] || decomposition->ghosted;
    const PetscInt width      = decomposition->halo_width[axis],
                   room_above = decomposition->size[axis] - box.start[axis] - box.count[axis];
    const PetscInt below      = unbounded ? width : PetscMin(width, box.start[axis]),
                   above      = unbounded ? width : PetscMin(width, room_above);

    box.start[axis] -= below;
    box.count[axis] += below + above;
  }
  return LayoutOf(box, decomposition->order[alignment], decomposition->padding);
}

PetscMPIInt PencilOwner(const Decomposition *decomposition, int alignment, const PetscInt point[3])
{
  PetscInt place[2] = {0, 0};

  for (int direction = 0; direction < 2; direction++) {
    const int      axis  = SplitAxis(alignment, direction);
    const PetscInt parts = decomposition->grid[direction];

    for (PetscInt end = parts; end - place[direction] > 1;) {
      const PetscInt middle = (place[direction] + end) / 2;

      if (PartStart(decomposition, axis, parts, middle) <= point[axis]) place[direction] = middle;
      else end = middle;
    }
  }
  return RankAt(decomposition, place);
}

bool GridIsAllowed(const Decomposition *decomposition, PetscMPIInt ranks, PetscInt rows)
{
  const PetscInt *grid = decomposition->grid;

  return ranks % rows == 0 && (grid[0] == PETSC_DECIDE || grid[0] == rows) &&
         (grid[1] == PETSC_DECIDE || grid[1] == ranks / rows);
}

/* Whether every group of ranks that differ only in this direction lies inside one node. */
static bool StaysInNodes(const Decomposition *decomposition, const Topology *topology, int direction)
{
  for (PetscMPIInt rank = 0; topology && rank < topology->size; rank++) {
    PetscInt place[2] = {PlaceOf(decomposition, rank, 0), PlaceOf(decomposition, rank, 1)};

    place[direction] = 0;
    if (topology->node_of[rank] != topology->node_of[RankAt(decomposition, place)]) return false;
  }
  return true;
}

enum {
  CRITERIA = 3
};

/* Lower is better, the first criterion before the next. */
static void RateGrid(const Decomposition *decomposition, const Topology *topology, double costs[CRITERIA])
{
  const PetscInt *grid = decomposition->grid, *size = decomposition->size;
  const double    ranks = (double)grid[0] * (double)grid[1];

  for (int i = 0; i < CRITERIA; i++) costs[i] = 0;
  for (int alignment = 0; alignment < 3; alignment++)
    costs[0] += ranks - (double)PetscMin(grid[0], size[SplitAxis(alignment, 0)]) *
                            (double)PetscMin(grid[1], size[SplitAxis(alignment, 1)]);
  for (int direction = 0; direction < 2; direction++) {
    if (StaysInNodes(decomposition, topology, direction)) continue;
    costs[1]++;
    costs[2] += (double)grid[direction];
  }
}

PetscInt GridDefaultRows(const Decomposition *decomposition, PetscMPIInt ranks, const Topology *topology)
{
  Decomposition candidate      = *decomposition;
  double        best[CRITERIA] = {0}, costs[CRITERIA];
  PetscInt      best_rows      = 0;

  for (PetscInt rows = 1; rows <= ranks; rows++) {
    int first = 0;

    if (!GridIsAllowed(decomposition, ranks, rows)) continue;
    candidate.grid[0] = rows;
    candidate.grid[1] = ranks / rows;
    RateGrid(&candidate, topology, costs);
    while (first < CRITERIA - 1 && costs[first] == best[first]) first++;
    if (best_rows && costs[first] >= best[first]) continue;
    best_rows = rows;
    memcpy(best, costs, sizeof(best));
  }
  return best_rows;
}

/* Whole planes if there are enough. Otherwise each plane's rows are shared among some of the ranks. */
Box NaturalBox(const PetscInt size[3], PetscMPIInt ranks, PetscMPIInt rank)
{
  const PetscInt sharers = PetscMax(1, ranks / size[2]), groups = ranks / sharers,
                 group       = PetscMin(rank / sharers, groups);
  const PetscInt first_row   = EvenStart(size[1], sharers, rank % sharers, false),
                 first_plane = EvenStart(size[2], groups, group, false);

  return (Box){{0, first_row, first_plane},
               {size[0], EvenStart(size[1], sharers, rank % sharers + 1, false) - first_row,
                EvenStart(size[2], groups, PetscMin(group + 1, groups), false) - first_plane}};
}
