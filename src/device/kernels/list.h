/*
  Every kernel of our own. A back end expands this list, so a new kernel needs no change there. The rows are
    PLAIN(name, Task, Body)
    GROUP(name, Task, Body, Shared, phase_count)
*/
#pragma once

#include "device/kernels/boxes.h"
#include "device/kernels/dots.h"
#include "device/kernels/line_maps.h"
#include "device/kernels/line_solves.h"
#include "device/kernels/products.h"
#include "device/kernels/routing.h"
#include "device/kernels/vectors.h"

#define DEVICE_KERNELS(PLAIN, GROUP)                                                                                   \
  VECTOR_KERNELS(PLAIN, GROUP)                                                                                         \
  DOT_KERNELS(PLAIN, GROUP)                                                                                            \
  PRODUCT_KERNELS(PLAIN, GROUP)                                                                                        \
  ROUTING_KERNELS(PLAIN, GROUP)                                                                                        \
  LINE_MAP_KERNELS(PLAIN, GROUP)                                                                                       \
  LINE_SOLVE_KERNELS(PLAIN, GROUP)                                                                                     \
  BOX_KERNELS(PLAIN, GROUP)
