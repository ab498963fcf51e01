/* The two memory spaces. The device's reaches a vector through its mirror. */
#include "vec/vecdevice.h"

static PetscErrorCode GetHostArray(Vec v, Access access, PetscScalar **array)
{
  if (access == ACCESS_READ) return VecGetArrayRead(v, (const PetscScalar **)array);
  return access == ACCESS_WRITE ? VecGetArrayWrite(v, array) : VecGetArray(v, array);
}

static PetscErrorCode RestoreHostArray(Vec v, Access access, PetscScalar **array)
{
  if (access == ACCESS_READ) return VecRestoreArrayRead(v, (const PetscScalar **)array);
  return access == ACCESS_WRITE ? VecRestoreArrayWrite(v, array) : VecRestoreArray(v, array);
}

static PetscErrorCode SuspendDeviceArray(Vec v, Access access, PetscScalar **array)
{
  return PETSC_SUCCESS;
}

/* A new copy would overwrite what the Begin has written. */
static PetscErrorCode ResumeDeviceArray(Vec v, Access access, PetscScalar **array)
{
  return VecGetDeviceArray(v, ACCESS_ADDRESS, array);
}

/* Between a Begin and its End the array is given back and stays where it is, as in PETSc's own halos. */
const MemorySpace host_space = {
    .memory        = &host_memory,
    .get_array     = GetHostArray,
    .restore_array = RestoreHostArray,
    .suspend_array = RestoreHostArray,
    .resume_array  = GetHostArray,
    .adopt         = VecAdoptOnHost,
};

const MemorySpace device_space = {
    .memory        = &device_memory,
    .get_array     = VecGetDeviceArray,
    .restore_array = VecRestoreDeviceArray,
    .suspend_array = SuspendDeviceArray,
    .resume_array  = ResumeDeviceArray,
    .adopt         = VecAdoptOnDevice,
};
