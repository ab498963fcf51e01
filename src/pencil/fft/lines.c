#include "pencil/fft/lines.h"

#ifdef NODEAWARE_FFTW
  #include "base/collective.h"
  #include "base/module.h"
  #include "pencil/fft/fftw.h"

enum {
  /* Lines that lie end to end stream from memory, so their block need only fill the L1 cache. */
  CONTIGUOUS_BLOCK_BYTES = 16 << 10,
  /* Other lines are read a row of the block at a time, which should be several cache lines long. */
  STRIDED_BLOCK_BYTES = 128 << 10
};

static const FFTW(r2r_kind) real_kinds[LINE_KINDS][2] = {[LINE_COSINE]             = {FFTW_REDFT10, FFTW_REDFT01},
                                                         [LINE_SINE]               = {FFTW_RODFT10, FFTW_RODFT01},
                                                         [LINE_COSINE_VERTEX]      = {FFTW_REDFT00, FFTW_REDFT00},
                                                         [LINE_SINE_VERTEX]        = {FFTW_RODFT00, FFTW_RODFT00},
                                                         [LINE_COSINE_SINE]        = {FFTW_REDFT11, FFTW_REDFT11},
                                                         [LINE_SINE_COSINE]        = {FFTW_RODFT11, FFTW_RODFT11},
                                                         [LINE_COSINE_SINE_VERTEX] = {FFTW_REDFT01, FFTW_REDFT10},
                                                         [LINE_SINE_COSINE_VERTEX] = {FFTW_RODFT01, FFTW_RODFT10},
                                                         [LINE_PERIODIC]           = {FFTW_R2HC, FFTW_HC2R}};

const Fftw     *fftw;
pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

PetscErrorCode LinesCheckAvailable(MPI_Comm comm)
{
  const char *failure = NULL;

  WithPlanner(if (!fftw) failure =
                  ModuleFind("libnodeaware-fftw.so", MODULE_ISOLATED, "NodeAwareFftw", (void **)&fftw));
  return NodeAwareCheckAll(comm, !failure, PETSC_ERR_LIB, "nodeaware cannot open FFTW: %s", failure);
}

static void *PlanFrom(const Lines *lines, int side, PetscInt effort)
{
  const unsigned efforts[EFFORT_COUNT] = {FFTW_ESTIMATE, FFTW_MEASURE, FFTW_PATIENT, FFTW_EXHAUSTIVE},
                 flags                 = efforts[effort] | FFTW_DESTROY_INPUT;
  /* FFTW counts strides in its own numbers, of which a point has this many on either side. */
  const ptrdiff_t reals   = lines->dof[0] * (ptrdiff_t)SCALAR_REALS;
  const ptrdiff_t numbers = lines->kind == LINE_FOURIER && !lines->halves ? reals / 2 : reals;
  const Layout   *from = &lines->blocks[side], *to = &lines->blocks[!side];
  const FFTW(iodim64) line   = {lines->blocks[0].box.count[lines->axis], from->stride[lines->axis] * numbers,
                                to->stride[lines->axis] * numbers};
  const FFTW(iodim64) many[] = {
      {from->box.count[lines->across], from->stride[lines->across] * numbers, to->stride[lines->across] * numbers},
      {numbers, 1, 1}};
  void *in = lines->buffers[side].values, *out = lines->buffers[!side].values;

  if (lines->kind != LINE_FOURIER)
    return fftw->plan_guru64_r2r(1, &line, 2, many, in, out, &real_kinds[lines->kind][side], flags);
  if (!lines->halves)
    return fftw->plan_guru64_dft(1, &line, 2, many, in, out, side ? FFTW_BACKWARD : FFTW_FORWARD, flags);
  return side ? fftw->plan_guru64_dft_c2r(1, &line, 2, many, in, out, flags)
              : fftw->plan_guru64_dft_r2c(1, &line, 2, many, in, out, flags);
}

