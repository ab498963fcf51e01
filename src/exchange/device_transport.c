#include "exchange/device_transport.h"

#include <dlfcn.h>

#include "base/collective.h"
#include "base/list.h"
#include "exchange/device_window.h"
#include "node/message.h"
#include "node/wait.h"

/* Opening one takes seconds, so each group of ranks keeps its own to the end. */
typedef struct {
  const Topology *topology;
  Transport       kind;
  DeviceLink     *link; /* only for NCCL */
  const char     *obstacle;
} KnownLink;

enum {
  MOST_CALLS_UNASKED = 256 /* so that asking costs nothing to speak of */
};

static KnownLink *known;
static PetscInt   known_count, mpi_groups;

/* A rank whose messages a stream awaits may first need one of this rank's relays. */
static PetscErrorCode WatchLinks(void)
{
  for (const KnownLink *entry = known; entry < known + known_count; entry++) {
    if (entry->link) DeviceCall(link_poll(entry->link));
    if (entry->topology->serve_relays) PetscCall(entry->topology->serve_relays());
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode CloseLinks(void)
{
  if (device.calls) DeviceCall(wait(STREAM_HALO));
  device.watch_links = NULL;
  for (PetscInt i = 0; device.calls && i < known_count; i++)
    if (known[i].link) device.calls->link_close(known[i].link);
  known_count = 0;
  return PetscFree(known);
}

/* Over all ranks, since those of one machine may be in several of our groups. */
static PetscErrorCode SharesDevice(MPI_Comm comm, const Topology *topology, bool *shares)
{
  const size_t bytes = sizeof(device.info.identity);
  char        *all;
  int          found = false;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1((size_t)topology->size * bytes, &all));
  PetscCallMPI(MPI_Allgather(device.info.identity, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, comm));
  for (PetscMPIInt rank = 0; rank < topology->rank; rank++)
    found |= !memcmp(all + (size_t)rank * bytes, device.info.identity, bytes);
  PetscCall(PetscFree(all));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_MAX, comm));
  *shares = found;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OpenLink(MPI_Comm comm, KnownLink *entry)
{
  const Topology *topology          = entry->topology;
  char            id[LINK_ID_BYTES] = {0};
  bool            shares            = false;

  PetscFunctionBegin;
  PetscCall(SharesDevice(comm, topology, &shares));
  if (!device.calls->link_open) entry->obstacle = "this executor was built without NCCL";
  else if (shares) entry->obstacle = "two ranks share a device";
  if (entry->obstacle) PetscFunctionReturn(PETSC_SUCCESS);
  Failure failure = topology->rank ? NULL : device.calls->link_make_id(id);
  PetscCall(NodeAwareCheckAll(comm, !failure, PETSC_ERR_GPU, "%s", failure));
  PetscCallMPI(MPI_Bcast(id, sizeof(id), MPI_BYTE, 0, comm));
  failure = device.calls->link_open(id, topology->rank, topology->size, &entry->link);
  PetscCall(NodeAwareCheckAll(comm, !failure, PETSC_ERR_GPU, "%s", failure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A process has one symmetric heap, and every allocation from it takes all of its ranks. */
static PetscErrorCode HasWorldsRanks(MPI_Comm comm, bool *has)
{
  int likeness;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_compare(comm, PETSC_COMM_WORLD, &likeness));
  *has = likeness == MPI_IDENT || likeness == MPI_CONGRUENT;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OpenSymmetricHeap(MPI_Comm comm, KnownLink *entry)
{
  bool shares = false, has_world = false, is_built = device.calls->symmetric_open;

  PetscFunctionBegin;
  PetscCall(TrueOnAllRanks(comm, &is_built));
  PetscCall(HasWorldsRanks(comm, &has_world));
  PetscCall(SharesDevice(comm, entry->topology, &shares));
  if (!is_built) entry->obstacle = "nodeaware was built without NVSHMEM";
  else if (!has_world) entry->obstacle = "NVSHMEM needs all ranks of PETSC_COMM_WORLD, in their order";
  else if (shares) entry->obstacle = "two ranks share a device";
  else PetscCall(WindowsOpen(comm, &entry->obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindLink(MPI_Comm comm, Transport kind, KnownLink *entry)
{
  Topology *topology;

  PetscFunctionBegin;
  PetscCall(TopologyGet(comm, &topology));
  *entry = (KnownLink){
      .topology = topology, .kind = kind, .obstacle = topology ? NULL : "too many groups of ranks are in use"};
  if (!topology) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt i = 0; i < known_count; i++) {
    if (known[i].topology != topology || known[i].kind != kind) continue;
    *entry = known[i];
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (kind == TRANSPORT_NCCL) PetscCall(OpenLink(comm, entry));
  else PetscCall(OpenSymmetricHeap(comm, entry));
  if (!known_count) PetscCall(PetscRegisterFinalize(CloseLinks));
  ListAppend(known, known_count, *entry);
  device.watch_links = WatchLinks;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Any MPI reads memory that the host can. */
static bool MpiReadsDevice(void)
{
  const char *name         = device.calls->mpi_query;
  int (*const query)(void) = name ? (int (*)(void))dlsym(RTLD_DEFAULT, name) : NULL;

  return DeviceSharesMemory() || (query && query());
}

PetscErrorCode DeviceTransportOpen(MPI_Comm comm, Transport wanted, DeviceTransport *transport)
{
  KnownLink   entry = {0};
  PetscMPIInt size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  if (size > 1 && (wanted == TRANSPORT_NCCL || wanted == TRANSPORT_NVSHMEM)) PetscCall(FindLink(comm, wanted, &entry));
  if (size > 1 && wanted == TRANSPORT_GPUMPI) {
    int able[] = {MpiReadsDevice(), device.allocator != ALLOCATOR_STREAM};

    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, able, 2, MPI_INT, MPI_MIN, comm));
    if (!able[0]) entry.obstacle = "this MPI does not say that it can read a device's memory";
    else if (!able[1]) entry.obstacle = "MPI cannot share the stream allocator's memory";
  }
  *transport =
      (DeviceTransport){comm, size == 1 || entry.obstacle ? TRANSPORT_STAGED : wanted, entry.link, entry.obstacle};
  if (entry.obstacle) PetscCall(PetscInfo(NULL, "%s is ruled out: %s\n", transport_names[wanted], entry.obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceTransportCheckAlone(const DeviceTransport *transport)
{
  PetscFunctionBegin;
  PetscCheck(!mpi_groups, transport->comm, PETSC_ERR_ARG_WRONGSTATE,
             "%s can deadlock beside GPU-aware MPI: end the gpumpi exchange before an %s one begins",
             transport->kind == TRANSPORT_NCCL ? "NCCL" : "NVSHMEM", transport_names[transport->kind]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceAgreeOnShortage(MPI_Comm comm, uint64_t *calls)
{
  int         ran_short = device.ran_short;
  Topology   *topology;
  MPI_Request request;

  PetscFunctionBegin;
  ++*calls;
  if ((*calls & (*calls - 1) && *calls % MOST_CALLS_UNASKED) || !CommHasAllRanks(comm) ||
      CommHasAllRanks(PETSC_COMM_SELF))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TopologyGet(comm, &topology));
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, &ran_short, 1, MPI_INT, MPI_MAX, comm, &request));
  PetscCall(WaitAll(topology, "the other ranks' devices", 1, &request));
  PetscCall(DeviceCheckShortage(comm, ran_short));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MessageGroupDestroy(MessageGroup *group)
{
  PetscCall(PetscFree3(group->messages[0], group->messages[1], group->requests));
  *group = (MessageGroup){0};
  return PETSC_SUCCESS;
}

PetscErrorCode MessageGroupReset(MessageGroup *group, PetscInt capacity)
{
  PetscFunctionBegin;
  group->counts[0] = group->counts[1] = 0;
  if (capacity <= group->capacity) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MessageGroupDestroy(group));
  PetscCall(PetscMalloc3(capacity, &group->messages[0], capacity, &group->messages[1], 2 * (size_t)capacity,
                         &group->requests));
  group->capacity = (int)capacity;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The group ends after an error too, or the process's later calls of NCCL would all join it. */
static PetscErrorCode PostOverLink(DeviceLink *link, const MessageGroup *group)
{
  PetscErrorCode status = PETSC_SUCCESS;

  DeviceCall(link_begin(link));
  for (int receives = 0; receives < 2; receives++)
    for (int i = 0; !status && i < group->counts[receives]; i++)
      status = DeviceCheck(device.calls->link_post(link, group->messages[receives][i], receives));
  DeviceCall(link_end(link));
  return status;
}

static PetscErrorCode ExchangeOverLink(DeviceLink *link, const MessageGroup *group)
{
  const PetscErrorCode status = PostOverLink(link, group);

  /* No End will follow, and the arrays must outlast their packing. */
  if (status) DeviceCall(order(STREAM_HALO, STREAM_MAIN));
  return status;
}

PetscErrorCode MessageGroupBegin(const DeviceTransport *transport, MessageGroup *group)
{
  MPI_Request *request = group->requests;
  PetscMPIInt  tag;

  PetscFunctionBegin;
  if (transport->kind == TRANSPORT_NCCL) {
    PetscCall(DeviceTransportCheckAlone(transport));
    PetscFunctionReturn(ExchangeOverLink(transport->link, group));
  }
  DeviceCall(wait(STREAM_HALO));
  PetscCall(PetscCommGetNewTag(transport->comm, &tag));
  mpi_groups += transport->kind == TRANSPORT_GPUMPI;
  for (int receives = 1; receives >= 0; receives--) {
    for (int i = 0; i < group->counts[receives]; i++) {
      const LinkMessage *message = &group->messages[receives][i];

      if (receives)
        PetscCall(MessageReceive(message->data, message->bytes, message->rank, tag, transport->comm, request++));
      else PetscCall(MessageSend(message->data, message->bytes, message->rank, tag, transport->comm, request++));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MessageGroupEnd(const DeviceTransport *transport, MessageGroup *group)
{
  PetscFunctionBegin;
  if (transport->kind == TRANSPORT_NCCL) DeviceCall(order(STREAM_HALO, STREAM_MAIN));
  else
    PetscCall(
        WaitAll(NULL, "the messages of a device's exchange", group->counts[0] + group->counts[1], group->requests));
  mpi_groups -= transport->kind == TRANSPORT_GPUMPI;
  PetscFunctionReturn(PETSC_SUCCESS);
}
