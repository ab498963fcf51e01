/* Transforms on the device. All lines of a box are laid end to end, each unknown's apart, for one batch. */
#include "pencil/fft/real_maps.h"

enum {
  BUNDLED_LINES = 8 /* a cache line of the field, where its lines lie side by side */
};

/* The scalars that make one number on this side. */
static size_t NumberWidth(const Lines *lines, int side)
{
  return PetscDefined(USE_COMPLEX) || (lines->shape.halves && !side) ? 1 : 2;
}

/* Some points of each line: from `field_start` on in the field, and from `batch_start` on in the batch. */
typedef struct {
  size_t field_start, batch_start, count;
} LinePart;

static PetscErrorCode CopyLines(const Lines *lines, int side, Field field, LinePart part, PetscScalar batch[],
                                bool to_batch, PetscReal scale)
{
  const Layout *layout = field.layout;
  const size_t  dof = (size_t)lines->dof[side], width = NumberWidth(lines, side);
  const int     axes[3]  = {lines->shape.axis, lines->across, 3 - lines->shape.axis - lines->across};
  PetscScalar  *in_lines = batch + part.batch_start * width;
  PetscScalar  *in_box =
      field.values + ((size_t)layout->origin + part.field_start * (size_t)layout->stride[axes[0]]) * dof;
  BoxCopy box = {
      .axis_count = BOX_AXES, .from = to_batch ? in_box : in_lines, .to = to_batch ? in_lines : in_box, .scale = scale};
  size_t *in_field = to_batch ? box.from_strides : box.to_strides,
         *in_batch = to_batch ? box.to_strides : box.from_strides;

  box.extents[0] = width;
  in_field[0] = in_batch[0] = 1;
  for (int i = 1; i < BOX_AXES; i++) {
    box.extents[i] = i == 1   ? (size_t)lines->blocks[side].box.count[axes[0]]
                     : i <= 3 ? (size_t)layout->box.count[axes[i - 1]]
                              : dof / width;
    in_field[i]    = i <= 3 ? (size_t)layout->stride[axes[i - 1]] * dof : width;
    in_batch[i]    = in_batch[i - 1] * box.extents[i - 1];
  }
  box.extents[1] = part.count;
  return DeviceCopyBox(box);
}

static PetscErrorCode CopySide(const Lines *lines, int side, Field field, PetscScalar batch[], bool to_batch,
                               PetscReal scale)
{
  const ModeRanges ranges = side ? LineModeRanges(&lines->shape) : (ModeRanges){.first_count = lines->shape.length};
  const LinePart   last   = {(size_t)ranges.first_count, (size_t)(lines->shape.length - ranges.last_count),
                             (size_t)ranges.last_count};

  PetscCall(CopyLines(lines, side, field, (LinePart){0, 0, (size_t)ranges.first_count}, batch, to_batch, scale));
  return CopyLines(lines, side, field, last, batch, to_batch, scale);
}

/* In each line of modes, `count` scalars that lie `step` apart. */
static PetscErrorCode ZeroScalars(const Lines *lines, size_t line_count, size_t count, size_t step, PetscScalar first[],
                                  PetscScalar scratch[])
{
  const size_t line_scalars = (size_t)lines->blocks[1].box.count[lines->shape.axis] * NumberWidth(lines, 1);

  if (!count) return PETSC_SUCCESS;
  PetscCall(DeviceAssign(1, scratch, NULL, false));
  return DeviceCopyBox((BoxCopy){.axis_count = 2,
                                 .extents    = {count, line_count},
                                 .to_strides = {step, line_scalars},
                                 .from       = scratch,
                                 .to         = first,
                                 .scale      = 1});
}

static PetscErrorCode ZeroDroppedModes(const Lines *lines, size_t line_count, PetscScalar modes[],
                                       PetscScalar scratch[])
{
  const ModeRanges ranges = LineModeRanges(&lines->shape);
  const size_t     width  = NumberWidth(lines, 1);

  return ZeroScalars(lines, line_count, (size_t)ranges.zero_count * width, 1, modes + (size_t)ranges.zero_start * width,
                     scratch);
}

