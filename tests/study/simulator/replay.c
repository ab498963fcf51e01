/* Stand-ins that run a plan on virtual ranks. They move its items in the order of progress.c, and advance the clocks. */
#include "exchange/plan.h"
#include "messages.h"
#include "ranks.h"

struct Mailbox {
  PetscInt length, reader_count;
  Span    *readers;
  char    *data;
  double   written;
};

STAND_IN(PetscErrorCode, MailboxCreate, Channel channel, PetscInt item_count, PetscInt reader_count,
         const Span readers[], Mailbox **result)
{
  PetscCall(PetscNew(result));
  **result = (Mailbox){.length = item_count, .reader_count = reader_count};
  PetscCall(PetscMalloc1(reader_count, &(*result)->readers));
  return PetscArraycpy((*result)->readers, readers, reader_count);
}

STAND_IN(PetscErrorCode, MailboxRetire, Mailbox **mailbox)
{
  if (*mailbox) PetscCall(PetscFree((*mailbox)->readers));
  return PetscFree(*mailbox);
}

STAND_IN(PetscErrorCode, MailboxReaderCreate, Channel channel, PetscMPIInt writer, MailboxReader **result)
{
  PetscCall(PetscNew(result));
  **result = (MailboxReader){.channel = channel, .writer = writer};
  return PETSC_SUCCESS;
}

STAND_IN(PetscErrorCode, MailboxReaderDestroy, MailboxReader **reader)
{
  return PetscFree(*reader);
}

typedef struct {
  const Plan  *plan;
  void *const *plans; /* of all ranks */
  size_t       item_bytes;
  const char **spans; /* for each reader */
  char        *sent, *received;
} Replay;

static void Pack(const Replay *replay, int buffer, const char *source, char *data)
{
  for (PetscInt i = 0; i < replay->plan->pack_count; i++) {
    const Step *step = &replay->plan->packs[i];

    if (step->buffer != buffer) continue;
    TransferCopy(&step->transfer, replay->item_bytes, source, data);
    RankCopy((double)step->count * (double)replay->item_bytes);
  }
}

static void Publish(const Replay *replay, int buffer, const char *source, Mailbox *mailbox)
{
  if (!mailbox) return;
  Pack(replay, buffer, source, mailbox->data);
  mailbox->written = self->clock;
}

static const Mailbox *FindMailbox(const Replay *replay, const MailboxReader *reader)
{
  const Plan        *plan = replay->plans[reader->writer];
  const PetscMPIInt *tags = plan->port.tags, tag = reader->channel.tag;

  return tag == tags[TAG_OUTBOX] ? plan->outbox : tag == tags[TAG_FEED] ? plan->feed : plan->inbox;
}

/* A rank polls, so it reads the mailboxes in the order of their writing. */
static PetscErrorCode ReadMailboxes(const Replay *replay, PetscInt first, PetscInt end)
{
  PetscReal *times;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(end - first, &times));
  for (PetscInt i = first; i < end; i++) {
    const Mailbox *mailbox = FindMailbox(replay, replay->plan->readers[i]);

    for (const Span *span = mailbox->readers; span < mailbox->readers + mailbox->reader_count; span++)
      if (span->rank == self->topology->rank) replay->spans[i] = mailbox->data + span->start * replay->item_bytes;
    times[i - first] = (PetscReal)mailbox->written;
  }
  PetscCall(PetscSortReal(end - first, times));
  for (PetscInt i = 0; i < end - first; i++) RankRead(times[i]);
  PetscCall(PetscFree(times));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Send(const Replay *replay)
{
  const Plan *plan = replay->plan;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < plan->send_count; i++)
    PetscCall(RankSend(replay->sent + plan->sends[i].start * replay->item_bytes,
                       plan->sends[i].count * replay->item_bytes, plan->sends[i].rank, plan->port.tags[TAG_DATA]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ForwardFeeds(const Replay *replay)
{
  const Plan  *plan  = replay->plan;
  const size_t bytes = replay->item_bytes;

  PetscFunctionBegin;
  PetscCall(ReadMailboxes(replay, 0, plan->feed_reader_count));
  for (const Forward *forward = plan->forwards; forward < plan->forwards + plan->forward_count; forward++) {
    memcpy(replay->sent + forward->run.to * bytes, replay->spans[forward->reader] + forward->run.from * bytes,
           forward->run.count * bytes);
    RankCopy((double)forward->run.count * (double)bytes);
  }
  PetscCall(Send(replay));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunPlan(Replay *replay, Plan *plan, const char *source, char *target)
{
  char *arrivals = plan->inbox ? plan->inbox->data : replay->received;

  PetscFunctionBegin;
  Publish(replay, BUFFER_FEED, source, plan->feed);
  for (PetscInt i = 0; i < plan->receive_count; i++)
    PetscCall(RankReceive(arrivals + plan->receives[i].start * replay->item_bytes, plan->receives[i].rank,
                          plan->port.tags[TAG_DATA]));
  Pack(replay, BUFFER_MESSAGES, source, replay->sent);
  if (!plan->forward_count) PetscCall(Send(replay));
  Publish(replay, BUFFER_OUTBOX, source, plan->outbox);
  replay->plans = RankShare(SCOPE_NODE, plan);
  if (plan->forward_count) PetscCall(ForwardFeeds(replay));
  PetscCall(RankWaitAll());
  if (plan->inbox) plan->inbox->written = self->clock;
  RankBarrier(SCOPE_NODE);
  PetscCall(ReadMailboxes(replay, plan->feed_reader_count, plan->reader_count));
  for (PetscInt i = 0; i < plan->delivery_count; i++) {
    const Step *step = &plan->deliveries[i];

    TransferCopy(&step->transfer, replay->item_bytes,
                 step->buffer == BUFFER_RECEIVED ? replay->received : replay->spans[step->buffer], target);
    RankCopy((double)step->count * (double)replay->item_bytes);
  }
  RankBarrier(SCOPE_NODE);
  PetscFunctionReturn(PETSC_SUCCESS);
}

STAND_IN(PetscErrorCode, PlanCopy, Plan *plan, MPI_Datatype unit, const void *source, void *target)
{
  Mailbox *mailboxes[] = {plan->outbox, plan->feed, plan->inbox};
  Replay   replay      = {.plan = plan};
  int      bytes;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Type_size(unit, &bytes));
  replay.item_bytes = (size_t)bytes;
  PetscCall(PetscMalloc3(plan->reader_count, &replay.spans, plan->send_length * replay.item_bytes, &replay.sent,
                         plan->receive_length * replay.item_bytes, &replay.received));
  for (int i = 0; i < 3; i++)
    if (mailboxes[i]) PetscCall(PetscMalloc1(mailboxes[i]->length * replay.item_bytes, &mailboxes[i]->data));
  PetscCall(RunPlan(&replay, plan, source, target));
  for (int i = 0; i < 3; i++)
    if (mailboxes[i]) PetscCall(PetscFree(mailboxes[i]->data));
  PetscCall(PetscFree3(replay.spans, replay.sent, replay.received));
  PetscFunctionReturn(PETSC_SUCCESS);
}
