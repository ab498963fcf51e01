/* Boxes of points on the device. */
#include "pencil/grid/copy.h"

enum {
  RUN_BITS = 5 /* a tile's runs need be no longer than a warp's load */
};

/* Up to this many more bits for a tiled axis, as far as its extent fills them. Gives how many it took. */
static uint32_t GrowTile(TiledCopy *copy, int axis, uint32_t most)
{
  uint32_t taken = 0;

  for (; taken < most && 1U << copy->axes[axis].bits < copy->axes[axis].extent; taken++) copy->axes[axis].bits++;
  return taken;
}

/* The box's axes are in the target's order. Gives them in that of TiledCopy, with -1 for one of a single element. */
static void OrderForTiles(const BoxCopy *box, int order[BOX_AXES + 1])
{
  int count = 0, fastest = 0, next = -1;

  for (int axis = 1; axis < box->axis_count; axis++)
    if (box->from_strides[axis] < box->from_strides[fastest]) fastest = axis;
  const int target_next = fastest ? 0 : 1;
  for (int axis = target_next + 1; axis < box->axis_count; axis++)
    if (next < 0 || box->from_strides[axis] < box->from_strides[next]) next = axis;
  order[count++] = fastest ? -1 : 0;
  order[count++] = target_next < box->axis_count ? target_next : -1;
  order[count++] = next;
  for (int axis = target_next + 1; axis < box->axis_count; axis++)
    if (axis != next) order[count++] = axis;
  while (count <= BOX_AXES) order[count++] = -1;
}

static PetscErrorCode CopyByTiles(const BoxCopy *box)
{
  TiledCopy copy = {.axis_count = TILED_AXES, .from = box->from, .to = box->to, .scale = box->scale, .adds = box->adds};
  uint32_t  spare = TILE_BITS;
  size_t    tiles = 1;
  int       order[BOX_AXES + 1];

  OrderForTiles(box, order);
  for (int i = 0; i <= BOX_AXES; i++) {
    copy.axes[i].extent = order[i] < 0 ? 1 : (uint32_t)box->extents[order[i]];
    if (order[i] < 0) continue;
    copy.axes[i].from_stride = box->from_strides[order[i]];
    copy.axes[i].to_stride   = box->to_strides[order[i]];
    copy.axis_count          = PetscMax(copy.axis_count, i + 1);
  }
  spare -= GrowTile(&copy, 0, RUN_BITS);
  spare -= GrowTile(&copy, 1, spare / 2);
  for (int axis = TILED_AXES - 1; axis >= 0; axis--) spare -= GrowTile(&copy, axis, spare);
  copy.axes[2].bits += spare;
  for (int i = 0; i < copy.axis_count; i++) {
    copy.axes[i].tiles = (uint32_t)GroupsFor(copy.axes[i].extent, (size_t)1 << copy.axes[i].bits);
    tiles *= copy.axes[i].tiles;
  }
  /* Tiles that are mostly empty, as those of a halo's thin faces may be, gain nothing. */
  if (tiles << TILE_BITS > 4 * box->count + (1 << TILE_BITS)) DeviceLaunch(copy_box, box->count, box);
  else DeviceLaunch(copy_tiles, tiles, &copy);
  return PETSC_SUCCESS;
}

static bool IsPlainCopy(const BoxCopy *box)
{
  return box->axis_count == 1 && box->from_strides[0] == 1 && box->to_strides[0] == 1 && box->scale == 1 && !box->adds;
}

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
  if (!device.uses[KERNELS_TILED] || !joined.axis_count || joined.count > INT32_MAX)
    DeviceLaunch(copy_box, joined.count, &joined);
  else PetscCall(IsPlainCopy(&joined) ? DeviceAssign(joined.count, box.to, box.from, false) : CopyByTiles(&joined));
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
