/* Fourier transforms on the device. All lines of a box are laid end to end, each unknown's apart, for one batch. */
#include "pencil/fft/lines.h"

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

PetscErrorCode LinesRunOnDevice(Lines *lines, int side, RegionCopy copy, PetscReal scale, bool streaming)
{
  const Layout *layouts[2] = {copy.from_layout, copy.to_layout};
  const Box    *points     = &layouts[side]->box;
  Buffer       *batches    = lines->batches;

  PetscFunctionBegin;
  copy.dof = lines->dof[side];
  if (lines->kind == LINE_NONE) PetscFunctionReturn(CopyRegionOnDevice(copy, COPY_CACHED));
  if (!BoxPoints(*points)) PetscFunctionReturn(PETSC_SUCCESS);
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
