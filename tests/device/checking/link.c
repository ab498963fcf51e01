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
  FIRST_TAG = 20000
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
  int     tag, size;
  size_t  launches;
  Parcel *sent;
  int     world_ranks[];
};

typedef struct {
  DeviceLink *link;
  LinkMessage message;
  size_t      launch;
} Receive;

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
  Parcel        *parcel  = malloc(sizeof(Parcel) + receive->message.bytes);
  MPI_Status     status;
  int            bytes;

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

static Failure Exchange(DeviceLink *link, int send_count, const LinkMessage sends[], int receive_count,
                        const LinkMessage receives[])
{
  Failure failure = Wait(STREAM_HALO);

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
  (void)Wait(STREAM_HALO);
  Reclaim(link, true);
  free(link);
}

void AddLink(Device *device)
{
  device->link_make_id  = MakeId;
  device->link_open     = Open;
  device->link_exchange = Exchange;
  device->link_close    = Close;
}
