/* The library's lines in -log_view, and its class for -info. */
#pragma once

#include "base/compat.h"

typedef struct {
  PetscClassId  class_id;
  PetscLogEvent kernel, pack, refresh, triangles;
  PetscLogEvent plan, measure, finish;
  PetscLogEvent upload, download, stage, device_kernel;
  PetscLogEvent transpose_begin, transpose_end, pencil_copy, pencil_wait, pencil_tune, pencil_transform,
      pencil_line_solve;
} NodeAwareEvents;

extern NodeAwareEvents nodeaware_events;

PetscErrorCode NodeAwareRegisterEvents(void);
