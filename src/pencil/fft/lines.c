/* Takes the lines of a box through a transform on the host, a block at a time. */
#include "pencil/fft/lines.h"

#include <petscblaslapack.h>

#include "base/vectorised.h"

enum {
  /* Lines that lie end to end stream from memory, so their block need only fill the L1 cache. */
  CONTIGUOUS_BLOCK_BYTES = 16 << 10,
  /* Other lines are read a row of the block at a time, which should be several cache lines long. */
  STRIDED_BLOCK_BYTES = 160 << 10,
  /* Rows that lie a multiple of this apart crowd into a few sets of a cache. */
  CROWDING_BYTES = 256
};

static Layout UncrowdedLayout(Box box, const PetscInt order[3], PetscInt dof, PetscInt padding[3])
{
  const size_t point_bytes = (size_t)dof * sizeof(PetscScalar);

  if ((size_t)(box.count[order[0]] + padding[order[0]]) * point_bytes % CROWDING_BYTES == 0)
    padding[order[0]] += (PetscInt)((CACHE_LINE_BYTES + point_bytes - 1) / point_bytes);
  return LayoutOf(box, order, padding);
}

Lines LinesOf(const LineShape *shape, Box box, const PetscInt order[3], int across)
{
  const int      axis           = shape->axis;
  const bool     contiguous     = order[0] == axis && shape->kind != LINE_EIGEN;
  Lines          lines          = {.shape     = *shape,
                                   .across    = across >= 0 ? across : (int)order[order[0] == axis],
                                   .dof       = {shape->dof, shape->halves ? 2 * shape->dof : shape->dof},
                                   .slab_side = -1};
  const PetscInt block_order[3] = {contiguous ? axis : lines.across, contiguous ? lines.across : axis,
                                   3 - axis - lines.across};
  const int64_t count      = box.count[lines.across],
                line_bytes = (int64_t)shape->length * shape->dof * (int64_t)sizeof(PetscScalar);
  const int64_t most       = PetscMax(1, (contiguous ? CONTIGUOUS_BLOCK_BYTES : STRIDED_BLOCK_BYTES) / line_bytes),
                blocks     = (count + most - 1) / most;
  Box block                = {{0}, {1, 1, 1}};

  block.count[lines.across] = (PetscInt)((count + blocks - 1) / blocks);
  for (int side = 0; side < 2; side++) {
    block.count[axis]  = side && shape->halves ? shape->length / 2 + 1 : shape->length;
    lines.blocks[side] = contiguous ? LayoutOf(block, block_order, NULL)
                                    : UncrowdedLayout(block, block_order, lines.dof[side], (PetscInt[3]){0});
  }
  return lines;
}

Layout LinesSlab(const Lines pair[2], const PetscInt order[3])
{
  Box      plane      = {{0}, {1, 1, 1}};
  PetscInt padding[3] = {0};

  for (int i = 0; i < 2; i++) {
    const int      axis  = pair[i].shape.axis;
    const PetscInt width = pair[!i].blocks[0].box.count[axis];

    plane.count[axis] = i ? pair[i].shape.length : LineModeCount(&pair[i].shape);
    padding[axis]     = (width - plane.count[axis] % width) % width;
  }
  return UncrowdedLayout(plane, order, pair[0].dof[1], padding);
}

/* Whether the side's block would lie in the slab as it does in its buffer, but for the distance between rows. */
static bool FitsSlab(const Lines *lines, int side, const Layout *slab)
{
  return side >= 0 && lines->blocks[side].order[0] == slab->order[0] &&
         (!side || lines->shape.kept == lines->shape.length);
}

