#include "pencil/fft/route.h"

LineShape PipelineLineShape(const PipelineSettings *settings, int axis)
{
  const PetscInt length     = settings->pencils.size[axis];
  const bool     is_fourier = settings->kinds[axis] == LINE_FOURIER;
  bool           was_halved = false;

  for (int step = 0; settings->axes[step] != axis; step++)
    was_halved |= !settings->is_complex && settings->kinds[settings->axes[step]] == LINE_FOURIER;
  return (LineShape){.axis   = axis,
                     .kind   = settings->kinds[axis],
                     .halves = is_fourier && !settings->is_complex && !was_halved,
                     .length = length,
                     .kept   = is_fourier && settings->dealiases ? PetscMax(1, length - (length + 2) / 3) : length,
                     .dof    = was_halved ? 2 * settings->pencils.dof : settings->pencils.dof,
                     .bases  = {settings->bases[axis][0], settings->bases[axis][1]}};
}

static Route FirstPencils(const PipelineSettings *settings)
{
  Route route = {.settings = settings, .pencils = DecompositionDefault(), .alignment = settings->alignment};

  memcpy(&route.pencils, &settings->pencils, offsetof(Decomposition, padding));
  return route;
}

/* The rows of ranks always split the lower axis, so between X and Z pencils they change places with the columns. */
static void Turn(Route *route, int axis)
{
  if (route->alignment + axis == 2 && axis != 1) route->pencils = DecompositionTransposed(&route->pencils);
  route->alignment = axis;
}

static Layout PlainLayout(Box box, const PetscInt order[3])
{
  return LayoutOf(BoxPoints(box) ? box : (Box){{0}, {0}}, order, NULL);
}

PetscErrorCode RouteStart(const PipelineSettings *settings, const Layout points[], Route *route)
{
  *route       = FirstPencils(settings);
  route->ranks = (PetscMPIInt)(route->pencils.grid[0] * route->pencils.grid[1]);
  PetscCall(PetscMalloc2(route->ranks, &route->layouts, route->ranks, &route->previous));
  for (PetscMPIInt rank = 0; rank < route->ranks; rank++)
    route->layouts[rank] = PlainLayout(points[rank].box, points[rank].order);
  return PETSC_SUCCESS;
}

PetscErrorCode RouteDestroy(Route *route)
{
  return PetscFree2(route->layouts, route->previous);
}

static bool IsNeeded(const PipelineSettings *settings, int step)
{
  return step == 2 || settings->kinds[settings->axes[step]] != LINE_NONE;
}

bool RouteApproach(Route *route, int step)
{
  const int axis     = route->settings->axes[step];
  bool      is_split = false, differs = false;

  Turn(route, axis);
  for (PetscMPIInt rank = 0; rank < route->ranks; rank++) {
    const Layout *now  = &route->layouts[rank];
    const Layout  next = PlainLayout(PencilBox(&route->pencils, axis, rank), now->order);

    is_split |= now->points && now->box.count[axis] < route->pencils.size[axis];
    differs |= memcmp(&now->box, &next.box, sizeof(Box)) != 0;
  }
  if (!IsNeeded(route->settings, step) || !(step == 2 && route->settings->ends_in_pencils ? differs : is_split))
    return false;
  for (PetscMPIInt rank = 0; rank < route->ranks; rank++) {
    route->previous[rank] = route->layouts[rank];
    route->layouts[rank]  = PlainLayout(PencilBox(&route->pencils, axis, rank), route->previous[rank].order);
  }
  return true;
}

void RouteTransform(Route *route, int step)
{
  const int       axis  = route->settings->axes[step];
  const LineShape shape = PipelineLineShape(route->settings, axis);

  if (shape.halves) route->pencils.dof *= 2;
  if (!shape.halves && shape.kept == shape.length) return;
  route->pencils.size[axis]             = LineModeCount(&shape);
  route->pencils.distributed_size[axis] = 0;
  for (Layout *layout = route->layouts; layout < route->layouts + route->ranks; layout++) {
    layout->box.count[axis] = route->pencils.size[axis];
    *layout                 = PlainLayout(layout->box, layout->order);
  }
}

Decomposition PipelineModes(const PipelineSettings *settings)
{
  Route route = FirstPencils(settings);

  for (int step = 0; step < 3; step++) {
    Turn(&route, settings->axes[step]);
    RouteTransform(&route, step);
  }
  return route.pencils;
}

PetscErrorCode PipelineCountMoves(const PipelineSettings *settings, const Layout points[], int *count)
{
  Route route;

  PetscCall(RouteStart(settings, points, &route));
  *count = 0;
  for (int step = 0; step < 3; step++) {
    *count += RouteApproach(&route, step);
    RouteTransform(&route, step);
  }
  return RouteDestroy(&route);
}
