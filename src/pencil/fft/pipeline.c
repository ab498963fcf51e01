#include "pencil/fft/pipeline.h"

#include "base/log.h"

enum {
  MAX_STEPS = 5
};

/* A move, or transforms along one axis, or along two that are both whole, plane by plane while each is in cache. */
typedef struct {
  Layout layouts[2]; /* before and after the forward direction */
  Move  *moves[2];
  Lines  lines[2];
  int    line_count;
  Layout plane; /* between the two transforms */
} Stage;

struct Pipeline {
  Stage    stages[MAX_STEPS];
  int      count;
  double   norm, flops;
  Store    work[2], plane;
  bool     on_device;
  Buffer   device_work[2], batches[2], between;
  Transit *transit;
};

/* Work arrays have no padding, and x fastest. */
static Decomposition Plain(Decomposition shape)
{
  Decomposition plain = DecompositionDefault();

  memcpy(&plain, &shape, offsetof(Decomposition, order));
  return plain;
}

static bool BoxesAgree(const Decomposition *shape, int first, int second, PetscMPIInt ranks)
{
  for (PetscMPIInt rank = 0; rank < ranks; rank++) {
    const Box one = PencilBox(shape, first, rank), other = PencilBox(shape, second, rank);

    if (memcmp(&one, &other, sizeof(one)) != 0) return false;
  }
  return true;
}

