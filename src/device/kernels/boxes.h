/* Copies of boxes between memory orders. */
#pragma once

#include "device/kernels/body.h"

#define BOX_KERNELS(PLAIN, GROUP) PLAIN(copy_box, BoxCopy, BoxElement)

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
