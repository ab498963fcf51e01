/* Gathers, scatters and sums of listed items, as in packing a halo. */
#pragma once

#include "device/kernels/body.h"

#define ROUTING_KERNELS(PLAIN, GROUP) PLAIN(route, Routing, RouteElement)

/* For each i, the item targets[i] of `to` takes the sum of the items sources[starts[i]] to sources[starts[i + 1] - 1]
   of `from`, in that order. A list that is NULL counts 0, 1, 2. No target comes twice. */
typedef struct {
  size_t              count, width; /* an item is `width` scalars */
  const KernelIndex  *targets, *starts, *sources;
  const KernelScalar *from;
  KernelScalar       *to;
  bool                adds;
} Routing;

/* There are count times width threads. */
BODY void RouteElement(const Routing *routing, size_t element)
{
  const size_t  width = routing->width, i = width == 1 ? element : element / width, part = element - i * width;
  const size_t  first = routing->starts ? (size_t)LOAD(routing->starts, i) : i;
  const size_t  end   = routing->starts ? (size_t)LOAD(routing->starts, i + 1) : i + 1;
  KernelScalar *to    = routing->to + (routing->targets ? (size_t)LOAD(routing->targets, i) : i) * width + part;
  KernelScalar  sum   = {0};

  if (routing->adds) sum = LOAD(to, 0);
  for (size_t k = first; k < end; k++) {
    const size_t       source = routing->sources ? (size_t)LOAD(routing->sources, k) : k;
    const KernelScalar value  = LOAD(routing->from, source * width + part);

    /* A plain copy keeps the sign of a zero. */
    sum = routing->adds || k > first ? sum + value : value;
  }
  STORE(to, 0, sum);
}
