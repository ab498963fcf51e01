#include "exchange/device_window.h"

#include "base/collective.h"
#include "base/list.h"
#include "node/wait.h"

enum {
  INVITATION = WINDOW_PARTS, /* a rank's signal after those of its parts */
  SIGNALS_PER_RANK,
  ALIGNMENT = 256
};

static struct {
  bool        was_tried;
  const char *obstacle;
  PetscMPIInt rank, size;
  Window      halos; /* heads the list of those that are lent */
} heap;

PetscErrorCode PutPlanAdd(PutPlan *plan, bool receives, PetscMPIInt rank, int64_t start, int64_t count)
{
  const Put *last = plan->counts[receives] ? &plan->puts[receives][plan->counts[receives] - 1] : NULL;
  const Put  put  = {rank, last && last->rank == rank ? last->part + 1 : 0, start, count, 0};

  PetscFunctionBegin;
  PetscCheck(put.part < WINDOW_PARTS, PETSC_COMM_SELF, PETSC_ERR_PLIB, "A pair of ranks has more puts than signals");
  ListAppend(plan->puts[receives], plan->counts[receives], put);
  plan->units = PetscMax(plan->units, start + count);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PutPlanSetUp(MPI_Comm comm, int64_t source_units, PutPlan *plan)
{
  int64_t *starts, *remote_starts;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(heap.size, &starts, heap.size, &remote_starts));
  for (PetscInt i = 0; i < plan->counts[1]; i++)
    if (!plan->puts[1][i].part) starts[plan->puts[1][i].rank] = plan->puts[1][i].start;
  PetscCallMPI(MPI_Alltoall(starts, 1, MPI_INT64_T, remote_starts, 1, MPI_INT64_T, comm));
  for (PetscInt i = 0; i < plan->counts[0]; i++) {
    Put *put = &plan->puts[0][i];

    put->remote_start = remote_starts[put->rank];
    remote_starts[put->rank] += put->count;
  }
  PetscCall(PetscFree2(starts, remote_starts));
  plan->units = PetscMax(plan->units, source_units);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &plan->units, 1, MPI_INT64_T, MPI_MAX, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PutPlanDestroy(PutPlan *plan)
{
  for (int side = 0; side < 2; side++) PetscCall(PetscFree(plan->puts[side]));
  *plan = (PutPlan){0};
  return PETSC_SUCCESS;
}

static PetscErrorCode WaitForStreams(void)
{
  DeviceCall(wait(STREAM_MAIN));
  DeviceCall(wait(STREAM_HALO));
  return PETSC_SUCCESS;
}

static PetscErrorCode CloseWindows(void)
{
  const bool is_open = device.calls && !heap.obstacle;

  if (is_open) PetscCall(WaitForStreams());
  for (Window *window = &heap.halos, *next; window; window = next) {
    next = window->next;
    if (is_open && window->signals) device.calls->symmetric_release(window->signals);
    if (window != &heap.halos) PetscCall(PetscFree(window));
  }
  if (is_open) device.calls->symmetric_close();
  return PetscMemzero(&heap, sizeof(heap));
}

/* Not an error, since the autotuner asks for NVSHMEM wherever it was built in. */
static PetscErrorCode AgreeOnStart(MPI_Comm comm, Failure failure)
{
  bool has_failed = failure;

  PetscFunctionBegin;
  if (failure) PetscCall(PetscInfo(NULL, "NVSHMEM does not start: %s\n", failure));
  PetscCall(TrueOnAnyRank(comm, &has_failed));
  if (has_failed) heap.obstacle = "NVSHMEM does not start";
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode WindowsOpen(MPI_Comm comm, const char **obstacle)
{
  char id[LINK_ID_BYTES] = {0};

  PetscFunctionBegin;
  if (!heap.was_tried) {
    heap.was_tried = true;
    PetscCallMPI(MPI_Comm_rank(comm, &heap.rank));
    PetscCallMPI(MPI_Comm_size(comm, &heap.size));
    PetscCall(AgreeOnStart(comm, heap.rank ? NULL : device.calls->symmetric_make_id(id)));
    PetscCallMPI(MPI_Bcast(id, sizeof(id), MPI_BYTE, 0, comm));
    if (!heap.obstacle) PetscCall(AgreeOnStart(comm, device.calls->symmetric_open(id, heap.rank, heap.size)));
    PetscCall(PetscRegisterFinalize(CloseWindows));
  }
  *obstacle = heap.obstacle;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static size_t Aligned(size_t bytes)
{
  return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* NVSHMEM's own barrier would keep neither MPI nor the relays moving for a rank that is late. */
static PetscErrorCode MeetAllRanks(MPI_Comm comm)
{
  Topology   *topology;
  MPI_Request request;

  PetscFunctionBegin;
  PetscCall(WaitForStreams());
  PetscCall(TopologyGet(comm, &topology));
  PetscCallMPI(MPI_Ibarrier(comm, &request));
  PetscCall(WaitAll(topology, "the other ranks, to allocate symmetric memory", 1, &request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Grow(MPI_Comm comm, size_t bytes, Window *window)
{
  const size_t signal_bytes = Aligned((size_t)heap.size * SIGNALS_PER_RANK * sizeof(uint64_t));

  PetscFunctionBegin;
  PetscCall(MeetAllRanks(comm));
  if (window->signals) device.calls->symmetric_release(window->signals);
  *window     = (Window){.next = window->next};
  char *block = device.calls->symmetric_allocate(signal_bytes + 2 * bytes);
  PetscCall(
      NodeAwareCheckAll(comm, block != NULL, PETSC_ERR_MEM,
                        "NVSHMEM's symmetric heap has no room for %zu bytes. Raise NVSHMEM_SYMMETRIC_SIZE, use more "
                        "devices, or choose another transport",
                        signal_bytes + 2 * bytes));
  window->signals = (uint64_t *)block;
  window->source  = block + signal_bytes;
  window->target  = window->source + bytes;
  window->bytes   = bytes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Every rank finds the same size, so all grow or none does. */
static PetscErrorCode Fit(MPI_Comm comm, const PutPlan *plan, size_t unit_bytes, Window *window)
{
  const size_t bytes = Aligned(PetscMax((size_t)plan->units * unit_bytes, 1));

  if (bytes > window->bytes) PetscCall(Grow(comm, bytes, window));
  window->plan       = plan;
  window->unit_bytes = unit_bytes;
  return PETSC_SUCCESS;
}

PetscErrorCode WindowGetForHalo(const DeviceTransport *transport, const PutPlan *plan, size_t unit_bytes,
                                Window **window)
{
  *window = &heap.halos;
  return Fit(transport->comm, plan, unit_bytes, *window);
}

PetscErrorCode WindowBorrow(const DeviceTransport *transport, const PutPlan *plan, size_t unit_bytes, Window **window)
{
  Window **place = &heap.halos.next;

  PetscFunctionBegin;
  while (*place && (*place)->is_lent) place = &(*place)->next;
  if (!*place) PetscCall(PetscNew(place));
  PetscCall(Fit(transport->comm, plan, unit_bytes, *place));
  *window            = *place;
  (*window)->is_lent = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The next borrower packs on the main stream, over a source that the puts may still be reading. */
PetscErrorCode WindowReturn(Window **window)
{
  (*window)->is_lent = false;
  *window            = NULL;
  DeviceCall(order(STREAM_HALO, STREAM_MAIN));
  return PETSC_SUCCESS;
}

static uint64_t *SignalFrom(const Window *window, PetscMPIInt rank, int which)
{
  return window->signals + (size_t)rank * SIGNALS_PER_RANK + which;
}

static SymmetricSignal SignalTo(const Window *window, PetscMPIInt rank, int which)
{
  return (SymmetricSignal){rank, SignalFrom(window, heap.rank, which), window->round};
}

/* All invitations leave before the stream waits for any, so no ranks wait in a circle. A signal is never set again
   before it has been seen, since a pair's invitations and puts take turns. */
PetscErrorCode WindowInvite(Window *window)
{
  window->round++;
  for (PetscInt i = 0; i < window->plan->counts[1]; i++) {
    const Put *put = &window->plan->puts[1][i];

    if (!put->part) DeviceCall(symmetric_signal(SignalTo(window, put->rank, INVITATION), STREAM_HALO));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode WindowPut(const Window *window, PetscInt send)
{
  const Put   *put  = &window->plan->puts[0][send];
  const size_t unit = window->unit_bytes;

  if (!put->part) DeviceCall(symmetric_await(SignalFrom(window, put->rank, INVITATION), window->round, STREAM_HALO));
  DeviceCall(symmetric_put(window->target + (size_t)put->remote_start * unit,
                           window->source + (size_t)put->start * unit, (size_t)put->count * unit,
                           SignalTo(window, put->rank, put->part), STREAM_HALO));
  return PETSC_SUCCESS;
}

PetscErrorCode WindowAwait(const Window *window, PetscInt receive, Stream stream)
{
  const Put *put = &window->plan->puts[1][receive];

  DeviceCall(symmetric_await(SignalFrom(window, put->rank, put->part), window->round, stream));
  return PETSC_SUCCESS;
}