PetscErrorCode LinesCreate(int axis, LineKind kind, bool halves, PetscInt dof, const Layout *layout, PetscInt effort,
                           Lines *lines)
{
  const bool     contiguous = layout->order[0] == axis;
  const int      across     = (int)layout->order[contiguous];
  const PetscInt order[3]   = {contiguous ? axis : across, contiguous ? across : axis, 3 - axis - across};
  const int64_t  count      = layout->box.count[across],
                line_bytes  = (int64_t)layout->box.count[axis] * dof * (int64_t)sizeof(PetscScalar);
  Box block                 = {{0}, {1, 1, 1}};

  PetscFunctionBegin;
  *lines =
      (Lines){.axis = axis, .across = across, .kind = kind, .halves = halves, .dof = {dof, halves ? 2 * dof : dof}};
  if (kind == LINE_NONE || !BoxPoints(layout->box)) PetscFunctionReturn(PETSC_SUCCESS);
  const int64_t most   = PetscMax(1, (contiguous ? CONTIGUOUS_BLOCK_BYTES : STRIDED_BLOCK_BYTES) / line_bytes),
                blocks = (count + most - 1) / most;
  block.count[across]  = (PetscInt)((count + blocks - 1) / blocks);
  for (int side = 0; side < 2; side++) {
    block.count[axis]   = side && halves ? layout->box.count[axis] / 2 + 1 : layout->box.count[axis];
    lines->blocks[side] = LayoutOf(block, order, NULL);
    PetscCall(StoreReserve(&lines->buffers[side], NULL, (size_t)(lines->blocks[side].points * lines->dof[side])));
  }
  for (int side = 0; side < 2; side++) {
    WithPlanner(lines->plans[side] = PlanFrom(lines, side, effort));
    PetscCheck(lines->plans[side], PETSC_COMM_SELF, PETSC_ERR_LIB, "FFTW could not plan a transform");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Execute(void *plan)
{
  fftw->execute(plan);
}

static void DestroyPlan(void *plan)
{
  WithPlanner(fftw->destroy_plan(plan));
}
#else
PetscErrorCode LinesCheckAvailable(MPI_Comm comm)
{
  SETERRQ(comm, PETSC_ERR_SUP_SYS,
          "nodeaware was built without FFTW. Install FFTW 3, and build nodeaware again without FFTW=no");
}

PetscErrorCode LinesCreate(int axis, LineKind kind, bool halves, PetscInt dof, const Layout *layout, PetscInt effort,
                           Lines *lines)
{
  return LinesCheckAvailable(PETSC_COMM_SELF);
}

/* No plan can exist. */
  #define Execute(plan)     ((void)(plan))
  #define DestroyPlan(plan) ((void)(plan))
#endif

PetscErrorCode LinesDestroy(Lines *lines)
{
  for (int side = 0; side < 2; side++) {
    if (lines->plans[side]) DestroyPlan(lines->plans[side]);
    if (lines->device_plans[side] && device.calls) device.calls->fourier_destroy(lines->device_plans[side]);
    StoreFree(&lines->buffers[side]);
    for (int i = 0; i < 2; i++) PetscCall(BufferFree(&lines->maps[side][i]));
  }
  return PETSC_SUCCESS;
}

static void RunBlock(const Lines *lines, int side, const RegionCopy *copy, Box block, PetscReal scale, bool streaming)
{
  const Store *in = &lines->buffers[side], *out = &lines->buffers[!side];
  Layout       from = lines->blocks[side], to = lines->blocks[!side];

  memcpy(from.box.start, block.start, sizeof(block.start));
  memcpy(to.box.start, block.start, sizeof(block.start));
  /* What is left in unused lines would grow with each transform. */
  if (block.count[lines->across] < from.box.count[lines->across])
    memset(in->values, 0, in->count * sizeof(PetscScalar));
  block.count[lines->axis] = from.box.count[lines->axis];
  CopyRegion((RegionCopy){block, lines->dof[side], copy->from_layout, &from, copy->from, in->values}, false);
  Execute(lines->plans[side]);
  for (size_t i = 0; scale != 1 && i < out->count; i++) out->values[i] *= scale;
  block.count[lines->axis] = to.box.count[lines->axis];
  CopyRegion((RegionCopy){block, lines->dof[!side], &to, copy->to_layout, out->values, copy->to}, streaming);
}

PetscErrorCode LinesRunOnHost(Lines *lines, int side, RegionCopy copy, PetscReal scale, bool streaming)
{
  const int across = lines->across, third = 3 - lines->axis - across;
  Box       block = copy.region;

  copy.dof = lines->dof[side];
  if (lines->kind == LINE_NONE) CopyRegion(copy, streaming);
  if (!lines->plans[side]) return PETSC_SUCCESS;
  const PetscInt width = lines->blocks[0].box.count[across],
                 end   = copy.region.start[across] + copy.region.count[across];
  block.count[third]   = 1;
  for (; BoxSpans(&copy.region, third, block.start[third]); block.start[third]++) {
    for (block.start[across] = copy.region.start[across]; block.start[across] < end;
         block.start[across] += block.count[across]) {
      block.count[across] = PetscMin(width, end - block.start[across]);
      RunBlock(lines, side, &copy, block, scale, streaming);
    }
  }
  return PETSC_SUCCESS;
}
