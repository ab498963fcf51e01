/* Boxes of points on the device. */
#include "pencil/grid/copy.h"

/* Sorts the axes so that neighbouring threads write neighbouring elements, and joins those that run on. */
PetscErrorCode DeviceCopyBox(BoxCopy box)
{
  BoxCopy joined = box;

  PetscFunctionBegin;
  joined.count      = 1;
  joined.axis_count = 0;
  for (int axis = 0; axis < box.axis_count; axis++) joined.count *= box.extents[axis];
  if (!joined.count) PetscFunctionReturn(PETSC_SUCCESS);
  for (int next = 0; next >= 0;) {
    const int last = joined.axis_count - 1;

    next = -1;
    for (int axis = 0; axis < box.axis_count; axis++)
      if (box.extents[axis] > 1 && (next < 0 || box.to_strides[axis] < box.to_strides[next])) next = axis;
    if (next < 0) break;
    if (last >= 0 && box.to_strides[next] == joined.to_strides[last] * joined.extents[last] &&
        box.from_strides[next] == joined.from_strides[last] * joined.extents[last])
      joined.extents[last] *= box.extents[next];
    else {
      joined.extents[last + 1]      = box.extents[next];
      joined.from_strides[last + 1] = box.from_strides[next];
      joined.to_strides[last + 1]   = box.to_strides[next];
      joined.axis_count++;
    }
    box.extents[next] = 1;
  }
  DeviceLaunch(copy_box, joined.count, &joined);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CopyRegionOnDevice(RegionCopy copy, CopyMode mode)
{
  const size_t dof = (size_t)copy.dof;
  BoxCopy      box = {.axis_count      = 4,
                      .extents[3]      = dof,
                      .from_strides[3] = 1,
                      .to_strides[3]   = 1,
                      .scale           = 1,
                      .adds            = mode == COPY_ADDING};

  if (!BoxPoints(copy.region)) return PETSC_SUCCESS;
  box.from = copy.from + (size_t)LayoutOffset(copy.from_layout, copy.region.start) * dof;
  box.to   = copy.to + (size_t)LayoutOffset(copy.to_layout, copy.region.start) * dof;
  for (int axis = 0; axis < 3; axis++) {
    box.extents[axis]      = (size_t)copy.region.count[axis];
    box.from_strides[axis] = (size_t)copy.from_layout->stride[axis] * dof;
    box.to_strides[axis]   = (size_t)copy.to_layout->stride[axis] * dof;
  }
  return DeviceCopyBox(box);
}
