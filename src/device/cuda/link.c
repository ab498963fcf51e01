/* Messages between devices by NCCL, where the build found it. */
#include <string.h>

#include "device/cuda/cuda_backend.h"

#ifdef NODEAWARE_NCCL
  #include <nccl.h>

  #define TRY_NCCL(call) TRY_WITH(ncclGetErrorString, call)

_Static_assert(sizeof(ncclUniqueId) == LINK_ID_BYTES, "An id travels as this many bytes");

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
  *link = (DeviceLink *)comm;
  return NULL;
}

/* In one group, since a send waits for its receive. */
static Failure Exchange(DeviceLink *link, int send_count, const LinkMessage sends[], int receive_count,
                        const LinkMessage receives[])
{
  const cudaStream_t stream = cuda_streams[STREAM_HALO];

  TRY_NCCL(ncclGroupStart());
  for (const LinkMessage *message = sends; message < sends + send_count; message++)
    TRY_NCCL(ncclSend(message->data, message->bytes, ncclChar, message->rank, (ncclComm_t)link, stream));
  for (const LinkMessage *message = receives; message < receives + receive_count; message++)
    TRY_NCCL(ncclRecv(message->data, message->bytes, ncclChar, message->rank, (ncclComm_t)link, stream));
  TRY_NCCL(ncclGroupEnd());
  return NULL;
}

static void Close(DeviceLink *link)
{
  (void)cudaStreamSynchronize(cuda_streams[STREAM_HALO]);
  (void)ncclCommDestroy((ncclComm_t)link);
}

void CudaAddLink(Device *device)
{
  device->link_make_id  = MakeId;
  device->link_open     = Open;
  device->link_exchange = Exchange;
  device->link_close    = Close;
}
#else
void CudaAddLink(Device *device)
{
}
#endif
