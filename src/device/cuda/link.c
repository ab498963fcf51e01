/* Messages between devices by NCCL, where the build found it. */
#include <stdlib.h>
#include <string.h>

#include "device/cuda/cuda_backend.h"

#ifdef NODEAWARE_NCCL
  #include <nccl.h>

  #define TRY_NCCL(call) TRY_WITH(ncclGetErrorString, call)

_Static_assert(sizeof(ncclUniqueId) == LINK_ID_BYTES, "An id travels as this many bytes");

struct DeviceLink {
  ncclComm_t comm; /* NULL after a fault */
};

static Failure MakeId(char id[LINK_ID_BYTES])
{
  ncclUniqueId made;

  TRY_NCCL(ncclGetUniqueId(&made));
  memcpy(id, &made, sizeof(made));
  return NULL;
}

static Failure Open(const char id[LINK_ID_BYTES], int rank, int size, DeviceLink **link)
{
  ncclUniqueId given;
  ncclComm_t   comm;

  memcpy(&given, id, sizeof(given));
  TRY_NCCL(ncclCommInitRank(&comm, size, given, rank));
  if (!(*link = malloc(sizeof(**link)))) return "the host has no memory left";
  (*link)->comm = comm;
  return NULL;
}

/* In one group, since a send waits for its receive. */
static Failure Begin(DeviceLink *link)
{
  if (!link->comm) return "NCCL's network failed earlier";
  TRY_NCCL(ncclGroupStart());
  return NULL;
}

static Failure Post(DeviceLink *link, LinkMessage message, bool receives)
{
  const cudaStream_t stream = cuda_streams[STREAM_HALO];

  if (receives) TRY_NCCL(ncclRecv(message.data, message.bytes, ncclChar, message.rank, link->comm, stream));
  else TRY_NCCL(ncclSend(message.data, message.bytes, ncclChar, message.rank, link->comm, stream));
  return NULL;
}

static Failure End(DeviceLink *link)
{
  TRY_NCCL(ncclGroupEnd());
  return NULL;
}

static Failure Poll(DeviceLink *link)
{
  ncclResult_t fault = ncclSuccess;

  if (link->comm) TRY_NCCL(ncclCommGetAsyncError(link->comm, &fault));
  if (fault == ncclSuccess || fault == ncclInProgress) return NULL;
  /* Its kernels would hold the stream for ever. */
  (void)ncclCommAbort(link->comm);
  link->comm = NULL;
  return CudaDescribe("ncclCommGetAsyncError", ncclGetErrorString(fault), (int)fault);
}

static void Close(DeviceLink *link)
{
  if (link->comm) (void)ncclCommDestroy(link->comm);
  free(link);
}

void CudaAddLink(Device *device)
{
  device->link_make_id = MakeId;
  device->link_open    = Open;
  device->link_begin   = Begin;
  device->link_post    = Post;
  device->link_end     = End;
  device->link_poll    = Poll;
  device->link_close   = Close;
}
#else
void CudaAddLink(Device *device)
{
}
#endif
