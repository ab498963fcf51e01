/* What a pencil DM does differently for fields on the host and for fields on a device. */
#include "dm/grid.h"
#include "sf/sfnodeawareimpl.h"
#include "vec/vecdevice.h"

static PetscErrorCode ResolveBackend_Host(MPI_Comm comm, Backend *backend)
{
  PetscFunctionBegin;
  PetscCheck(move_backends[*backend].transport == TRANSPORT_STAGED, comm, PETSC_ERR_ARG_INCOMP,
             "The back end %s needs -nodeaware_executor cuda", move_backends[*backend].name);
  if (*backend == BACKEND_AUTO) *backend = BACKEND_SHARED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A halo is a scatter, not a move, so it takes the SF that works most like the back end. */
static PetscErrorCode SetHaloType_Host(PetscSF sf, const MoveBackend *backend)
{
  if (backend->is_collective) return PetscSFSetType(sf, PETSCSFNEIGHBOR);
  if (!backend->shares_memory) return PetscSFSetTypeStockBasic(sf);
  PetscCall(PetscSFSetType(sf, PETSCSFNODEAWARE));
  return backend->joins_nodes ? PetscSFNodeAwareSetStrategy(sf, PETSCSF_NODEAWARE_THREESTEP) : PETSC_SUCCESS;
}

static inline void CopyListedPoints(ListedCopy copy, size_t dof)
{
  for (PetscInt i = 0; i < copy.count; i++) {
    const PetscScalar *from = copy.from + (size_t)copy.sources[i] * dof;
    PetscScalar       *to   = copy.to + (size_t)copy.targets[i] * dof;

    for (size_t c = 0; c < dof; c++) to[c] = from[c];
  }
}

static PetscErrorCode CopyListed_Host(ListedCopy copy)
{
  /* The constant lets the compiler drop the inner loop. */
  if (copy.dof == 1) CopyListedPoints(copy, 1);
  else CopyListedPoints(copy, (size_t)copy.dof);
  return PETSC_SUCCESS;
}

static PetscErrorCode PlaceList_Host(IndexList *list)
{
  list->items = list->host;
  return PETSC_SUCCESS;
}

const PencilOps host_pencil_ops = {.space           = &host_space,
                                   .overwrite       = ACCESS_UPDATE,
                                   .uses_heap       = true,
                                   .resolve_backend = ResolveBackend_Host,
                                   .set_halo_type   = SetHaloType_Host,
                                   .copy_points     = CopyRegionOnHost,
                                   .copy_listed     = CopyListed_Host,
                                   .place_list      = PlaceList_Host,
                                   .solve_lines     = PencilSolveLines_Host};

/* The default follows the device's transport. A transport that cannot link these ranks gives way to shared memory. */
static PetscErrorCode ResolveBackend_Device(MPI_Comm comm, Backend *backend)
{
  const Transport wanted = *backend == BACKEND_AUTO ? device.transport : move_backends[*backend].transport;
  DeviceTransport transport;

  PetscFunctionBegin;
  PetscCall(DeviceTransportOpen(comm, wanted, &transport));
  if (transport.kind != TRANSPORT_STAGED) {
    /* The first row with that transport, unless one was named. */
    while (move_backends[*backend].transport != wanted) ++*backend;
  } else if (*backend == BACKEND_AUTO || wanted != TRANSPORT_STAGED) *backend = BACKEND_SHARED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A device's scatter takes only the graph from its SF. */
static PetscErrorCode SetHaloType_Device(PetscSF sf, const MoveBackend *backend)
{
  return PetscSFSetTypeStockBasic(sf);
}

static PetscErrorCode CopyListed_Device(ListedCopy copy)
{
  const Routing routing = {(size_t)copy.count, (size_t)copy.dof, copy.targets, NULL,
                           copy.sources,       copy.from,        copy.to,      false};

  DeviceLaunch(route, routing.count * routing.width, &routing);
  return PETSC_SUCCESS;
}

static PetscErrorCode PlaceList_Device(IndexList *list)
{
  if (list->count) PetscCall(BufferUpload(&list->buffer, list->host, (size_t)list->count * sizeof(KernelIndex)));
  list->items = list->buffer.memory;
  return PetscFree(list->host);
}

const PencilOps device_pencil_ops = {.space           = &device_space,
                                     .device          = &device,
                                     .overwrite       = ACCESS_WRITE,
                                     .resolve_backend = ResolveBackend_Device,
                                     .set_halo_type   = SetHaloType_Device,
                                     .copy_points     = CopyRegionOnDevice,
                                     .copy_listed     = CopyListed_Device,
                                     .place_list      = PlaceList_Device,
                                     .share_array     = VecShareMirror,
                                     .solve_lines     = PencilSolveLines_Device};
