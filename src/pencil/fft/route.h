/* Where a field lies on its way through a pipeline. Any rank can work that out for all. */
#pragma once

#include "pencil/fft/pipeline.h"

typedef struct {
  const PipelineSettings *settings;
  Decomposition           pencils; /* with the field's size and dof at this point */
  int                     alignment;
  PetscMPIInt             ranks;
  Layout                 *layouts, *previous; /* of all ranks: now, and before the last move */
} Route;

PetscErrorCode RouteStart(const PipelineSettings *settings, const Layout points[], Route *route);
/* Goes to where step 0, 1 or 2 takes place. Gives whether the field moves for that. */
bool RouteApproach(Route *route, int step);
/* Takes the sizes after that step's transform. */
void           RouteTransform(Route *route, int step);
PetscErrorCode RouteDestroy(Route *route);
