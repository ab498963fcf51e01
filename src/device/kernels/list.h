/*
  Every kernel of our own. A back end expands this list, so a new kernel needs no change there. The rows are
    PLAIN(name, Task, Body)
    GROUP(name, Task, Body, Shared, phase_count)
*/
#pragma once

#include "device/kernels/boxes.h"
#include "device/kernels/routing.h"
#include "device/kernels/vectors.h"

#define DEVICE_KERNELS(PLAIN, GROUP)                                                                                   \
  VECTOR_KERNELS(PLAIN, GROUP)                                                                                         \
  ROUTING_KERNELS(PLAIN, GROUP)                                                                                        \
  BOX_KERNELS(PLAIN, GROUP)
