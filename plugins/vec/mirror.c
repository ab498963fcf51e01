/* A vector's copy on the device, and which of the two is current. Every way to the host's array passes through here. */
#include "vec/kernels.h"

#define MIRROR_KEY "VecMirror"
#define LENDER_KEY "VecMirrorOfPlacedArray"

enum {
  MAX_OWNERS       = 3,
  MEMORY_KIND_BITS = 0xF /* of a PetscMemType; the others mark variants, such as NVSHMEM */
};

/* It is made at the first use, because a duplicate starts with its original's. */
typedef struct {
  PetscObjectId owners[MAX_OWNERS];
  PetscScalar  *host; /* the buffer itself, where the allocator lets the two share it */
  size_t        length;
  Buffer        buffer, stand_in; /* the second serves while the vector is not resident */
  PetscObject   container;        /* that holds this mirror */
  bool          host_is_current, device_is_current, is_off;
  PetscInt      loans; /* of the host's array, for writing */
} Mirror;

static Mirror *last_lent;
static PetscErrorCode (*replace_array)(Vec, const PetscScalar[]), (*place_array[2])(Vec, const PetscScalar[]),
    (*reset_array[2])(Vec);
static PetscErrorCode VecGetArray_Device(Vec v, PetscScalar **array);

static bool HasOurOps(Vec v)
{
  return v->ops->getarray == VecGetArray_Device;
}

static PetscErrorCode DestroyMirror(ContainerArgument argument)
{
  Mirror *mirror = ContainerContext(argument);

  if (mirror == last_lent) last_lent = NULL;
  PetscCall(BufferFree(&mirror->buffer));
  PetscCall(BufferFree(&mirror->stand_in));
  return PetscFree(mirror);
}

static PetscErrorCode AttachMirror(Vec v, Mirror *mirror)
{
  PetscCall(ComposeLocally((PetscObject)v, MIRROR_KEY, mirror, DestroyMirror));
  return PetscObjectQuery((PetscObject)v, MIRROR_KEY, &mirror->container);
}

