#include "pencil/fft/pipeline.h"

#include "base/log.h"

enum {
  MAX_STEPS = 5
};

/* A move, or transforms along one axis, or along two that are both whole. */
typedef struct {
  Layout layouts[2]; /* before and after the forward direction */
  Move  *moves[2];
  Lines  lines[2];
  int    line_count;
  Layout slab; /* what lies between the two transforms at one time */
} Stage;

/* What depends on where the fields lie. */
typedef struct {
  LinesRunFn *run_lines;
  PetscInt    most_effort; /* that FFTW's plans are worth */
  bool        by_planes;   /* a stage's two transforms take one plane at a time, while it is in cache */
} PipelineOps;

static const PipelineOps host_ops   = {LinesRunOnHost, EFFORT_COUNT - 1, true};
static const PipelineOps device_ops = {LinesRunOnDevice, EFFORT_ESTIMATE, false};

struct Pipeline {
  const PipelineOps *ops;
  const Memory      *memory;
  Stage              stages[MAX_STEPS];
  int                count;
  double             norm, flops;
  WorkArray          work[2], slab;
  Buffer             batches[2]; /* on the device */
  MoveRequest       *request;
};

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
  Stage  *stage = &pipeline->stages[pipeline->count++];
  Layout *layouts[2];

  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) PetscCall(PencilLayouts(shapes[side], alignments[side], &layouts[side]));
  for (int side = 0; side < 2; side++) {
    PetscCall(MoveCreate(comm, backend, pipeline->memory, shapes[0]->dof, layouts[side], layouts[!side],
                         &stage->moves[side]));
    stage->layouts[side] = stage->moves[side]->from;
  }
  for (int side = 0; side < 2; side++) PetscCall(PetscFree(layouts[side]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void AddLines(Pipeline *pipeline, Lines lines, Layout before, Layout after)
{
  Stage *last = pipeline->count ? &pipeline->stages[pipeline->count - 1] : NULL;

  /* Each must run across the other's axis, so that its blocks lie in the plane. */
  if (last && last->line_count == 1 && last->lines[0].across == lines.axis && lines.across == last->lines[0].axis) {
    if (pipeline->ops->by_planes) before.box.count[3 - lines.axis - lines.across] = 1;
    last->slab                      = LayoutOf(before.box, before.order, NULL);
    last->lines[last->line_count++] = lines;
    last->layouts[1]                = after;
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

    halves[i] = settings->kinds[axis] == LINE_FOURIER && !is_complex;
    /* Work arrays have no padding, and x fastest. */
    shapes[i + 1] = DecompositionDefault();
    memcpy(&shapes[i + 1], &shapes[i], offsetof(Decomposition, order));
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
    const Layout after = PencilLayout(&shapes[i + 1], axis, rank);
    /* It would only copy. */
    if (i == 2 && kind == LINE_NONE &&
        !memcmp(&pipeline->stages[pipeline->count - 1].layouts[1], &after, sizeof(after)))
      break;
    PetscCall(LinesCreate(axis, kind, halves[i], shapes[i].dof, &before,
                          PetscMin(settings->planner.effort, pipeline->ops->most_effort), &lines));
    lines.batches = pipeline->batches;
    AddLines(pipeline, lines, before, after);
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
      PetscCall(
          pipeline->memory->reserve(&pipeline->slab, NULL, (size_t)(stage->slab.points * stage->lines[0].dof[1])));
  }
  for (int i = 0; i < 2; i++) PetscCall(pipeline->memory->reserve(&pipeline->work[i], heap, lengths[i]));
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
  (*result)->norm   = 1;
  (*result)->memory = settings->memory;
  (*result)->ops    = settings->memory->on_device ? &device_ops : &host_ops;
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
      PetscCall(LinesDestroy(&stage->lines[side]));
    }
    PetscCall(WorkArrayFree(&pipeline->work[side]));
    PetscCall(BufferFree(&pipeline->batches[side]));
  }
  PetscCall(WorkArrayFree(&pipeline->slab));
  PetscCall(MoveRequestDestroy(&pipeline->request));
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

static PetscErrorCode RunLines(const Pipeline *pipeline, Stage *stage, int side, PetscReal *scale,
                               const PetscScalar from[], PetscScalar to[])
{
  LinesRunFn     *run    = pipeline->ops->run_lines;
  const Layout   *source = &stage->layouts[side], *target = &stage->layouts[!side];
  Lines          *first = &stage->lines[side ? stage->line_count - 1 : 0], *second = &stage->lines[!side];
  const bool      streaming   = (size_t)(target->points * first->dof[!side]) * sizeof(PetscScalar) >= STREAMING_BYTES;
  const PetscReal first_scale = TakeScale(first, scale);

  if (stage->line_count == 1)
    return run(first, side, (RegionCopy){source->box, 0, source, target, from, to}, first_scale, streaming);
  const PetscReal second_scale = TakeScale(second, scale);
  const int       third        = 3 - first->axis - second->axis;
  PetscScalar    *between      = pipeline->slab.values;
  for (Layout slab = stage->slab; BoxSpans(&source->box, third, slab.box.start[third]);
       slab.box.start[third] += slab.box.count[third]) {
    PetscCall(run(first, side, (RegionCopy){slab.box, 0, source, &slab, from, between}, first_scale, false));
    PetscCall(run(second, side, (RegionCopy){slab.box, 0, &slab, target, between, to}, second_scale, streaming));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode PipelineRun(Pipeline *pipeline, bool inverse, const PetscScalar from[], PetscScalar to[])
{
  PetscReal scale = inverse ? (PetscReal)(1 / pipeline->norm) : 1;

  PetscFunctionBegin;
  for (int done = 0; done < pipeline->count; done++) {
    const int    i      = inverse ? pipeline->count - 1 - done : done;
    Stage       *stage  = &pipeline->stages[i];
    PetscScalar *target = done + 1 == pipeline->count ? to : pipeline->work[(i + inverse) % 2].values;

    if (!stage->line_count)
      PetscCall(MoveField(stage->moves[inverse], (Field){&stage->layouts[inverse], (PetscScalar *)from},
                          (Field){&stage->layouts[!inverse], target}, &pipeline->request));
    else {
      PetscCall(PetscLogEventBegin(nodeaware_events.pencil_transform, 0, 0, 0, 0));
      PetscCall(RunLines(pipeline, stage, inverse, &scale, from, target));
      PetscCall(PetscLogEventEnd(nodeaware_events.pencil_transform, 0, 0, 0, 0));
    }
    from = target;
  }
  PetscCall(pipeline->memory->log_flops(pipeline->flops));
  PetscFunctionReturn(PETSC_SUCCESS);
}
