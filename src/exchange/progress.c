#include "exchange/progress.h"

/* With more in flight than a mailbox has slots, its readers are likely to hold them all too. */
static PetscErrorCode Reserve(const ExchangeRequest *request, Mailbox *mailbox, MailboxWrite *write)
{
  return MailboxReserve(mailbox, request->operation.item_bytes, request->plan->active_count <= MAILBOX_SLOTS, write);
}

/* Where a message lies in the caller's array: its step is the next one with this buffer, and is a single run. */
static Run NextRun(const Step **step, int buffer)
{
  while ((*step)->buffer != buffer) ++*step;
  return (*step)++->transfer.runs[0];
}

static PetscErrorCode PostReceives(ExchangeRequest *request)
{
  const Plan  *plan  = request->plan;
  const size_t bytes = request->operation.item_bytes;
  const Step  *step  = plan->deliveries;
  char        *base  = request->target;

  PetscFunctionBegin;
  if (plan->inbox) {
    PetscCall(Reserve(request, plan->inbox, &request->inbox));
    base = request->inbox.data;
  } else if (!request->receives_in_place) {
    PetscCall(ReserveBytes(&request->receive_buffer, &request->receive_capacity, (size_t)plan->receive_length * bytes));
    base = request->receive_buffer;
  }
  for (PetscInt i = 0; i < plan->receive_count; i++) {
    const Span      message = plan->receives[i];
    const ptrdiff_t start   = request->receives_in_place ? NextRun(&step, BUFFER_RECEIVED).to : message.start;

    PetscCall(MessageReceive(base + start * (ptrdiff_t)bytes, (size_t)message.count * bytes, message.rank,
                             plan->port.tags[TAG_DATA], plan->port.comm, &request->receives[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PostSends(ExchangeRequest *request, bool in_place)
{
  Plan        *plan  = request->plan;
  const size_t bytes = request->operation.item_bytes;
  const Step  *step  = plan->packs;
  const char  *base  = in_place ? request->source : request->send_buffer;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < plan->send_count; i++) {
    const Span      message = plan->sends[i];
    const ptrdiff_t start   = in_place ? NextRun(&step, BUFFER_MESSAGES).from : message.start;

    PetscCall(MessageSend(base + start * (ptrdiff_t)bytes, (size_t)message.count * bytes, message.rank,
                          plan->port.tags[TAG_DATA], plan->port.comm, &request->sends[i]));
  }
  request->forwarded = true;
  plan->forwarded    = request->number;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Pack(const ExchangeRequest *request, int buffer, char *data)
{
  const Plan *plan = request->plan;

  for (PetscInt i = 0; i < plan->pack_count; i++)
    if (plan->packs[i].buffer == buffer)
      TransferCopy(request->source_by_edge ? &plan->packs[i].by_edge : &plan->packs[i].transfer,
                   request->operation.item_bytes, request->source, data);
}

static PetscErrorCode SendSpansInPlace(const ExchangeRequest *request, MailboxWrite *write)
{
  const Plan  *plan  = request->plan;
  const size_t bytes = request->operation.item_bytes;

  for (PetscInt i = 0, reader = 0; i < plan->pack_count; i++)
    if (plan->packs[i].buffer == BUFFER_OUTBOX)
      PetscCall(MailboxSendSpan(plan->outbox, reader++, bytes,
                                request->source + plan->packs[i].transfer.runs[0].from * (ptrdiff_t)bytes, write));
  return PETSC_SUCCESS;
}

static PetscErrorCode Post(const ExchangeRequest *request, Mailbox *mailbox, int buffer, MailboxWrite *write)
{
  PetscFunctionBegin;
  PetscCall(Reserve(request, mailbox, write));
  if (write->data) Pack(request, buffer, write->data);
  PetscCall(MailboxPublish(mailbox, request->operation.item_bytes, write));
  if (!write->data) PetscCall(SendSpansInPlace(request, write));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PollReaders(ExchangeRequest *request, PetscInt first, PetscInt end, bool *arrived)
{
  PetscFunctionBegin;
  *arrived = true;
  for (PetscInt i = first; i < end; i++) {
    if (!request->reads[i].data)
      PetscCall(
          MailboxPoll(request->plan->readers[i], request->number, request->operation.item_bytes, &request->reads[i]));
    if (!request->reads[i].data) *arrived = false;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TryForwarding(ExchangeRequest *request)
{
  Plan        *plan  = request->plan;
  const size_t bytes = request->operation.item_bytes;
  bool         fed;

  PetscFunctionBegin;
  PetscCall(PollReaders(request, 0, plan->feed_reader_count, &fed));
  /* A plan's messages share a tag, so they leave in the order of their exchanges. */
  if (!fed || plan->forwarded + 1 != request->number) PetscFunctionReturn(PETSC_SUCCESS);
  for (const Forward *forward = plan->forwards; forward < plan->forwards + plan->forward_count; forward++)
    memcpy(request->send_buffer + (size_t)forward->run.to * bytes,
           request->reads[forward->reader].data + (size_t)forward->run.from * bytes,
           (size_t)forward->run.count * bytes);
  for (PetscInt i = 0; i < plan->feed_reader_count; i++)
    PetscCall(MailboxRelease(plan->readers[i], request->number, &request->reads[i]));
  PetscCall(PostSends(request, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TestWrites(ExchangeRequest *request)
{
  const Plan *plan = request->plan;

  request->posted = true;
  if (plan->outbox) PetscCall(MailboxTestSent(plan->outbox, &request->outbox, &request->posted));
  if (plan->feed && request->posted) PetscCall(MailboxTestSent(plan->feed, &request->feed, &request->posted));
  if (plan->inbox && request->posted) PetscCall(MailboxTestSent(plan->inbox, &request->inbox, &request->posted));
  return PETSC_SUCCESS;
}

PetscErrorCode ExchangeRequestAdvance(ExchangeRequest *request)
{
  Plan *plan = request->plan;

  PetscFunctionBegin;
  if (!request->forwarded) PetscCall(TryForwarding(request));
  if (!request->received)
    PetscCallMPI(
        MPI_Testall((PetscMPIInt)plan->receive_count, request->receives, &request->received, MPI_STATUSES_IGNORE));
  if (request->received && !request->published && plan->published + 1 == request->number) {
    PetscCall(MailboxPublish(plan->inbox, request->operation.item_bytes, &request->inbox));
    request->published = true;
    plan->published    = request->number;
  }
  if (request->received && request->forwarded && !request->sent)
    PetscCallMPI(MPI_Testall((PetscMPIInt)plan->send_count, request->sends, &request->sent, MPI_STATUSES_IGNORE));
  if (request->published && !request->posted) PetscCall(TestWrites(request));
  if (!request->arrived)
    PetscCall(PollReaders(request, plan->feed_reader_count, plan->reader_count, &request->arrived));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectWrites(ExchangeRequest *request)
{
  const Plan  *plan  = request->plan;
  const size_t bytes = request->operation.item_bytes;

  for (PetscInt i = 0; i < plan->delivery_count; i++) {
    const Step *step = &plan->deliveries[i];

    if (step->buffer == BUFFER_RECEIVED) continue;
    char *room = request->receives_in_place ? request->target + step->transfer.runs[0].to * (ptrdiff_t)bytes : NULL;
    PetscCall(MailboxExpect(plan->readers[step->buffer], bytes, room, &request->reads[step->buffer]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode ExchangeRequestStart(ExchangeRequest *request, bool sends_in_place)
{
  Plan *plan = request->plan;

  PetscFunctionBegin;
  request->sent = request->forwarded = !plan->send_count;
  request->received                  = !plan->receive_count;
  request->published                 = !plan->inbox;
  request->posted = request->arrived = false;
  request->outbox.has_source         = sends_in_place;

  PetscCall(ExpectWrites(request));
  if (plan->feed) PetscCall(Post(request, plan->feed, BUFFER_FEED, &request->feed));
  if (plan->receive_count) PetscCall(PostReceives(request));
  if (!sends_in_place && plan->send_count)
    PetscCall(ReserveBytes(&request->send_buffer, &request->send_capacity,
                           (size_t)plan->send_length * request->operation.item_bytes));
  if (plan->forward_count) PetscCall(TryForwarding(request));
  else if (plan->send_count) {
    if (!sends_in_place) Pack(request, BUFFER_MESSAGES, request->send_buffer);
    PetscCall(PostSends(request, sends_in_place));
  }
  if (plan->outbox) PetscCall(Post(request, plan->outbox, BUFFER_OUTBOX, &request->outbox));
  PetscFunctionReturn(PETSC_SUCCESS);
}