static PetscErrorCode StartMirror(Vec v, Mirror *mirror)
{
  NativeData *data = v->data;

  PetscFunctionBegin;
  mirror->host            = data->array;
  mirror->host_is_current = true;
  if (!DeviceSharesMemory() || mirror->is_off) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(BufferReserve(&mirror->buffer, mirror->length * sizeof(PetscScalar)));
  PetscCall(PetscArraycpy((PetscScalar *)mirror->buffer.memory, data->array, mirror->length));
  data->array = mirror->host = mirror->buffer.memory;
  PetscCall(PetscFree(data->array_allocated));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves the vector's array where it is. */
static PetscErrorCode FindMirror(Vec v, Mirror **result)
{
  const PetscObjectId id = ((PetscObject)v)->id;
  Mirror             *mirror;
  bool                is_own = false;

  PetscFunctionBegin;
  PetscCall(PetscObjectContainerQuery((PetscObject)v, MIRROR_KEY, (void **)&mirror));
  for (int i = 0; mirror && i < MAX_OWNERS; i++) is_own |= mirror->owners[i] == id;
  if (!is_own) {
    const bool is_off = mirror && mirror->is_off;

    PetscCall(PetscNew(&mirror));
    *mirror = (Mirror){.owners = {id}, .length = (size_t)v->map->n, .is_off = is_off};
    PetscCall(AttachMirror(v, mirror));
  }
  *result = mirror;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetMirror(Vec v, Mirror **result)
{
  PetscFunctionBegin;
  PetscCall(FindMirror(v, result));
  Mirror *mirror = *result;
  if (HasOurOps(v) && !mirror->host_is_current && !mirror->device_is_current && !((NativeData *)v->data)->unplacedarray)
    PetscCall(StartMirror(v, mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A placed array is the program's, which may read it without asking. */
static bool HoldsOwnArray(Vec v, const Mirror *mirror)
{
  return HasOurOps(v) && ((NativeData *)v->data)->array == mirror->host && !((NativeData *)v->data)->unplacedarray;
}

static bool IsResident(Vec v, const Mirror *mirror)
{
  return HoldsOwnArray(v, mirror) && !mirror->loans && !mirror->is_off;
}

PetscErrorCode VecIsResident(Vec v, bool *resident)
{
  Mirror *mirror;

  *resident = HasOurOps(v);
  if (!*resident) return PETSC_SUCCESS;
  PetscCall(GetMirror(v, &mirror));
  *resident = IsResident(v, mirror);
  return PETSC_SUCCESS;
}

/* Even a write needs the old values: programs fill parts of such an array. */
static PetscErrorCode UseOnHost(Vec v, bool writes, int loans, PetscScalar **array)
{
  Mirror *mirror;

  PetscFunctionBegin;
  PetscCall(GetMirror(v, &mirror));
  if (array) *array = ((NativeData *)v->data)->array;
  if (!HoldsOwnArray(v, mirror)) PetscFunctionReturn(PETSC_SUCCESS);
  if (array) last_lent = mirror;
  if (mirror->host == mirror->buffer.memory) {
    if (mirror->device_is_current) DeviceCall(wait(STREAM_MAIN));
  } else if (!mirror->host_is_current)
    PetscCall(DeviceDownload(mirror->host, mirror->buffer.memory, mirror->length * sizeof(PetscScalar)));
  mirror->host_is_current = true;
  mirror->device_is_current &= !writes;
  mirror->loans = PetscMax(0, mirror->loans + loans);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecGetArray_Device(Vec v, PetscScalar **array)
{
  return UseOnHost(v, true, 1, array);
}

static PetscErrorCode VecRestoreArray_Device(Vec v, PetscScalar **array)
{
  return UseOnHost(v, true, -1, NULL);
}

static PetscErrorCode VecGetArrayRead_Device(Vec v, const PetscScalar **array)
{
  return UseOnHost(v, false, 0, (PetscScalar **)array);
}

/* PETSc's own subvector lies on the host's array, and writes it unannounced. */
static PetscErrorCode CallWithSubVector(Vec v, IS indices, Vec *part, bool gets)
{
  const struct _VecOps ops = *v->ops;

  PetscFunctionBegin;
  if (gets) PetscCall(UseOnHost(v, true, 1, NULL));
  v->ops->getsubvector = v->ops->restoresubvector = NULL;
  const PetscErrorCode status                     = (gets ? VecGetSubVector : VecRestoreSubVector)(v, indices, part);
  *v->ops                                         = ops;
  PetscCall(status);
  if (!gets) PetscCall(UseOnHost(v, true, -1, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecGetSubVector_Device(Vec v, IS indices, Vec *part)
{
  return CallWithSubVector(v, indices, part, true);
}

static PetscErrorCode VecRestoreSubVector_Device(Vec v, IS indices, Vec *part)
{
  return CallWithSubVector(v, indices, part, false);
}

static PetscErrorCode VecReplaceArray_Device(Vec v, const PetscScalar array[])
{
  Mirror *mirror;

  PetscCall(FindMirror(v, &mirror));
  const bool is_off = mirror->is_off;
  PetscCall(PetscObjectCompose((PetscObject)v, MIRROR_KEY, NULL));
  PetscCall(FindMirror(v, &mirror));
  mirror->is_off = is_off;
  return replace_array(v, array);
}

/* DMCOMPOSITE restores a vector's array while its parts still lie on it. So it stays lent until they are reset. */
static PetscErrorCode VecPlaceArray_Device(Vec v, const PetscScalar array[])
{
  const bool is_part = last_lent && (uintptr_t)array - (uintptr_t)last_lent->host < last_lent->length * sizeof(*array);

  PetscCall(place_array[VecIsBuiltOnMPI(v)](v, array));
  if (is_part) last_lent->loans++;
  return PetscObjectCompose((PetscObject)v, LENDER_KEY, is_part ? last_lent->container : NULL);
}

static PetscErrorCode VecResetArray_Device(Vec v)
{
  Mirror *lender;

  PetscCall(PetscObjectContainerQuery((PetscObject)v, LENDER_KEY, (void **)&lender));
  if (lender && lender->loans) lender->loans--;
  PetscCall(PetscObjectCompose((PetscObject)v, LENDER_KEY, NULL));
  return reset_array[VecIsBuiltOnMPI(v)](v);
}

/* Not every version of PETSc passes a sequential vector's operations on. */
static PetscErrorCode VecDuplicate_Device(Vec v, Vec *copy)
{
  bool resident;

  PetscCall(petsc_ops.duplicate(v, copy));
  PetscCall(VecIsResident(v, &resident));
  return resident && !HasOurOps(*copy) ? VecAdoptOnDevice(*copy) : PETSC_SUCCESS;
}

/* One by one: PETSc would lay them on one array of the host's. */
static PetscErrorCode VecDuplicateVecs_Device(Vec v, PetscInt count, Vec *copies[])
{
  PetscCall(PetscMalloc1(count, copies));
  for (PetscInt i = 0; i < count; i++) PetscCall(VecDuplicate(v, &(*copies)[i]));
  return PETSC_SUCCESS;
}

PetscErrorCode VecAdoptOnHost(Vec v)
{
  Mirror *mirror;

  if (!HasOurOps(v)) return PETSC_SUCCESS;
  PetscCall(FindMirror(v, &mirror));
  mirror->is_off = true;
  return UseOnHost(v, true, 0, NULL);
}

PetscErrorCode VecAdoptOnDevice(Vec v)
{
  Mirror *mirror;

  PetscFunctionBegin;
  if (HasOurOps(v)) {
    PetscCall(FindMirror(v, &mirror));
    mirror->is_off = false;
  } else if (v->petscnative && !v->ops->getarray) {
    /* One may be left from an earlier type. */
    PetscCall(PetscObjectCompose((PetscObject)v, MIRROR_KEY, NULL));
    PetscCall(VecUseKernels(v));
    VecSetDeviceOps(v->ops);
    replace_array                   = v->ops->replacearray;
    place_array[VecIsBuiltOnMPI(v)] = v->ops->placearray;
    reset_array[VecIsBuiltOnMPI(v)] = v->ops->resetarray;
    v->ops->placearray              = VecPlaceArray_Device;
    v->ops->resetarray              = VecResetArray_Device;
    v->ops->getarray                = VecGetArray_Device;
    v->ops->restorearray            = VecRestoreArray_Device;
    v->ops->getarrayread            = VecGetArrayRead_Device;
    v->ops->getsubvector            = VecGetSubVector_Device;
    v->ops->restoresubvector        = VecRestoreSubVector_Device;
    v->ops->replacearray            = VecReplaceArray_Device;
    v->ops->duplicatevecs           = VecDuplicateVecs_Device;
    if (v->ops->duplicate == petsc_ops.duplicate) v->ops->duplicate = VecDuplicate_Device;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecShareMirror(PetscInt count, Vec vectors[], size_t length)
{
  Mirror *mirror;

  PetscFunctionBegin;
  PetscCall(PetscNew(&mirror));
  mirror->length = length;
  PetscCall(AttachMirror(vectors[0], mirror));
  PetscCall(StartMirror(vectors[0], mirror));
  for (PetscInt i = 0; i < count; i++) {
    mirror->owners[i]                       = ((PetscObject)vectors[i])->id;
    ((NativeData *)vectors[i]->data)->array = mirror->host;
    if (i) PetscCall(PetscObjectCompose((PetscObject)vectors[i], MIRROR_KEY, mirror->container));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecLendToHost(Vec v, bool lends)
{
  return HasOurOps(v) ? UseOnHost(v, true, lends ? 1 : -1, NULL) : PETSC_SUCCESS;
}

/* Leaves the array NULL unless the vector is PETSc's own, on this device. The address outlasts the Restore.
   Asking to write tells PETSc that its copy on the host is out of date. */
static PetscErrorCode GetPetscDeviceArray(Vec v, Access access, PetscScalar **array)
{
  PetscMemType memory = PETSC_MEMTYPE_HOST;
  PetscScalar *values = NULL;

  PetscFunctionBegin;
  *array = NULL;
  if (!v->ops->getarrayandmemtype || !device.calls->petsc_memory_type) PetscFunctionReturn(PETSC_SUCCESS);
  if (access & ACCESS_WRITE) PetscCall(VecGetArrayAndMemType(v, &values, &memory));
  else PetscCall(VecGetArrayReadAndMemType(v, (const PetscScalar **)&values, &memory));
  if ((int)(memory & MEMORY_KIND_BITS) == device.calls->petsc_memory_type) *array = values;
  if (access & ACCESS_WRITE) PetscCall(VecRestoreArrayAndMemType(v, &values));
  else PetscCall(VecRestoreArrayReadAndMemType(v, (const PetscScalar **)&values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecGetDeviceArray(Vec v, Access access, PetscScalar **array)
{
  const PetscScalar *host;
  Mirror            *mirror;

  PetscFunctionBegin;
  if (access & ACCESS_WRITE) PetscCall(VecSetErrorIfLocked(v, 1));
  PetscCall(GetPetscDeviceArray(v, access, array));
  PetscCall(DeviceCheckCurrent());
  if (*array) DeviceCall(order(STREAM_PETSC, STREAM_MAIN));
  if (*array) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetMirror(v, &mirror));
  const bool   resident = IsResident(v, mirror);
  const size_t bytes    = (resident ? mirror->length : (size_t)v->map->n) * sizeof(PetscScalar);
  Buffer      *buffer   = resident ? &mirror->buffer : &mirror->stand_in;

  PetscCall(BufferReserve(buffer, bytes));
  *array = buffer->memory;
  if (!resident && access & ACCESS_READ) {
    PetscCall(VecGetArrayRead(v, &host));
    PetscCall(DeviceUpload(*array, host, bytes));
    PetscCall(VecRestoreArrayRead(v, &host));
  }
  if (!resident || !access) PetscFunctionReturn(PETSC_SUCCESS);
  if (access & ACCESS_READ && !mirror->device_is_current && mirror->host != *array)
    PetscCall(DeviceUpload(*array, mirror->host, bytes));
  mirror->device_is_current = true;
  mirror->host_is_current &= !(access & ACCESS_WRITE);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecRestoreDeviceArray(Vec v, Access access, PetscScalar **array)
{
  PetscScalar *host, *petsc_array;
  Mirror      *mirror;

  PetscFunctionBegin;
  /* The host may have read it between a Begin and its End, so a write is announced again. */
  PetscCall(GetPetscDeviceArray(v, access, &petsc_array));
  if (petsc_array) DeviceCall(order(STREAM_MAIN, STREAM_PETSC));
  if (petsc_array || !(access & ACCESS_WRITE)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectStateIncrease((PetscObject)v));
  PetscCall(GetMirror(v, &mirror));
  if (IsResident(v, mirror)) {
    mirror->host_is_current   = false;
    mirror->device_is_current = true;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(VecGetArrayWrite(v, &host));
  PetscCall(DeviceDownload(host, mirror->stand_in.memory, (size_t)v->map->n * sizeof(PetscScalar)));
  PetscCall(VecRestoreArrayWrite(v, &host));
  PetscFunctionReturn(PETSC_SUCCESS);
}
