#include "pencil/fft/pipeline.h"

#include "base/log.h"
#include "pencil/fft/route.h"

enum {
  MAX_STAGES = 6
};

/* A move, or transforms along one axis, or along two that are both whole. */
typedef struct {
  Layout layouts[2]; /* before and after the forward direction */
  Move  *moves[2];
  Lines  lines[2]; /* zero on a rank whose box is empty */
  int    line_count;
  Layout slab; /* the plane between two transforms */
} Stage;

/* What depends on where the fields lie. */
typedef struct {
  LinesRunFn *run_lines;
  /* Transforms go by blocks that stay in cache. So two can share a plane, and a block can gather its own pieces. */
  bool by_blocks;
} PipelineOps;

static const PipelineOps host_ops = {LinesRunOnHost, true}, device_ops = {LinesRunOnDevice, false};

struct Pipeline {
  const PipelineOps *ops;
  const Memory      *memory;
  Stage              stages[MAX_STAGES];
  int                count;
  double             norm, flops;
  Heap              *heap;
  size_t             work_length;
  WorkArray          work[2];     /* reserved at their first use */
  Store              slab, spare; /* the second takes pieces that cannot be borrowed, and is otherwise not touched */
  Buffer             batches[2];  /* on the device */
  MoveRequest       *request;
};

static PetscErrorCode AddMove(Pipeline *pipeline, MPI_Comm comm, const Route *route, const Layout before[])
{
  Stage        *stage     = &pipeline->stages[pipeline->count++];
  const Layout *layouts[] = {before, route->layouts};

  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) {
    PetscCall(MoveCreate(comm, route->settings->backend, pipeline->memory, route->pencils.dof, layouts[side],
                         layouts[!side], &stage->moves[side]));
    stage->layouts[side]  = stage->moves[side]->from;
    pipeline->work_length = PetscMax(pipeline->work_length, (size_t)(stage->layouts[side].points * route->pencils.dof));
  }
  pipeline->heap = stage->moves[0]->heap;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool CanJoin(const Pipeline *pipeline, const Stage *stage, int axis)
{
  const PetscInt fastest = stage->layouts[0].order[0];

  return pipeline->ops->by_blocks && stage->line_count == 1 &&
         (fastest == axis || fastest == stage->lines[0].shape.axis);
}

static void AddLines(Pipeline *pipeline, const LineShape *shape, Layout before, Layout after)
{
  Stage *stage = &pipeline->stages[pipeline->count];

  if (pipeline->count && CanJoin(pipeline, stage - 1, shape->axis)) stage--;
  else pipeline->stages[pipeline->count++].layouts[0] = before;
  stage->layouts[1]                       = after;
  stage->lines[stage->line_count++].shape = *shape;
  if (before.points && stage->line_count == 2) {
    const LineShape first = stage->lines[0].shape;

    stage->lines[0] = LinesOf(&first, stage->layouts[0].box, before.order, shape->axis);
    stage->lines[1] = LinesOf(shape, before.box, before.order, first.axis);
    stage->slab     = LinesSlab(stage->lines, before.order);
  } else if (before.points) {
    stage->lines[0]         = LinesOf(shape, before.box, before.order, -1);
    stage->lines[0].batches = pipeline->batches;
  }
  pipeline->work_length = PetscMax(pipeline->work_length, (size_t)(after.points * shape->dof * (1 + shape->halves)));
  pipeline->norm *= LineNorm(shape->kind, shape->length);
  /* The usual estimate for a fast transform is 2.5 n log2 n for n reals. */
  pipeline->flops += (double)(before.points * shape->dof * SCALAR_REALS) *
                     (shape->kind == LINE_EIGEN ? 2 * (double)shape->length : 2.5 * log2((double)shape->length));
}