static PetscErrorCode PlanRealTransform(Lines *lines, int side, size_t length, size_t line_count)
{
  RealMaps maps;

  PetscFunctionBegin;
  PetscCall(RealMapsCreate(lines->shape.kind, side, length, &maps));
  for (int i = 0; i < 2; i++) {
    PetscCall(BufferUpload(&lines->maps[side][i], maps.rows[i], (i ? length : maps.reals[0]) * sizeof(MapRow)));
    lines->batch_reals[side][i] = maps.reals[i];
  }
  PetscCall(PetscFree2(maps.rows[0], maps.rows[1]));
  DeviceCall(fourier_create(maps.kind, maps.length, line_count, &lines->device_plans[side]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* From the field to the first batch, or from the second batch to the field. */
static PetscErrorCode MapLines(const Lines *lines, int side, bool to_field, const Layout *layout, PetscScalar field[],
                               PetscReal scale)
{
  const size_t parts = (size_t)lines->dof[0] * SCALAR_REALS, across = (size_t)layout->box.count[lines->across];
  const int    third         = 3 - lines->shape.axis - lines->across;
  const size_t reals         = lines->batch_reals[side][to_field],
               line_count    = parts * across * (size_t)layout->box.count[third];
  const size_t      length   = to_field ? (size_t)layout->box.count[lines->shape.axis] : reals;
  const LineStrides in_batch = {1, {reals, reals * parts, reals * parts * across}};
  const LineStrides in_field = {
      (size_t)layout->stride[lines->shape.axis] * parts,
      {1, (size_t)layout->stride[lines->across] * parts, (size_t)layout->stride[third] * parts}};
  const size_t bundle = in_field.along == 1 ? 1 : BUNDLED_LINES, threads_of_line = GroupsFor(length, MAP_ENTRIES);
  const size_t threads = GroupsFor(line_count, bundle) * bundle * threads_of_line;
  void        *batch   = lines->batches[to_field].memory;
  field += layout->origin * lines->dof[0];

  PetscFunctionBegin;
  PetscCheck(threads <= UINT32_MAX, PETSC_COMM_SELF, PETSC_ERR_SUP, "A device's part of a real transform is too large");
  DeviceLaunch(map_lines, threads,
               &(LineMap){.line_count      = (uint32_t)line_count,
                          .extents         = {(uint32_t)parts, (uint32_t)across},
                          .bundle          = (uint32_t)bundle,
                          .length          = (uint32_t)length,
                          .threads_of_line = (uint32_t)threads_of_line,
                          .rows            = lines->maps[side][to_field].memory,
                          .from            = to_field ? batch : field,
                          .to              = to_field ? field : batch,
                          .from_strides    = to_field ? in_batch : in_field,
                          .to_strides      = to_field ? in_field : in_batch,
                          .scale           = scale});
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunRealTransform(Lines *lines, int side, Field from, Field to, PetscReal scale)
{
  const size_t length     = (size_t)lines->shape.length;
  const size_t line_count = (size_t)(BoxPoints(from.layout->box) * lines->shape.dof * SCALAR_REALS) / length;

  PetscFunctionBegin;
  if (!lines->device_plans[side]) PetscCall(PlanRealTransform(lines, side, length, line_count));
  for (int i = 0; i < 2; i++)
    PetscCall(BufferReserve(&lines->batches[i], line_count * lines->batch_reals[side][i] * sizeof(PetscReal)));
  PetscCall(MapLines(lines, side, false, from.layout, from.values, 1));
  DeviceCall(fourier_apply(lines->device_plans[side], lines->batches[0].memory, lines->batches[1].memory));
  PetscCall(MapLines(lines, side, true, to.layout, to.values, scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LinesRunOnDevice(Lines *lines, int side, const LinesTask *task)
{
  const LineShape *shape  = &lines->shape;
  const Field      from   = {&task->patches->layout, (PetscScalar *)task->patches->values};
  const size_t     length = (size_t)shape->length,
               line_count = (size_t)(BoxPoints(from.layout->box) / from.layout->box.count[shape->axis]) *
                            ((size_t)shape->dof / NumberWidth(lines, 0));
  Buffer *batches = lines->batches;

  PetscFunctionBegin;
  if (shape->kind != LINE_FOURIER) PetscFunctionReturn(RunRealTransform(lines, side, from, task->to, task->scale));
  if (!lines->device_plans[side])
    DeviceCall(fourier_create((FourierKind)((shape->halves ? FOURIER_FROM_REAL : FOURIER_FORWARD) + side), length,
                              line_count, &lines->device_plans[side]));
  for (int i = 0; i < 2; i++)
    PetscCall(BufferReserve(&batches[i], line_count * (size_t)lines->blocks[side ^ i].box.count[shape->axis] *
                                             NumberWidth(lines, side ^ i) * sizeof(PetscScalar)));
  PetscScalar *in = batches[0].memory, *out = batches[1].memory;
  PetscCall(CopySide(lines, side, from, in, true, 1));
  if (side) PetscCall(ZeroDroppedModes(lines, line_count, in, out));
  /* The mean and the highest mode of real data are real. FFTW ignores their imaginary parts, but cuFFT does not. */
  if (side && shape->halves) PetscCall(ZeroScalars(lines, line_count, length % 2 ? 1 : 2, length, in + 1, out));
  DeviceCall(fourier_apply(lines->device_plans[side], in, out));
  if (!side) PetscCall(ZeroDroppedModes(lines, line_count, out, in));
  PetscCall(CopySide(lines, !side, task->to, out, false, task->scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}
