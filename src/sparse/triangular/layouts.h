/* The three layouts of a packed triangle. Each has a file of its own, and a row in the table of triangles.c. */
#pragma once

#include "sparse/formats/packed.h"
#include "sparse/triangular/halves.h"

typedef enum {
  LAYOUT_NONE,
  LAYOUT_DIAGONALS, /* for stencils */
  LAYOUT_NODES,     /* for several unknowns a point */
  LAYOUT_LEVELS     /* for the rest */
} TriangleLayout;

/* Starts as zero. Each row is divided by its pivot. */
typedef struct {
  TriangleLayout layout;
  bool           is_upper, has_pivots, drops_zeros;
  PetscInt       row_count;
  PackedMatrix   packed; /* the diagonals */
  Rows           rest;
  Array          groups, indices, values, pivots; /* the nodes or the levels */
} PackedTriangle;

/* Lays out the pattern, and gives the share of the entries that the layout serves at full speed. */
typedef PetscErrorCode TriangleAnalyseFn(const TriangleRows *rows, PackedTriangle *triangle, double *share);
/* Leaves *fits false for a singular block of pivots, and for a dropped zero that is zero no longer. */
typedef PetscErrorCode TriangleFillFn(const TriangleRows *rows, PackedTriangle *triangle, bool *fits);

TriangleAnalyseFn DiagonalsAnalyse, NodesAnalyse, LevelsAnalyse;
TriangleFillFn    DiagonalsFill, NodesFill, LevelsFill;

/* Whether the row has the columns of the one before it: moved on by one, or apart from the entry that joins them. */
bool RowContinuesDiagonals(const TriangleRows *rows, PetscInt row);
bool RowContinuesNode(const TriangleRows *rows, PetscInt row);

/* Appends a group whose indices lie between these two, and gives room for them. */
static inline PetscErrorCode AppendGroup(PackedTriangle *triangle, int height, PetscInt length, PetscInt lowest,
                                         PetscInt highest, RowGroup *group, uint16_t **indices)
{
  const size_t lanes = height ? 1 : GROUP_LANES, rows = height ? (size_t)height : GROUP_LANES;
  RowGroup    *stored;

  *group = (RowGroup){lowest, (uint16_t)length, (uint8_t)height, highest - lowest > UINT16_MAX};
  PetscCall(ArrayExtend(&triangle->groups, 1, &stored));
  *stored = *group;
  /* These two get their memory once they are counted. */
  triangle->values.count += rows * (size_t)length;
  if (triangle->has_pivots) triangle->pivots.count += height ? rows * rows : rows;
  return ArrayExtend(&triangle->indices, lanes * ((size_t)length + 1) << group->wide, indices);
}

static inline void SetGroupIndex(RowGroup group, uint16_t indices[], size_t place, PetscInt index)
{
  const uint32_t offset = (uint32_t)(index - group.base);

  if (group.wide) memcpy(indices + 2 * place, &offset, sizeof(offset));
  else indices[place] = (uint16_t)offset;
}
