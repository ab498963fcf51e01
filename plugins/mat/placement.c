/* The two places where a matrix multiplies: the host and the device. */
#include "mat/distdiagimpl.h"
#include "sparse/resident.h"

/* They keep the type that the matrix names. */
static PetscErrorCode MatCreateVecs_Device(Mat A, Vec *right, Vec *left)
{
  PetscFunctionBegin;
  A->ops->getvecs             = NULL;
  const PetscErrorCode status = MatCreateVecs(A, right, left);
  A->ops->getvecs             = MatCreateVecs_Device;
  PetscCall(status);
  if (right) PetscCall(device_space.adopt(*right));
  if (left) PetscCall(device_space.adopt(*left));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ViewDeviceTransport(Mat A, PetscViewer viewer)
{
  DeviceTransport transport;

  PetscCall(DeviceTransportOpen(PetscObjectComm((PetscObject)A), device.transport, &transport));
  return PetscViewerASCIIPrintf(viewer, "  between devices: %s%s%s\n", transport_names[transport.kind],
                                transport.obstacle ? ", because " : "", transport.obstacle ? transport.obstacle : "");
}

static PetscErrorCode StepFromZero_Host(size_t count, PetscReal weight, const PetscScalar inverse_diagonal[],
                                        const PetscScalar b[], PetscScalar y[])
{
  for (size_t row = 0; row < count; row++) y[row] = weight * (inverse_diagonal[row] * b[row]);
  return PETSC_SUCCESS;
}

static PetscErrorCode StepFromZero_Device(size_t count, PetscReal weight, const PetscScalar inverse_diagonal[],
                                          const PetscScalar b[], PetscScalar y[])
{
  const JacobiStep step = {.inverse_diagonal = inverse_diagonal, .weight = weight};

  return ResidentMultiplyZero(count, (Product){.addend = b, .y = y, .subtracts = true, .step = &step});
}

const Placement *ExecutorPlacement(const Executor *executor)
{
  static const Placement on_host = {
      .space = &host_space, .subtracts = true, .step_from_zero = StepFromZero_Host, .takes_dense_columns = true};
  static const Placement resident = {
      .space = &device_space, .getvecs = MatCreateVecs_Device, .view_transport = ViewDeviceTransport};
  static const Placement fused = {.space          = &device_space,
                                  .subtracts      = true,
                                  .step_from_zero = StepFromZero_Device,
                                  .getvecs        = MatCreateVecs_Device,
                                  .view_transport = ViewDeviceTransport};

  return !executor->on_device ? &on_host : device.uses[KERNELS_FUSED] ? &fused : &resident;
}

void MatSwapCreateVecs(Mat A, const AijParent *parent, PetscErrorCode (*getvecs)(Mat, Vec *, Vec *))
{
  if (A->ops->getvecs == parent->ops.getvecs || A->ops->getvecs == MatCreateVecs_Device)
    A->ops->getvecs = getvecs ? getvecs : parent->ops.getvecs;
}
