/* Transforms on the device. All lines of a box are laid end to end, each unknown's apart, for one batch. */
#include "pencil/fft/real_maps.h"

enum {
  BUNDLED_LINES = 8 /* a cache line of the field, where its lines lie side by side */
};

/* The scalars that make one number on this side. */
static size_t NumberWidth(const Lines *lines, int side)
{
  return PetscDefined(USE_COMPLEX) || (lines->halves && !side) ? 1 : 2;
}

static PetscErrorCode CopyLines(const Lines *lines, int side, const Layout *layout, PetscScalar field[],
                                PetscScalar batch[], bool to_batch, PetscReal scale)
{
  const size_t dof = (size_t)lines->dof[side], width = NumberWidth(lines, side);
  const int    axes[3] = {lines->axis, lines->across, 3 - lines->axis - lines->across};
  BoxCopy      box     = {
               .axis_count = BOX_AXES, .from = to_batch ? field : batch, .to = to_batch ? batch : field, .scale = scale};
  size_t *in_field = to_batch ? box.from_strides : box.to_strides,
         *in_batch = to_batch ? box.to_strides : box.from_strides;

  box.extents[0] = width;
  in_field[0] = in_batch[0] = 1;
  for (int i = 1; i < BOX_AXES; i++) {
    box.extents[i] = i <= 3 ? (size_t)layout->box.count[axes[i - 1]] : dof / width;
    in_field[i]    = i <= 3 ? (size_t)layout->stride[axes[i - 1]] * dof : width;
    in_batch[i]    = in_batch[i - 1] * box.extents[i - 1];
  }
  return DeviceCopyBox(box);
}

/* The mean and the highest mode of real data are real. FFTW ignores their imaginary parts, but cuFFT does not. */
static PetscErrorCode DropImaginaryParts(size_t length, size_t line_count, PetscScalar modes[], PetscScalar scratch[])
{
  PetscCall(DeviceAssign(1, scratch, NULL, false));
  return DeviceCopyBox((BoxCopy){.axis_count = 2,
                                 .extents    = {length % 2 ? 1 : 2, line_count},
                                 .to_strides = {length, 2 * (length / 2 + 1)},
                                 .from       = scratch,
                                 .to         = modes + 1,
                                 .scale      = 1});
}

static PetscErrorCode PlanRealTransform(Lines *lines, int side, size_t length, size_t line_count)
{
  RealMaps maps;

  PetscFunctionBegin;
  PetscCall(RealMapsCreate(lines->kind, side, length, &maps));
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
  const int    third         = 3 - lines->axis - lines->across;
  const size_t reals         = lines->batch_reals[side][to_field],
               line_count    = parts * across * (size_t)layout->box.count[third];
  const size_t      length   = to_field ? (size_t)layout->box.count[lines->axis] : reals;
  const LineStrides in_batch = {1, {reals, reals * parts, reals * parts * across}};
  const LineStrides in_field = {
      (size_t)layout->stride[lines->axis] * parts,
      {1, (size_t)layout->stride[lines->across] * parts, (size_t)layout->stride[third] * parts}};
  const size_t bundle = in_field.along == 1 ? 1 : BUNDLED_LINES, threads_of_line = GroupsFor(length, MAP_ENTRIES);
  const size_t threads = GroupsFor(line_count, bundle) * bundle * threads_of_line;
  void        *batch   = lines->batches[to_field].memory;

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

static PetscErrorCode RunRealTransform(Lines *lines, int side, RegionCopy copy, PetscReal scale)
{
  const size_t length     = (size_t)copy.from_layout->box.count[lines->axis];
  const size_t line_count = (size_t)(BoxPoints(copy.from_layout->box) * copy.dof * SCALAR_REALS) / length;

  PetscFunctionBegin;
  if (!lines->device_plans[side]) PetscCall(PlanRealTransform(lines, side, length, line_count));
  for (int i = 0; i < 2; i++)
    PetscCall(BufferReserve(&lines->batches[i], line_count * lines->batch_reals[side][i] * sizeof(PetscReal)));
  PetscCall(MapLines(lines, side, false, copy.from_layout, (PetscScalar *)copy.from, 1));
  DeviceCall(fourier_apply(lines->device_plans[side], lines->batches[0].memory, lines->batches[1].memory));
  PetscCall(MapLines(lines, side, true, copy.to_layout, copy.to, scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LinesRunOnDevice(Lines *lines, int side, RegionCopy copy, PetscReal scale, bool streaming)
{
  const Layout *layouts[2] = {copy.from_layout, copy.to_layout};
  const Box    *points     = &layouts[side]->box;
  Buffer       *batches    = lines->batches;

  PetscFunctionBegin;
  copy.dof = lines->dof[side];
  if (lines->kind == LINE_NONE) PetscFunctionReturn(CopyRegionOnDevice(copy, COPY_CACHED));
  if (!BoxPoints(*points)) PetscFunctionReturn(PETSC_SUCCESS);
  if (lines->kind != LINE_FOURIER) PetscFunctionReturn(RunRealTransform(lines, side, copy, scale));
  const size_t length     = (size_t)points->count[lines->axis];
  const size_t line_count = (size_t)BoxPoints(*points) / length * ((size_t)lines->dof[0] / NumberWidth(lines, 0));
  if (!lines->device_plans[side])
    DeviceCall(fourier_create((FourierKind)((lines->halves ? FOURIER_FROM_REAL : FOURIER_FORWARD) + side), length,
                              line_count, &lines->device_plans[side]));
  for (int i = 0; i < 2; i++)
    PetscCall(
        BufferReserve(&batches[i], (size_t)(BoxPoints(layouts[i]->box) * lines->dof[side ^ i]) * sizeof(PetscScalar)));
  PetscCall(CopyLines(lines, side, layouts[0], (PetscScalar *)copy.from, batches[0].memory, true, 1));
  if (lines->halves && side) PetscCall(DropImaginaryParts(length, line_count, batches[0].memory, batches[1].memory));
  DeviceCall(fourier_apply(lines->device_plans[side], batches[0].memory, batches[1].memory));
  PetscCall(CopyLines(lines, !side, layouts[1], copy.to, batches[1].memory, false, scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}