PetscErrorCode LinesPlan(Lines *lines, PetscInt effort, int slab_side, Field slab)
{
  PetscScalar *arrays[2];

  PetscFunctionBegin;
  if (FitsSlab(lines, slab_side, slab.layout)) lines->slab_side = slab_side;
  for (int side = 0; side < 2; side++) {
    if (side == lines->slab_side) lines->blocks[side] = LayoutPart(slab.layout, lines->blocks[side].box);
    else PetscCall(StoreReserve(&lines->buffers[side], NULL, (size_t)(lines->blocks[side].points * lines->dof[side])));
    arrays[side] = side == lines->slab_side ? slab.values : lines->buffers[side].values;
  }
  if (lines->shape.kind != LINE_EIGEN) PetscCall(LinesPlanFftw(lines, effort, arrays));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LinesDestroy(Lines *lines)
{
  for (int side = 0; side < 2; side++) {
    if (lines->plans[side]) LinesDestroyPlan(lines->plans[side]);
    if (lines->device_plans[side] && device.calls) device.calls->fourier_destroy(lines->device_plans[side]);
    StoreFree(&lines->buffers[side]);
    for (int i = 0; i < 2; i++) PetscCall(BufferFree(&lines->maps[side][i]));
  }
  return PETSC_SUCCESS;
}

VECTORISED static void Scale(size_t count, PetscReal scale, PetscScalar values[])
{
  for (size_t i = 0; i < count; i++) values[i] *= scale;
}

/* A block is a matrix with a column for each point of a line. */
static PetscErrorCode MultiplyByBasis(const Lines *lines, int side, const PetscScalar from[], PetscScalar to[])
{
  const LineShape  *shape = &lines->shape;
  const PetscScalar one = 1, zero = 0;
  PetscBLASInt      rows, length, strides[2];

  PetscFunctionBegin;
  const PetscInt row_count = lines->blocks[0].box.count[lines->across] * shape->dof;
  PetscCall(PetscBLASIntCast(row_count, &rows));
  PetscCall(PetscBLASIntCast(shape->length, &length));
  for (int i = 0; i < 2; i++)
    PetscCall(PetscBLASIntCast((PetscInt)(lines->blocks[i].stride[shape->axis] * (size_t)shape->dof), &strides[i]));
  PetscCallBLAS("BLASgemm", BLASgemm_("N", "T", &rows, &length, &length, &one, from, &strides[side], shape->bases[side],
                                      &length, &zero, to, &strides[!side]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ZeroDroppedModes(const Lines *lines)
{
  const ModeRanges ranges = LineModeRanges(&lines->shape);
  const Layout    *block  = &lines->blocks[1];
  const int        axis   = lines->shape.axis;
  const int64_t    step   = block->stride[axis] * lines->dof[1],
                rows      = block->order[0] == axis ? block->box.count[lines->across] : 1;

  for (int64_t row = 0; ranges.zero_count && row < rows; row++)
    memset(lines->buffers[1].values + row * block->stride[lines->across] * lines->dof[1] + ranges.zero_start * step, 0,
           (size_t)(ranges.zero_count * step) * sizeof(PetscScalar));
}

/* Between a side's buffer and the task's field on that side. */
static void CopyBlock(const Lines *lines, int side, bool fills_buffer, const LinesTask *task, Box block)
{
  const int        axis   = lines->shape.axis;
  const ModeRanges ranges = side ? LineModeRanges(&lines->shape) : (ModeRanges){.first_count = lines->shape.length};
  PetscScalar     *buffer = lines->buffers[side].values;
  Layout           layout = lines->blocks[side];

  memcpy(layout.box.start, block.start, sizeof(block.start));
  for (int last = 0; last <= (ranges.last_count > 0); last++) {
    block.start[axis]      = last ? ranges.first_count : 0;
    block.count[axis]      = last ? ranges.last_count : ranges.first_count;
    layout.box.start[axis] = last ? lines->shape.kept - lines->shape.length : 0;
    if (fills_buffer) CopyPatches(block, lines->dof[side], task->patch_count, task->patches, (Field){&layout, buffer});
    else CopyRegion((RegionCopy){block, lines->dof[side], &layout, task->to.layout, buffer, task->to.values}, false);
  }
}

static PetscErrorCode RunBlock(const Lines *lines, int side, const LinesTask *task, Box block)
{
  const bool   reads_slab = lines->slab_side == side, writes_slab = lines->slab_side == !side;
  PetscScalar *from = lines->buffers[side].values, *to = lines->buffers[!side].values;

  if (reads_slab)
    from = (PetscScalar *)task->patches->values + LayoutOffset(&task->patches->layout, block.start) * lines->dof[side];
  else {
    /* What is left in unused lines would grow with each transform. */
    if (block.count[lines->across] < lines->blocks[0].box.count[lines->across])
      memset(from, 0, lines->buffers[side].count * sizeof(PetscScalar));
    CopyBlock(lines, side, true, task, block);
  }
  if (writes_slab) to = task->to.values + LayoutOffset(task->to.layout, block.start) * lines->dof[!side];
  if (side) ZeroDroppedModes(lines);
  if (lines->shape.kind == LINE_EIGEN) PetscCall(MultiplyByBasis(lines, side, from, to));
  else LinesExecute(lines, side, from, to);
  if (!side) ZeroDroppedModes(lines);
  if (task->scale != 1) Scale(lines->buffers[!side].count, task->scale, to);
  if (!writes_slab) CopyBlock(lines, !side, false, task, block);
  return PETSC_SUCCESS;
}

PetscErrorCode LinesRunOnHost(Lines *lines, int side, const LinesTask *task)
{
  const int      axis = lines->shape.axis, across = lines->across, third = 3 - axis - across;
  const PetscInt width = lines->blocks[0].box.count[across],
                 end   = task->region.start[across] + task->region.count[across];
  Box block            = task->region;

  block.start[axis]  = 0;
  block.count[third] = 1;
  for (; BoxSpans(&task->region, third, block.start[third]); block.start[third]++) {
    for (block.start[across] = task->region.start[across]; block.start[across] < end; block.start[across] += width) {
      block.count[across] = PetscMin(width, end - block.start[across]);
      PetscCall(RunBlock(lines, side, task, block));
    }
  }
  return PETSC_SUCCESS;
}
