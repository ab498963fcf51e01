/* Copies a box of points between two arrays of one rank, whatever their memory orders. */
#pragma once

#include "device/device.h"
#include "pencil/grid/layout.h"

enum {
  /* A rank's share of the last cache on common processors. A larger target is best written round the caches. */
  STREAMING_BYTES = 8 << 20
};

typedef struct {
  Box                region; /* inside both layouts */
  PetscInt           dof;
  const Layout      *from_layout, *to_layout;
  const PetscScalar *from;
  PetscScalar       *to; /* shares no memory with `from` */
} RegionCopy;

typedef enum {
  COPY_CACHED,
  COPY_STREAMING, /* the writes go round the host's caches */
  COPY_ADDING
} CopyMode;

void CopyRegion(RegionCopy copy, bool streaming);
/* Fills what the patches have of a region. */
void CopyPatches(Box region, PetscInt dof, PetscInt count, const Patch patches[], Field to);
/* For the tables of operations. */
PetscErrorCode CopyRegionOnHost(RegionCopy copy, CopyMode mode);
PetscErrorCode CopyRegionOnDevice(RegionCopy copy, CopyMode mode);
/* Works out the box's count, and may reorder its axes. */
PetscErrorCode DeviceCopyBox(BoxCopy box);

/* Whether the region is one stretch of the layout's memory, in this order. */
bool RegionIsContiguous(Box region, const Layout *layout, const PetscInt order[3]);
