/* Messages that go straight from one device's memory to another's, by NCCL, NVSHMEM or an MPI that can read it. */
#pragma once

#include "device/device.h"

typedef struct {
  MPI_Comm    comm;
  Transport   kind;
  DeviceLink *link;
  const char *obstacle; /* why it is not the kind that was wanted, or NULL */
} DeviceTransport;

/* Collective on a PETSc communicator. A transport that cannot serve becomes TRANSPORT_STAGED, and -info says why. */
PetscErrorCode DeviceTransportOpen(MPI_Comm comm, Transport wanted, DeviceTransport *transport);

/* Gives an error while a gpumpi exchange is in flight: its MPI may wait for a stream that waits for another rank. */
PetscErrorCode DeviceTransportCheckAlone(const DeviceTransport *transport);

/* Collective, for work that may have no sums to carry the news. It asks the ranks at the calls 1, 2, 4 and so on, and
   later only now and then. */
PetscErrorCode DeviceAgreeOnShortage(MPI_Comm comm, uint64_t *calls);

/* The messages of one exchange. Starts as zero. */
typedef struct {
  LinkMessage *messages[2]; /* sends, then receives */
  int          counts[2], capacity;
  MPI_Request *requests;
} MessageGroup;

/* Empties it, and makes room for this many sends and as many receives. */
PetscErrorCode MessageGroupReset(MessageGroup *group, PetscInt capacity);
PetscErrorCode MessageGroupDestroy(MessageGroup *group);

static inline void MessageGroupAdd(MessageGroup *group, bool receives, PetscMPIInt rank, PetscScalar data[],
                                   size_t count)
{
  if (count)
    group->messages[receives][group->counts[receives]++] = (LinkMessage){rank, data, count * sizeof(PetscScalar)};
}

/* Collective. The messages leave after the halo stream's work, and the main stream's later work finds them there.
   With TRANSPORT_STAGED they lie on the host. TRANSPORT_NVSHMEM has device_window.h instead. */
PetscErrorCode MessageGroupBegin(const DeviceTransport *transport, MessageGroup *group);
PetscErrorCode MessageGroupEnd(const DeviceTransport *transport, MessageGroup *group);
