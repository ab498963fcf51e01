/* The two places where a matrix multiplies: the host and the device. */
#include "mat/distdiagimpl.h"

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

const Placement *ExecutorPlacement(const Executor *executor)
{
  static const Placement on_host  = {.space = &host_space, .subtracts = true, .takes_dense_columns = true};
  static const Placement resident = {
      .space = &device_space, .getvecs = MatCreateVecs_Device, .view_transport = ViewDeviceTransport};

  return executor->on_device ? &resident : &on_host;
}

void MatSwapCreateVecs(Mat A, const AijParent *parent, PetscErrorCode (*getvecs)(Mat, Vec *, Vec *))
{
  if (A->ops->getvecs == parent->ops.getvecs || A->ops->getvecs == MatCreateVecs_Device)
    A->ops->getvecs = getvecs ? getvecs : parent->ops.getvecs;
}
