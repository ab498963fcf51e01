#include "pencil/grid/ghosts.h"

#include "base/list.h"

/* Remembers the last owner, since the next point usually has the same. */
typedef struct {
  const Decomposition *decomposition;
  GhostKind            kind;
  PetscMPIInt          rank;
  Box                  owned;
  Layout               layout;
} Finder;

/* Gives false for a point beyond a boundary that is not periodic. `home` picks the owner along the other axes. */
static bool FindSource(Finder *finder, const PetscInt point[3], const PetscInt home[3], PetscSFNode *source)
{
  const Decomposition *decomposition = finder->decomposition;
  const GhostKind      kind          = finder->kind;
  PetscInt             owned[3], stored[3];

  for (int axis = 0; axis < 3; axis++) {
    const PetscInt size = decomposition->size[axis];

    owned[axis] = stored[axis] = point[axis];
    if (kind.axis != ALL_AXES && kind.axis != axis) owned[axis] = home[axis];
    else if (point[axis] < 0 || point[axis] >= size) {
      if (!decomposition->periodic[axis]) return false;
      owned[axis] = stored[axis] = point[axis] % size + (point[axis] % size < 0 ? size : 0);
    }
  }
  if (!BoxHolds(&finder->owned, owned)) {
    finder->rank   = PencilOwner(decomposition, kind.alignment, owned);
    finder->owned  = PencilBox(decomposition, kind.alignment, finder->rank);
    finder->layout = (kind.from_ghosted ? GhostedLayout : PencilLayout)(decomposition, kind.alignment, finder->rank);
  }
  *source = (PetscSFNode){finder->rank, (PetscInt)LayoutOffset(&finder->layout, stored)};
  return true;
}

static bool IsWanted(const Decomposition *decomposition, GhostKind kind, const Box *owned, const PetscInt point[3])
{
  const int outside = !BoxSpans(owned, 0, point[0]) + !BoxSpans(owned, 1, point[1]) + !BoxSpans(owned, 2, point[2]);

  if (kind.axis != ALL_AXES && BoxSpans(owned, kind.axis, point[kind.axis])) return false;
  return decomposition->corners ? outside > 0 : outside == 1;
}

PetscErrorCode GhostsList(const Decomposition *decomposition, GhostKind kind, PetscMPIInt rank, PetscInt *count,
                          PetscInt **places, PetscSFNode **sources)
{
  const Box      owned   = PencilBox(decomposition, kind.alignment, rank);
  const Layout   ghosted = GhostedLayout(decomposition, kind.alignment, rank);
  const PetscInt fast = ghosted.order[0], middle = ghosted.order[1], slow = ghosted.order[2];
  Finder         finder = {.decomposition = decomposition, .kind = kind};
  PetscInt       point[3], source_count = 0;

  PetscFunctionBegin;
  *count   = 0;
  *places  = NULL;
  *sources = NULL;
  for (int64_t row = 0; BoxPoints(owned) && row < (int64_t)ghosted.box.count[middle] * ghosted.box.count[slow]; row++) {
    point[middle]     = ghosted.box.start[middle] + (PetscInt)(row % ghosted.box.count[middle]);
    point[slow]       = ghosted.box.start[slow] + (PetscInt)(row / ghosted.box.count[middle]);
    const bool inside = BoxSpans(&owned, (int)middle, point[middle]) && BoxSpans(&owned, (int)slow, point[slow]);

    for (point[fast] = ghosted.box.start[fast]; BoxSpans(&ghosted.box, (int)fast, point[fast]); point[fast]++) {
      PetscSFNode source;

      if (inside && point[fast] == owned.start[fast]) point[fast] += owned.count[fast] - 1;
      if (!IsWanted(decomposition, kind, &owned, point) || !FindSource(&finder, point, owned.start, &source)) continue;
      ListAppend(*places, *count, (PetscInt)LayoutOffset(&ghosted, point));
      ListAppend(*sources, source_count, source);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GhostsNumber(const Decomposition *decomposition, int alignment, const Layout *layout, PetscInt **numbers)
{
  const PetscMPIInt ranks  = (PetscMPIInt)(decomposition->grid[0] * decomposition->grid[1]);
  Finder            finder = {.decomposition = decomposition, .kind = {alignment, ALL_AXES, false}};
  PetscInt         *firsts;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(ranks + 1, &firsts));
  for (PetscMPIInt rank = 0; rank < ranks; rank++)
    firsts[rank + 1] = firsts[rank] + (PetscInt)PencilLayout(decomposition, alignment, rank).points;
  PetscCall(PetscMalloc1(layout->points, numbers));
  for (int64_t place = 0; place < layout->points; place++) {
    PetscInt    point[3];
    PetscSFNode source;

    LayoutPoint(layout, place, point);
    (*numbers)[place] = BoxHolds(&layout->box, point) && FindSource(&finder, point, point, &source)
                            ? firsts[source.rank] + source.index
                            : -1;
  }
  PetscCall(PetscFree(firsts));
  PetscFunctionReturn(PETSC_SUCCESS);
}
