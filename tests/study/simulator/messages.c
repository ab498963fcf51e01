#include "messages.h"

#include "base/list.h"
#include "network.h"
#include "ranks.h"

typedef struct {
  PetscMPIInt from, tag;
  void       *data;
  bool        is_matched;
  double      arrived;
} Receive;

typedef struct {
  Receive *receives;
  PetscInt count;
  bool     has_sent;
  double   sent; /* when its last message that was too long to buffer had left */
} Endpoint;

static Endpoint *endpoints;
static Message  *pending;
static PetscInt  pending_count;
static uint64_t  flushes;

PetscErrorCode MessagesCreate(PetscMPIInt ranks)
{
  NetworkRestart();
  return PetscCalloc1(ranks, &endpoints);
}

PetscErrorCode MessagesDestroy(void)
{
  return PetscFree(endpoints);
}

PetscErrorCode RankSend(const void *data, size_t bytes, PetscMPIInt to, PetscMPIInt tag)
{
  Rank *sender = self;

  PetscFunctionBegin;
  sender->clock += machine.overhead;
  sender->messages++;
  sender->bytes += (double)bytes;
  endpoints[sender->topology->rank].has_sent = true;
  /* The list is not this rank's memory. */
  self = NULL;
  ListAppend(pending, pending_count, (Message){sender->topology->rank, to, tag, data, bytes, sender->clock, 0});
  self = sender;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RankReceive(void *data, PetscMPIInt from, PetscMPIInt tag)
{
  Endpoint *endpoint = &endpoints[self->topology->rank];

  PetscFunctionBegin;
  ListAppend(endpoint->receives, endpoint->count, (Receive){from, tag, data, false, 0});
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Match(const Message *message)
{
  Endpoint *sender = &endpoints[message->from], *receiver = &endpoints[message->to];

  PetscFunctionBegin;
  if ((double)message->bytes > machine.eager_bytes) sender->sent = PetscMax(sender->sent, message->arrived);
  for (PetscInt i = 0; i < receiver->count; i++) {
    Receive *receive = &receiver->receives[i];

    if (receive->is_matched || receive->from != message->from || receive->tag != message->tag) continue;
    if (message->data) memcpy(receive->data, message->data, message->bytes);
    receive->is_matched = true;
    receive->arrived    = message->arrived;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_PLIB, "Rank %d expects no message from rank %d", message->to, message->from);
}

PetscErrorCode MessagesFlush(bool is_timed)
{
  PetscFunctionBegin;
  PetscCheck(pending_count, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The virtual ranks wait for each other");
  if (is_timed) PetscCall(NetworkDeliver(pending_count, pending));
  for (PetscInt i = 0; i < pending_count; i++) PetscCall(Match(&pending[i]));
  PetscCall(PetscFree(pending));
  pending_count = 0;
  flushes++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareArrivals(const void *first, const void *second)
{
  const Receive *left = first, *right = second;

  return (left->arrived > right->arrived) - (left->arrived < right->arrived);
}

PetscErrorCode RankWaitAll(void)
{
  Endpoint *endpoint = &endpoints[self->topology->rank];

  PetscFunctionBegin;
  if (endpoint->has_sent || endpoint->count) RankAwait(&flushes);
  if (endpoint->count) qsort(endpoint->receives, (size_t)endpoint->count, sizeof(Receive), CompareArrivals);
  for (PetscInt i = 0; i < endpoint->count; i++) {
    PetscCheck(endpoint->receives[i].is_matched, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Rank %d sent rank %d no message",
               endpoint->receives[i].from, self->topology->rank);
    RankWaitUntil(endpoint->receives[i].arrived);
    self->clock += machine.overhead;
  }
  RankWaitUntil(endpoint->sent);
  PetscCall(PetscFree(endpoint->receives));
  *endpoint = (Endpoint){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
