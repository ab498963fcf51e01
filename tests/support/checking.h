/* Reaches the checking executor that the library has loaded. */
#pragma once

#include "device/checking/controls.h"

/* NULL on a real device. */
void *FindInChecking(const char symbol[]);
/* What it has done since the last call, or zeros. */
DeviceCounts TakeDeviceCounts(void);
