/*
  What a test can ask of the checking executor. These variables of the environment steer it too:
    CHECKING_DEVICES     how many devices a node has; by default each rank has its own
    CHECKING_CURRENT     the device that the program has made current
    CHECKING_NO_UNIFIED  the host may not touch unified memory during a kernel
    CHECKING_FULL        the device has no room left
    CHECKING_LINK_FAULT  "post" fails every receive at once, and "network" lets none arrive
    CHECKING_NVSHMEM     "absent" leaves it out, "broken" keeps it from starting, and "full" leaves its heap no room
*/
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int64_t launches; /* of kernels, copies inside the device, and calls of the vendor's libraries */
  int64_t waits;    /* of the host for the device */
  /* Each launch counts the 32-byte sectors that it reads, and those that it writes, once each. So this is the traffic
     of a device whose cache is perfect during a launch, and keeps nothing from one to the next. */
  int64_t bytes;
} DeviceCounts;

/* The bytes are counted from the first call on. */
typedef DeviceCounts DeviceCountsFn(void);
/* The main stream stands still until the function says so, as it does while it waits for another rank. */
typedef void HoldStreamFn(bool (*is_released)(void));

__attribute__((visibility("default"))) DeviceCountsFn CheckingCounts;
__attribute__((visibility("default"))) HoldStreamFn   CheckingHoldStream;
