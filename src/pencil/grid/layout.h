/* Boxes of grid points, and how one lies in memory. Axes are numbered x, y, z. */
#pragma once

#include "base/compat.h"

typedef struct {
  PetscInt start[3], count[3];
} Box;

/* A point is `dof` scalars side by side. */
typedef struct {
  Box      box;
  PetscInt order[3];  /* the axes, fastest first */
  PetscInt extent[3]; /* the box's counts with their padding */
  int64_t  stride[3], points;
  int64_t  origin; /* where the box's first point lies; 0 unless the box is a part of the array */
} Layout;

/* An array, and where its points lie. */
typedef struct {
  const Layout *layout;
  PetscScalar  *values;
} Field;

/* A part of a field, where it can be read. */
typedef struct {
  Layout             layout;
  const PetscScalar *values;
} Patch;

static inline int64_t BoxPoints(Box box)
{
  return (int64_t)box.count[0] * box.count[1] * box.count[2];
}

static inline Box BoxIntersection(Box left, Box right)
{
  Box both;

  for (int axis = 0; axis < 3; axis++) {
    const PetscInt end = PetscMin(left.start[axis] + left.count[axis], right.start[axis] + right.count[axis]);

    both.start[axis] = PetscMax(left.start[axis], right.start[axis]);
    both.count[axis] = PetscMax(end - both.start[axis], 0);
  }
  return both;
}

static inline bool BoxSpans(const Box *box, int axis, PetscInt place)
{
  return place >= box->start[axis] && place < box->start[axis] + box->count[axis];
}

static inline bool BoxHolds(const Box *box, const PetscInt point[3])
{
  return BoxSpans(box, 0, point[0]) && BoxSpans(box, 1, point[1]) && BoxSpans(box, 2, point[2]);
}

/* The padding may be NULL. An empty box gets none. */
static inline Layout LayoutOf(Box box, const PetscInt order[3], const PetscInt padding[3])
{
  Layout layout = {.box = box, .points = 1};

  for (int i = 0; i < 3; i++) {
    const PetscInt axis = order[i];

    layout.order[i]     = axis;
    layout.extent[axis] = box.count[axis] + (padding && BoxPoints(box) ? padding[axis] : 0);
    layout.stride[axis] = layout.points;
    layout.points *= layout.extent[axis];
  }
  return layout;
}

/* In points. */
static inline int64_t LayoutOffset(const Layout *layout, const PetscInt point[3])
{
  int64_t offset = layout->origin;

  for (int axis = 0; axis < 3; axis++) offset += (point[axis] - layout->box.start[axis]) * layout->stride[axis];
  return offset;
}

/* The same array, seen as a box inside it. */
static inline Layout LayoutPart(const Layout *whole, Box box)
{
  Layout part = *whole;

  part.box    = box;
  part.origin = BoxPoints(box) ? LayoutOffset(whole, box.start) : 0;
  return part;
}

/* The point at an offset from the origin; one in the padding lies outside the box. */
static inline void LayoutPoint(const Layout *layout, int64_t offset, PetscInt point[3])
{
  for (int axis = 0; axis < 3; axis++)
    point[axis] = layout->box.start[axis] + (PetscInt)(offset / layout->stride[axis] % layout->extent[axis]);
}

extern const PetscInt natural_order[3];