static PetscErrorCode AddStages(Pipeline *pipeline, MPI_Comm comm, Route *route, Layout *modes)
{
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  for (int step = 0; step < 3; step++) {
    const LineShape shape = PipelineLineShape(route->settings, route->settings->axes[step]);

    if (RouteApproach(route, step)) PetscCall(AddMove(pipeline, comm, route, route->previous));
    const Layout before = route->layouts[rank];
    RouteTransform(route, step);
    if (shape.kind != LINE_NONE) AddLines(pipeline, &shape, before, route->layouts[rank]);
  }
  if (!pipeline->count) PetscCall(AddMove(pipeline, comm, route, route->layouts));
  *modes = route->layouts[rank];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanStage(Pipeline *pipeline, Stage *stage, PetscInt effort)
{
  PetscFunctionBegin;
  if (!stage->layouts[0].points) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(StoreReserve(&pipeline->slab, NULL, (size_t)(stage->slab.points * stage->lines[0].dof[1])));
  for (int i = 0; i < stage->line_count; i++)
    PetscCall(LinesPlan(&stage->lines[i], effort, stage->line_count == 2 ? !i : -1,
                        (Field){&stage->slab, pipeline->slab.values}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PipelineCreate(MPI_Comm comm, const PipelineSettings *settings, const Layout points[], Layout *modes,
                              Pipeline **result)
{
  const Decomposition last = PipelineModes(settings);
  Pipeline           *pipeline;
  Route               route;
  bool                may_store;

  PetscFunctionBegin;
  PetscCall(LinesCheckAvailable(comm));
  PetscCall(DecompositionCheckSizes(comm, &last));
  PetscCall(PetscNew(&pipeline));
  *pipeline =
      (Pipeline){.ops = settings->memory->on_device ? &device_ops : &host_ops, .memory = settings->memory, .norm = 1};
  *result = pipeline;
  PetscCall(RouteStart(settings, points, &route));
  PetscCall(AddStages(pipeline, comm, &route, modes));
  PetscCall(RouteDestroy(&route));
  if (!pipeline->ops->by_blocks) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(WisdomLoad(comm, settings->planner.wisdom, &may_store));
  for (int i = 0; i < pipeline->count; i++)
    PetscCall(PlanStage(pipeline, &pipeline->stages[i], settings->planner.effort));
  if (may_store) PetscCall(WisdomStore(comm, settings->planner.wisdom));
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
      PetscCall(LinesDestroy(&stage->lines[side]));
    }
    PetscCall(WorkArrayFree(&pipeline->work[side]));
    PetscCall(BufferFree(&pipeline->batches[side]));
  }
  StoreFree(&pipeline->slab);
  StoreFree(&pipeline->spare);
  PetscCall(MoveRequestDestroy(&pipeline->request));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}

Heap *PipelineGetHeap(const Pipeline *pipeline)
{
  return pipeline->heap;
}

static PetscErrorCode RunByPlanes(const Pipeline *pipeline, Stage *stage, int side, const LinesTask *task)
{
  Lines    *first = &stage->lines[side], *second = &stage->lines[!side];
  const int third = 3 - first->shape.axis - second->shape.axis;
  Patch     slab  = {stage->slab, pipeline->slab.values};
  Box      *plane = &slab.layout.box;

  for (plane->start[third] = task->region.start[third]; BoxSpans(&task->region, third, plane->start[third]);
       plane->start[third]++) {
    PetscCall(LinesRunOnHost(
        first, side, &(LinesTask){*plane, task->patch_count, task->patches, {&slab.layout, pipeline->slab.values}, 1}));
    PetscCall(LinesRunOnHost(second, side, &(LinesTask){*plane, 1, &slab, task->to, task->scale}));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode RunLines(const Pipeline *pipeline, Stage *stage, int side, LinesTask task)
{
  const Stage *first = pipeline->stages;

  if (!stage->layouts[0].points) return PETSC_SUCCESS;
  while (!first->line_count) first++;
  task.region = stage->layouts[side].box;
  task.scale  = side && stage == first ? (PetscReal)(1 / pipeline->norm) : 1;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_transform, 0, 0, 0, 0));
  PetscCall(stage->line_count == 2 ? RunByPlanes(pipeline, stage, side, &task)
                                   : pipeline->ops->run_lines(stage->lines, side, &task));
  return PetscLogEventEnd(nodeaware_events.pencil_transform, 0, 0, 0, 0);
}

/* The lines read the pieces of the move where they lie, which saves a pass over the field. */
static PetscErrorCode MoveAndRunLines(Pipeline *pipeline, Move *move, Stage *stage, int side, Field from, Field to)
{
  LinesTask task = {.to = to};

  PetscCall(StoreReserve(&pipeline->spare, NULL, pipeline->work_length));
  PetscCall(MoveBorrow(move, from, (Field){&move->to, pipeline->spare.values}, &pipeline->request, &task.patch_count,
                       &task.patches));
  PetscCall(RunLines(pipeline, stage, side, task));
  return MoveReturn(pipeline->request);
}

PetscErrorCode PipelineRun(Pipeline *pipeline, bool inverse, Field from, Field to)
{
  const int step = inverse ? -1 : 1, last = inverse ? 0 : pipeline->count - 1;

  PetscFunctionBegin;
  for (int i = inverse ? pipeline->count - 1 : 0, done = 0; i != last + step; i += step, done++) {
    Move *move = pipeline->stages[i].moves[inverse];

    if (move && pipeline->ops->by_blocks && i != last && pipeline->stages[i + step].line_count) i += step;
    Stage     *stage = &pipeline->stages[i];
    WorkArray *work  = &pipeline->work[done % 2];
    if (i != last) PetscCall(pipeline->memory->reserve(work, pipeline->heap, pipeline->work_length));
    const Field target = i == last ? to : (Field){&stage->layouts[!inverse], work->values};

    if (!move)
      PetscCall(RunLines(pipeline, stage, inverse,
                         (LinesTask){.patch_count = 1, .patches = &(Patch){*from.layout, from.values}, .to = target}));
    else if (stage->line_count) PetscCall(MoveAndRunLines(pipeline, move, stage, inverse, from, target));
    else PetscCall(MoveField(move, from, target, &pipeline->request));
    from = target;
  }
  PetscCall(pipeline->memory->log_flops(pipeline->flops));
  PetscFunctionReturn(PETSC_SUCCESS);
}
