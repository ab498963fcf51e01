/* What a pencil DM does differently for fields on the host and for fields on a device. */
#include "base/list.h"
#include "dm/grid.h"
#include "sf/sfnodeawareimpl.h"
#include "vec/vecdevice.h"

static PetscErrorCode ResolveBackend_Host(MPI_Comm comm, Backend *backend, const char **obstacle)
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

static PetscErrorCode CopyListed_Host(ListedCopy copy)
{
  const size_t dof = (size_t)copy.dof;

  for (PetscInt i = 0; i < copy.pairs->run_count; i++) {
    const PointRun     run    = copy.pairs->runs[i];
    const PetscScalar *from   = copy.from + (size_t)run.source * dof;
    PetscScalar       *to     = copy.to + (size_t)run.target * dof;
    const size_t       length = (size_t)run.length * dof;

    /* The faces across the fastest axis are mostly single scalars, for which a call costs too much. */
    if (length == 1) *to = *from;
    else memcpy(to, from, length * sizeof(PetscScalar));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode PreparePairs_Host(PointPairs *pairs)
{
  PetscFunctionBegin;
  for (PetscInt i = 0; i < pairs->count; i++) {
    const PointRun run = {pairs->sources[i], pairs->targets[i], 1};

    if (i && run.source == pairs->sources[i - 1] + 1 && run.target == pairs->targets[i - 1] + 1)
      pairs->runs[pairs->run_count - 1].length++;
    else ListAppend(pairs->runs, pairs->run_count, run);
  }
  PetscCall(PetscFree2(pairs->sources, pairs->targets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const PencilOps host_pencil_ops = {.space           = &host_space,
                                   .overwrite       = ACCESS_UPDATE,
                                   .uses_heap       = true,
                                   .resolve_backend = ResolveBackend_Host,
                                   .set_halo_type   = SetHaloType_Host,
                                   .copy_points     = CopyRegionOnHost,
                                   .copy_listed     = CopyListed_Host,
                                   .prepare_pairs   = PreparePairs_Host,
                                   .solve_lines     = PencilSolveLines_Host};

/* The default follows the device's transport. A transport that cannot link these ranks gives way to shared memory. */
static PetscErrorCode ResolveBackend_Device(MPI_Comm comm, Backend *backend, const char **obstacle)
{
  const Transport wanted = *backend == BACKEND_AUTO ? device.transport : move_backends[*backend].transport;
  DeviceTransport transport;

  PetscFunctionBegin;
  PetscCall(DeviceTransportOpen(comm, wanted, &transport));
  if (transport.obstacle) *obstacle = transport.obstacle;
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
  const Routing routing = {.count   = (size_t)copy.pairs->count,
                           .width   = (size_t)copy.dof,
                           .targets = copy.pairs->device_targets.memory,
                           .sources = copy.pairs->device_sources.memory,
                           .from    = copy.from,
                           .to      = copy.to};

  DeviceLaunch(route, routing.count * routing.width, &routing);
  return PETSC_SUCCESS;
}

static PetscErrorCode PreparePairs_Device(PointPairs *pairs)
{
  const size_t bytes = (size_t)pairs->count * sizeof(KernelIndex);

  if (!bytes) return PETSC_SUCCESS;
  PetscCall(BufferUpload(&pairs->device_sources, pairs->sources, bytes));
  PetscCall(BufferUpload(&pairs->device_targets, pairs->targets, bytes));
  return PetscFree2(pairs->sources, pairs->targets);
}

const PencilOps device_pencil_ops = {.space           = &device_space,
                                     .device          = &device,
                                     .overwrite       = ACCESS_WRITE,
                                     .resolve_backend = ResolveBackend_Device,
                                     .set_halo_type   = SetHaloType_Device,
                                     .copy_points     = CopyRegionOnDevice,
                                     .copy_listed     = CopyListed_Device,
                                     .prepare_pairs   = PreparePairs_Device,
                                     .share_array     = VecShareMirror,
                                     .solve_lines     = PencilSolveLines_Device};

static bool DeviceLacksTransforms(void)
{
  return device.calls && !device.calls->fourier_create;
}

const PencilOps *PencilOpsForTransforms(const PencilOps *ops)
{
  return DeviceLacksTransforms() ? &host_pencil_ops : ops;
}

PetscErrorCode PencilViewTransformFallback(PetscViewer viewer)
{
  if (!DeviceLacksTransforms()) return PETSC_SUCCESS;
  return PetscViewerASCIIPrintf(viewer, "  transforms run on the host, because the %s executor has no FFT library\n",
                                device.name);
}
