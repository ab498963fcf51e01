/*
  The stand-in for NCCL, over MPI. It has no tags, so a pair's messages match in their order. It faults unless they
  have the same size and belong to the same launch. Sends leave at once, as a device goes on without its host;
  receives land as late as they may.
*/
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "device/checking/checking.h"

enum {
  FIRST_TAG    = 20000,
  MAX_MESSAGES = 256
};

typedef struct {
  int root, tag; /* the maker's rank in the world */
} Id;

typedef struct Parcel {
  struct Parcel *next;
  MPI_Request    request;
  size_t         launch;
  char           data[];
} Parcel;

struct DeviceLink {
  int         tag, size;
  size_t      launches;
  Parcel     *sent;
  bool        is_open, is_broken;
  int         counts[2];
  LinkMessage messages[2][MAX_MESSAGES]; /* of the open group: sends, then receives */
  int         world_ranks[];
};

typedef struct {
  DeviceLink *link;
  LinkMessage message;
  size_t      launch;
} Receive;

static bool HasFault(const char kind[])
{
  const char *given = getenv("CHECKING_LINK_FAULT");

  return given && !strcmp(given, kind);
}

static Failure MakeId(char id[LINK_ID_BYTES])
{
  static int made;
  Id new = {0, FIRST_TAG + made++};
  int has_mpi;

  MPI_Initialized(&has_mpi);
  if (has_mpi) MPI_Comm_rank(MPI_COMM_WORLD, &new.root);
  memcpy(id, &new, sizeof(new));
  return NULL;
}

static Failure Open(const char id[LINK_ID_BYTES], int rank, int size, DeviceLink **result)
{
  DeviceLink *link = *result = calloc(1, sizeof(*link) + (size_t)size * sizeof(int));
  MPI_Status  status;
  Id          given;

  if (!link) return "out of memory";
  memcpy(&given, id, sizeof(given));
  *link                = (DeviceLink){.tag = given.tag, .size = size};
  link->world_ranks[0] = given.root;
  if (rank) {
    MPI_Send(&rank, 1, MPI_INT, given.root, link->tag, MPI_COMM_WORLD);
    MPI_Recv(link->world_ranks, size, MPI_INT, given.root, link->tag, MPI_COMM_WORLD, &status);
    return NULL;
  }
  for (int i = 1, other; i < size; i++) {
    MPI_Recv(&other, 1, MPI_INT, MPI_ANY_SOURCE, link->tag, MPI_COMM_WORLD, &status);
    link->world_ranks[other] = status.MPI_SOURCE;
  }
  for (int i = 1; i < size; i++)
    MPI_Send(link->world_ranks, size, MPI_INT, link->world_ranks[i], link->tag, MPI_COMM_WORLD);
  return NULL;
}

static void RunReceive(void *argument)
{
  const Receive *receive = argument;
  const int      source  = receive->link->world_ranks[receive->message.rank];
  MPI_Status     status;
  int            bytes;

  while (HasFault("network") && !receive->link->is_broken && KeepWaiting()) continue;
  if (receive->link->is_broken) return;
  Parcel *parcel = malloc(sizeof(Parcel) + receive->message.bytes);
  if (!parcel) Fault("out of memory");
  MPI_Probe(source, receive->link->tag, MPI_COMM_WORLD, &status);
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  if ((size_t)bytes != sizeof(size_t) + receive->message.bytes) Fault("a send and its receive differ in size");
  MPI_Recv(&parcel->launch, bytes, MPI_BYTE, source, receive->link->tag, MPI_COMM_WORLD, &status);
  if (parcel->launch != receive->launch) Fault("the ranks launched their exchanges in different orders");
  memcpy(Reach(receive->message.data, receive->message.bytes), parcel->data, receive->message.bytes);
  free(parcel);
}

static void Reclaim(DeviceLink *link, bool waits)
{
  for (Parcel **place = &link->sent, *parcel; (parcel = *place);) {
    int done = waits;

    if (waits) MPI_Wait(&parcel->request, MPI_STATUS_IGNORE);
    else MPI_Test(&parcel->request, &done, MPI_STATUS_IGNORE);
    if (!done) place = &parcel->next;
    else {
      *place = parcel->next;
      free(parcel);
    }
  }
}

static Failure Begin(DeviceLink *link)
{
  if (link->is_open) Fault("a group was left open");
  if (link->is_broken) return "the network failed earlier";
  link->is_open   = true;
  link->counts[0] = link->counts[1] = 0;
  return NULL;
}

static Failure Post(DeviceLink *link, LinkMessage message, bool receives)
{
  if (!link->is_open || link->counts[receives] == MAX_MESSAGES) Fault("a message fits no group");
  if (receives && HasFault("post")) {
    link->counts[0] = link->counts[1] = 0;
    return "a receive was refused";
  }
  link->messages[receives][link->counts[receives]++] = message;
  return NULL;
}

static Failure Poll(DeviceLink *link)
{
  if (link->is_broken || !HasFault("network")) return NULL;
  link->is_broken = true;
  return "the network is down";
}

static Failure End(DeviceLink *link)
{
  const LinkMessage *sends = link->messages[0], *receives = link->messages[1];
  const int          send_count = HasFault("network") ? 0 : link->counts[0], receive_count = link->counts[1];
  Failure            failure = Wait(STREAM_HALO);

  link->is_open = false;
  link->launches++;
  for (int i = 0; link->size == 1 && i < send_count; i++) {
    if (i >= receive_count || sends[i].bytes != receives[i].bytes) Fault("a send has no receive of its size");
    memcpy(Reach(receives[i].data, receives[i].bytes), Reach(sends[i].data, sends[i].bytes), sends[i].bytes);
  }
  if (link->size == 1) return failure;
  Reclaim(link, false);
  for (const LinkMessage *send = sends; send < sends + send_count; send++) {
    Parcel *parcel = malloc(sizeof(Parcel) + send->bytes);

    if (!parcel) return "out of memory";
    *parcel    = (Parcel){.next = link->sent, .launch = link->launches};
    link->sent = parcel;
    memcpy(parcel->data, Reach(send->data, send->bytes), send->bytes);
    MPI_Isend(&parcel->launch, (int)(sizeof(size_t) + send->bytes), MPI_BYTE, link->world_ranks[send->rank], link->tag,
              MPI_COMM_WORLD, &parcel->request);
  }
  for (int i = 0; !failure && i < receive_count; i++)
    failure = Enqueue(STREAM_HALO, RunReceive, &(Receive){link, receives[i], link->launches}, sizeof(Receive));
  return failure;
}

static void Close(DeviceLink *link)
{
  if (link->is_open || !IsIdle(STREAM_HALO)) Fault("a link closes with work to do");
  Reclaim(link, true);
  free(link);
}

void AddLink(Device *device)
{
  device->link_make_id = MakeId;
  device->link_open    = Open;
  device->link_begin   = Begin;
  device->link_post    = Post;
  device->link_end     = End;
  device->link_poll    = Poll;
  device->link_close   = Close;
}
