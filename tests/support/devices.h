/* Reaches the library of the device that -nodeaware_executor has opened. */
#pragma once

#include "device/checking/controls.h"

/* NULL if there is none, or it lacks the symbol. */
void *FindInDevice(const char symbol[]);
/* What the checking executor has done since the last call, or zeros. */
DeviceCounts TakeDeviceCounts(void);