static PetscErrorCode AddMove(Pipeline *pipeline, MPI_Comm comm, Backend backend, const Decomposition *const shapes[2],
                              const int alignments[2])
{
  Stage      *stage = &pipeline->stages[pipeline->count++];
  Layout     *layouts[2];
  PetscMPIInt rank, size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscMalloc2(size, &layouts[0], size, &layouts[1]));
  for (int side = 0; side < 2; side++) {
    for (PetscMPIInt other = 0; other < size; other++)
      layouts[side][other] = PencilLayout(shapes[side], alignments[side], other);
    stage->layouts[side] = layouts[side][rank];
  }
  for (int side = 0; side < 2; side++)
    PetscCall(MoveCreate(comm, backend, shapes[0]->dof, layouts[side], layouts[!side], &stage->moves[side]));
  PetscCall(PetscFree2(layouts[0], layouts[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void AddLines(Pipeline *pipeline, Lines lines, Layout before, Layout after)
{
  Stage *last = pipeline->count ? &pipeline->stages[pipeline->count - 1] : NULL;

  /* Each must run across the other's axis, so that its blocks lie in the plane. */
  if (last && last->line_count == 1 && last->lines[0].across == lines.axis && lines.across == last->lines[0].axis) {
    before.box.count[3 - lines.axis - lines.across] = 1;
    last->plane                                     = LayoutOf(before.box, before.order, NULL);
    last->lines[last->line_count++]                 = lines;
    last->layouts[1]                                = after;
  } else pipeline->stages[pipeline->count++] = (Stage){.layouts = {before, after}, .lines = {lines}, .line_count = 1};
}

/* The shapes before the first transform and after each. */
static void FindShapes(const Decomposition *points, const PipelineSettings *settings, Decomposition shapes[4],
                       bool halves[3])
{
  bool is_complex = settings->is_complex;

  shapes[0] = *points;
  for (int i = 0; i < 3; i++) {
    const int axis = settings->axes[i];

    halves[i]     = settings->kinds[axis] == LINE_FOURIER && !is_complex;
    shapes[i + 1] = Plain(shapes[i]);
    if (!halves[i]) continue;
    is_complex                           = true;
    shapes[i + 1].size[axis]             = shapes[i].size[axis] / 2 + 1;
    shapes[i + 1].distributed_size[axis] = 0;
    shapes[i + 1].dof *= 2;
  }
  memcpy(shapes[3].order, points->order, sizeof(points->order));
}

static PetscErrorCode AddStages(Pipeline *pipeline, MPI_Comm comm, const PipelineSettings *settings,
                                const Decomposition shapes[4], const bool halves[3])
{
  PetscMPIInt rank, size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  for (int i = 0; i < 3; i++) {
    const int      axis       = settings->axes[i];
    const LineKind kind       = settings->kinds[axis];
    const bool     moves      = i && !BoxesAgree(&shapes[i], settings->axes[i - 1], axis, size),
               ends_with_move = moves && i == 2 && kind == LINE_NONE;
    const Layout before       = PencilLayout(&shapes[i], axis, rank);
    Lines        lines;

    if (moves)
      PetscCall(AddMove(pipeline, comm, settings->backend,
                        (const Decomposition *[]){&shapes[i], &shapes[i + ends_with_move]}, settings->axes + i - 1));
    if (ends_with_move) break;
    PetscCall(LinesCreate(axis, kind, halves[i], shapes[i].dof, &before,
                          settings->on_device ? EFFORT_ESTIMATE : settings->planner.effort, &lines));
    AddLines(pipeline, lines, before, PencilLayout(&shapes[i + 1], axis, rank));
    pipeline->norm *= LineNorm(kind, shapes[i].size[axis]);
    /* The usual estimate: 2.5 n log2 n for n reals. */
    if (kind != LINE_NONE)
      pipeline->flops +=
          2.5 * (double)(BoxPoints(before.box) * shapes[i].dof * SCALAR_REALS) * log2((double)shapes[i].size[axis]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReserveWork(Pipeline *pipeline)
{
  size_t lengths[2] = {0, 0};
  Heap  *heap       = NULL;

  PetscFunctionBegin;
  for (int i = 0; i < pipeline->count; i++) {
    const Stage   *stage = &pipeline->stages[i];
    const PetscInt dof   = stage->line_count ? stage->lines[stage->line_count - 1].dof[1] : stage->moves[0]->dof;

    if (!stage->line_count) heap = stage->moves[0]->heap;
    if (i + 1 < pipeline->count) lengths[i % 2] = PetscMax(lengths[i % 2], (size_t)(stage->layouts[1].points * dof));
    if (stage->line_count == 2)
      PetscCall(StoreReserve(&pipeline->plane, NULL, (size_t)(stage->plane.points * stage->lines[0].dof[1])));
  }
  for (int i = 0; i < 2; i++)
    PetscCall(pipeline->on_device ? BufferReserve(&pipeline->device_work[i], lengths[i] * sizeof(PetscScalar))
                                  : StoreReserve(&pipeline->work[i], heap, lengths[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PipelineCreate(MPI_Comm comm, const Decomposition *points, const PipelineSettings *settings,
                              Decomposition *modes, Pipeline **result)
{
  Decomposition shapes[4];
  bool          halves[3], may_store;

  PetscFunctionBegin;
  PetscCall(LinesCheckAvailable(comm));
  FindShapes(points, settings, shapes, halves);
  *modes = shapes[3];
  PetscCall(DecompositionCheckSizes(comm, modes));
  PetscCall(PetscNew(result));
  (*result)->norm      = 1;
  (*result)->on_device = settings->on_device;
  PetscCall(WisdomLoad(comm, settings->planner.wisdom, &may_store));
  PetscCall(AddStages(*result, comm, settings, shapes, halves));
  if (may_store) PetscCall(WisdomStore(comm, settings->planner.wisdom));
  PetscCall(ReserveWork(*result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PipelineDestroy(Pipeline **address)
{
  Pipeline *pipeline = *address;

  PetscFunctionBegin;
  if (!pipeline) PetscFunctionReturn(PETSC_SUCCESS);
  for (int side = 0; side < 2; side++) {
    for (Stage *stage = pipeline->stages; stage < pipeline->stages + pipeline->count; stage++) {
      PetscCall(MoveDestroy(&stage->moves[side]));
      LinesDestroy(&stage->lines[side]);
    }
    StoreFree(&pipeline->work[side]);
    PetscCall(BufferFree(&pipeline->device_work[side]));
    PetscCall(BufferFree(&pipeline->batches[side]));
  }
  PetscCall(BufferFree(&pipeline->between));
  StoreFree(&pipeline->plane);
  PetscCall(TransitDestroy(&pipeline->transit));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first real transform takes the whole scale, and leaves 1. */
static PetscReal TakeScale(const Lines *lines, PetscReal *scale)
{
  const PetscReal taken = lines->kind == LINE_NONE ? 1 : *scale;

  *scale /= taken;
  return taken;
}

static void RunLines(const Pipeline *pipeline, const Stage *stage, int side, PetscReal *scale, const PetscScalar from[],
                     PetscScalar to[])
{
  const Layout   *source = &stage->layouts[side], *target = &stage->layouts[!side];
  const Lines    *first = &stage->lines[side ? stage->line_count - 1 : 0], *second = &stage->lines[!side];
  const bool      streaming   = (size_t)(target->points * first->dof[!side]) * sizeof(PetscScalar) >= STREAMING_BYTES;
  const PetscReal first_scale = TakeScale(first, scale);

  if (stage->line_count == 1) {
    LinesRun(first, side, (RegionCopy){source->box, 0, source, target, from, to}, first_scale, streaming);
    return;
  }
  const PetscReal second_scale = TakeScale(second, scale);
  const int       third        = 3 - first->axis - second->axis;
  for (Layout plane = stage->plane; BoxSpans(&source->box, third, plane.box.start[third]); plane.box.start[third]++) {
    LinesRun(first, side, (RegionCopy){plane.box, 0, source, &plane, from, pipeline->plane.values}, first_scale, false);
    LinesRun(second, side, (RegionCopy){plane.box, 0, &plane, target, pipeline->plane.values, to}, second_scale,
             streaming);
  }
}

static PetscErrorCode RunLinesOnDevice(Pipeline *pipeline, Stage *stage, int side, PetscReal *scale,
                                       const PetscScalar from[], PetscScalar to[])
{
  Lines     *first = &stage->lines[side ? stage->line_count - 1 : 0], *second = &stage->lines[!side];
  RegionCopy copy = {stage->layouts[side].box, 0, &stage->layouts[side], &stage->layouts[!side], from, to};
  Box        box  = stage->plane.box;

  PetscFunctionBegin;
  if (stage->line_count == 1)
    PetscFunctionReturn(LinesRunOnDevice(first, side, copy, TakeScale(first, scale), pipeline->batches));
  /* All planes at once. */
  const int third      = 3 - first->axis - second->axis;
  box.count[third]     = copy.region.count[third];
  const Layout between = LayoutOf(box, stage->plane.order, NULL);
  PetscCall(BufferReserve(&pipeline->between, (size_t)(between.points * stage->lines[0].dof[1]) * sizeof(PetscScalar)));
  PetscCall(LinesRunOnDevice(first, side,
                             (RegionCopy){box, 0, copy.from_layout, &between, from, pipeline->between.memory},
                             TakeScale(first, scale), pipeline->batches));
  PetscCall(LinesRunOnDevice(second, side, (RegionCopy){box, 0, &between, copy.to_layout, pipeline->between.memory, to},
                             TakeScale(second, scale), pipeline->batches));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PipelineRun(Pipeline *pipeline, bool inverse, const PetscScalar from[], PetscScalar to[])
{
  PetscReal scale = inverse ? (PetscReal)(1 / pipeline->norm) : 1;

  PetscFunctionBegin;
  for (int done = 0; done < pipeline->count; done++) {
    const int    i      = inverse ? pipeline->count - 1 - done : done;
    Stage       *stage  = &pipeline->stages[i];
    PetscScalar *work   = pipeline->on_device ? pipeline->device_work[(i + inverse) % 2].memory
                                              : pipeline->work[(i + inverse) % 2].values;
    PetscScalar *target = done + 1 == pipeline->count ? to : work;

    if (!stage->line_count)
      PetscCall(MoveField(stage->moves[inverse], pipeline->on_device, from, target, &pipeline->transit));
    else {
      PetscCall(PetscLogEventBegin(nodeaware_events.pencil_transform, 0, 0, 0, 0));
      if (pipeline->on_device) PetscCall(RunLinesOnDevice(pipeline, stage, inverse, &scale, from, target));
      else RunLines(pipeline, stage, inverse, &scale, from, target);
      PetscCall(PetscLogEventEnd(nodeaware_events.pencil_transform, 0, 0, 0, 0));
    }
    from = target;
  }
  PetscCall(pipeline->on_device ? DeviceLogFlops(pipeline->flops) : PetscLogFlops(pipeline->flops));
  PetscFunctionReturn(PETSC_SUCCESS);
}
