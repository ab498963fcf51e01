/* Copies of boxes between memory orders. */
#pragma once

#include "device/kernels/body.h"

#define BOX_KERNELS(PLAIN, GROUP)                                                                                      \
  PLAIN(copy_box, BoxCopy, BoxElement)                                                                                 \
  GROUP(copy_tiles, TiledCopy, CopyTile, Tile, 2)

enum {
  BOX_AXES = 5 /* three of space, the unknowns of a point, and the two parts of a complex number */
};

/* The first axis is the fastest. The two arrays share no element. */
typedef struct {
  size_t              count; /* the product of the extents */
  int                 axis_count;
  size_t              extents[BOX_AXES], from_strides[BOX_AXES], to_strides[BOX_AXES];
  const KernelScalar *from;
  KernelScalar       *to;
  KERNEL_REAL         scale;
  bool                adds;
} BoxCopy;

BODY void BoxElement(const BoxCopy *copy, size_t i)
{
  size_t from = 0, to = 0;

  for (int axis = 0; axis < BOX_AXES; axis++) {
    if (axis >= copy->axis_count) continue;
    /* A GPU divides 32 bits several times faster than 64. */
    const size_t rest  = axis + 1 == copy->axis_count ? 0
                         : copy->count <= UINT32_MAX  ? (uint32_t)i / (uint32_t)copy->extents[axis]
                                                      : i / copy->extents[axis];
    const size_t place = i - rest * copy->extents[axis];

    from += place * copy->from_strides[axis];
    to += place * copy->to_strides[axis];
    i = rest;
  }
  const KernelScalar scale = {copy->scale};
  const KernelScalar value = copy->scale == 1 ? LOAD(copy->from, from) : scale * LOAD(copy->from, from);
  STORE(copy->to, to, copy->adds ? LOAD(copy->to, to) + value : value);
}

enum {
  TILED_AXES    = 3, /* one that is the fastest on both sides, the target's next, and the source's next */
  TILE_BITS     = 11,
  TILE_TURNS    = (1 << TILE_BITS) / GROUP_THREADS,
  TILE_PAD_BITS = 5 /* one scalar is left out after each 32, so that a column lies in all banks of shared memory */
};

/* A group reads a tile in the source's order, and writes it in the target's. There are fewer than 2^32 tiles. */
typedef struct {
  struct {
    uint32_t extent, tiles, bits; /* a tile is 2^bits long; the bits add up to TILE_BITS over the tiled axes */
    size_t   from_stride, to_stride;
  } axes[BOX_AXES + 1];
  int                 axis_count;
  const KernelScalar *from;
  KernelScalar       *to;
  KERNEL_REAL         scale;
  bool                adds;
} TiledCopy;

typedef struct {
  KernelScalar values[(1 << TILE_BITS) + (1 << (TILE_BITS - TILE_PAD_BITS))];
} Tile;

/* Gives the tile's start on one side, and how much of the box is left from there along the tiled axes. */
BODY size_t FindTile(const TiledCopy *copy, uint32_t tile, const bool writes, uint32_t left[TILED_AXES])
{
  size_t start = 0;

  UNROLLED
  for (int axis = 0; axis <= BOX_AXES; axis++) {
    if (axis >= copy->axis_count) continue;
    const uint32_t first = tile % copy->axes[axis].tiles << copy->axes[axis].bits;

    tile /= copy->axes[axis].tiles;
    start += first * (writes ? copy->axes[axis].to_stride : copy->axes[axis].from_stride);
    if (axis < TILED_AXES) left[axis] = copy->axes[axis].extent - first;
  }
  return start;
}

BODY void CopyTile(const TiledCopy *copy, Tile *tile, size_t group, unsigned thread, int phase)
{
  const bool     writes           = phase;
  const uint32_t bits[]           = {copy->axes[0].bits, copy->axes[1].bits, copy->axes[2].bits};
  uint32_t       left[TILED_AXES] = {0};
  const size_t   start            = FindTile(copy, (uint32_t)group, writes, left);

  UNROLLED
  for (uint32_t turn = 0; turn < TILE_TURNS; turn++) {
    const uint32_t i = turn * GROUP_THREADS + thread, common = i & ((1U << bits[0]) - 1), rest = i >> bits[0];
    const uint32_t along_to   = writes ? rest & ((1U << bits[1]) - 1) : rest >> bits[2];
    const uint32_t along_from = writes ? rest >> bits[1] : rest & ((1U << bits[2]) - 1);
    const uint32_t place      = ((along_from << bits[1] | along_to) << bits[0]) | common;
    KernelScalar  *held       = &tile->values[place + (place >> TILE_PAD_BITS)];
    const bool     is_there   = common < left[0] && along_to < left[1] && along_from < left[2];
    const size_t   from       = start + common * copy->axes[0].from_stride + along_to * copy->axes[1].from_stride +
                        along_from * copy->axes[2].from_stride;
    const size_t to = start + common * copy->axes[0].to_stride + along_to * copy->axes[1].to_stride +
                      along_from * copy->axes[2].to_stride;

    if (!writes) *held = is_there ? LOAD(copy->from, from) : ScalarOf(0);
    if (!writes || !is_there) continue;
    const KernelScalar value = copy->scale == 1 ? *held : copy->scale * *held;
    STORE(copy->to, to, copy->adds ? LOAD(copy->to, to) + value : value);
  }
}
