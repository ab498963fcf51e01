/* Runs plans. A flight is one exchange between its Begin and its End; it keeps its buffers for the next. */
#include "exchange/plan.h"
#include "node/wait.h"

struct Flight {
  Plan        *plan;
  uint64_t     number;
  Operation    operation;
  const char  *source;
  char        *target;
  char        *send_buffer, *receive_buffer;
  size_t       send_capacity, receive_capacity;
  MPI_Request *receives, *sends;
  Reading     *readings;
  Posting      outbox, feed, inbox;
  bool         source_by_edge, receives_in_place;
  bool         forwarded, sent, received, published, posted, arrived;
  Flight      *next;
};

/* Of all plans, oldest first. A rank that waits for one serves them all, since its peers may end them in another order. */
static Flight *active_flights;

static PetscErrorCode TakeFlight(Plan *plan, const Operation *operation, const void *source, void *target,
                                 Flight **result)
{
  Flight *flight = plan->idle_flights, **link = &active_flights;

  PetscFunctionBegin;
  if (flight) plan->idle_flights = flight->next;
  else {
    PetscCall(PetscNew(&flight));
    PetscCall(PetscCalloc3(plan->receive_count, &flight->receives, plan->send_count, &flight->sends, plan->reader_count,
                           &flight->readings));
    flight->plan = plan;
  }
  while (*link) link = &(*link)->next;
  *link                  = flight;
  flight->next           = NULL;
  flight->number         = ++plan->begun;
  flight->operation      = *operation;
  flight->source         = source;
  flight->target         = target;
  flight->source_by_edge = flight->receives_in_place = false;
  plan->in_flight++;
  *result = flight;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanFreeFlights(Plan *plan)
{
  PetscFunctionBegin;
  while (plan->idle_flights) {
    Flight *flight = plan->idle_flights;

    plan->idle_flights = flight->next;
    for (PetscInt i = 0; i < plan->reader_count; i++) PetscCall(ParcelFree(&flight->readings[i].parcel));
    PetscCall(ParcelFree(&flight->outbox.parcel));
    PetscCall(ParcelFree(&flight->feed.parcel));
    PetscCall(ParcelFree(&flight->inbox.parcel));
    PetscCall(PetscFree3(flight->receives, flight->sends, flight->readings));
    PetscCall(PetscFree(flight->send_buffer));
    PetscCall(PetscFree(flight->receive_buffer));
    PetscCall(PetscFree(flight));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With more in flight than a mailbox has slots, its readers are likely to hold them all too. */
static PetscErrorCode Reserve(const Flight *flight, Mailbox *mailbox, Posting *posting)
{
  return MailboxReserve(mailbox, flight->operation.item_bytes, flight->plan->in_flight <= MAILBOX_SLOTS, posting);
}

/* Where a message lies in the caller's array: its step is the next one with this buffer, and is a single run. */
static Run NextRun(const Step **step, int buffer)
{
  while ((*step)->buffer != buffer) ++*step;
  return (*step)++->transfer.runs[0];
}

static PetscErrorCode PostReceives(Flight *flight)
{
  const Plan  *plan  = flight->plan;
  const size_t bytes = flight->operation.item_bytes;
  const Step  *step  = plan->deliveries;
  char        *base  = flight->target;

  PetscFunctionBegin;
  if (plan->inbox) {
    PetscCall(Reserve(flight, plan->inbox, &flight->inbox));
    base = flight->inbox.data;
  } else if (!flight->receives_in_place) {
    PetscCall(ReserveBytes(&flight->receive_buffer, &flight->receive_capacity, (size_t)plan->receive_length * bytes));
    base = flight->receive_buffer;
  }
  for (PetscInt i = 0; i < plan->receive_count; i++) {
    const Span      message = plan->receives[i];
    const ptrdiff_t start   = flight->receives_in_place ? NextRun(&step, BUFFER_RECEIVED).to : message.start;

    PetscCall(MessageReceive(base + start * (ptrdiff_t)bytes, (size_t)message.count * bytes, message.rank,
                             plan->port.tags[TAG_DATA], plan->port.comm, &flight->receives[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PostSends(Flight *flight, bool in_place)
{
  Plan        *plan  = flight->plan;
  const size_t bytes = flight->operation.item_bytes;
  const Step  *step  = plan->packs;
  const char  *base  = in_place ? flight->source : flight->send_buffer;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < plan->send_count; i++) {
    const Span      message = plan->sends[i];
    const ptrdiff_t start   = in_place ? NextRun(&step, BUFFER_MESSAGES).from : message.start;

    PetscCall(MessageSend(base + start * (ptrdiff_t)bytes, (size_t)message.count * bytes, message.rank,
                          plan->port.tags[TAG_DATA], plan->port.comm, &flight->sends[i]));
  }
  flight->forwarded = true;
  plan->forwarded   = flight->number;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Pack(const Flight *flight, int buffer, char *data)
{
  const Plan *plan = flight->plan;

  for (PetscInt i = 0; i < plan->pack_count; i++)
    if (plan->packs[i].buffer == buffer)
      TransferCopy(flight->source_by_edge ? &plan->packs[i].by_edge : &plan->packs[i].transfer,
                   flight->operation.item_bytes, flight->source, data);
}

static PetscErrorCode SendSpansInPlace(const Flight *flight, Posting *posting)
{
  const Plan  *plan  = flight->plan;
  const size_t bytes = flight->operation.item_bytes;

  for (PetscInt i = 0, reader = 0; i < plan->pack_count; i++)
    if (plan->packs[i].buffer == BUFFER_OUTBOX)
      PetscCall(MailboxESendSpan(plan->outbox, reader++, bytes,
                                 flight->source + plan->packs[i].transfer.runs[0].from * (ptrdiff_t)bytes, posting));
  return PETSC_SUCCESS;
}

static PetscErrorCode Post(const Flight *flight, Mailbox *mailbox, int buffer, Posting *posting)
{
  PetscFunctionBegin;
  PetscCall(Reserve(flight, mailbox, posting));
  if (posting->data) Pack(flight, buffer, posting->data);
  PetscCall(MailboxPublish(mailbox, flight->operation.item_bytes, posting));
  if (!posting->data) PetscCall(SendSpansInPlace(flight, posting));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PollReaders(Flight *flight, PetscInt first, PetscInt end, bool *arrived)
{
  PetscFunctionBegin;
  *arrived = true;
  for (PetscInt i = first; i < end; i++) {
    if (!flight->readings[i].data)
      PetscCall(
          MailboxPoll(flight->plan->readers[i], flight->number, flight->operation.item_bytes, &flight->readings[i]));
    if (!flight->readings[i].data) *arrived = false;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TryForwarding(Flight *flight)
{
  Plan        *plan  = flight->plan;
  const size_t bytes = flight->operation.item_bytes;
  bool         fed;

  PetscFunctionBegin;
  PetscCall(PollReaders(flight, 0, plan->feed_reader_count, &fed));
  /* A plan's messages share a tag, so they leave in the order of their exchanges. */
  if (!fed || plan->forwarded + 1 != flight->number) PetscFunctionReturn(PETSC_SUCCESS);
  for (const Forward *forward = plan->forwards; forward < plan->forwards + plan->forward_count; forward++)
    memcpy(flight->send_buffer + (size_t)forward->run.to * bytes,
           flight->readings[forward->reader].data + (size_t)forward->run.from * bytes,
           (size_t)forward->run.count * bytes);
  for (PetscInt i = 0; i < plan->feed_reader_count; i++)
    PetscCall(MailboxRelease(plan->readers[i], flight->number, &flight->readings[i]));
  PetscCall(PostSends(flight, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TestAll(PetscInt count, MPI_Request requests[], bool *done)
{
  int flag;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Testall((PetscMPIInt)count, requests, &flag, MPI_STATUSES_IGNORE));
  *done = flag;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TestPostings(Flight *flight)
{
  const Plan *plan = flight->plan;

  flight->posted = true;
  if (plan->outbox) PetscCall(MailboxTestSent(plan->outbox, &flight->outbox, &flight->posted));
  if (plan->feed && flight->posted) PetscCall(MailboxTestSent(plan->feed, &flight->feed, &flight->posted));
  if (plan->inbox && flight->posted) PetscCall(MailboxTestSent(plan->inbox, &flight->inbox, &flight->posted));
  return PETSC_SUCCESS;
}

/* Does all that can be done without waiting. */
static PetscErrorCode Advance(Flight *flight)
{
  Plan *plan = flight->plan;

  PetscFunctionBegin;
  if (!flight->forwarded) PetscCall(TryForwarding(flight));
  if (!flight->received) PetscCall(TestAll(plan->receive_count, flight->receives, &flight->received));
  if (flight->received && !flight->published && plan->published + 1 == flight->number) {
    PetscCall(MailboxPublish(plan->inbox, flight->operation.item_bytes, &flight->inbox));
    flight->published = true;
    plan->published   = flight->number;
  }
  if (flight->received && flight->forwarded && !flight->sent)
    PetscCall(TestAll(plan->send_count, flight->sends, &flight->sent));
  if (flight->published && !flight->posted) PetscCall(TestPostings(flight));
  if (!flight->arrived) PetscCall(PollReaders(flight, plan->feed_reader_count, plan->reader_count, &flight->arrived));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectPostings(Flight *flight)
{
  const Plan  *plan  = flight->plan;
  const size_t bytes = flight->operation.item_bytes;

  for (PetscInt i = 0; i < plan->delivery_count; i++) {
    const Step *step = &plan->deliveries[i];

    if (step->buffer == BUFFER_RECEIVED) continue;
    char *room = flight->receives_in_place ? flight->target + step->transfer.runs[0].to * (ptrdiff_t)bytes : NULL;
    PetscCall(MailboxExpect(plan->readers[step->buffer], bytes, room, &flight->readings[step->buffer]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode Launch(Flight *flight, bool sends_in_place)
{
  Plan *plan = flight->plan;

  PetscFunctionBegin;
  flight->forwarded = flight->sent = !plan->send_count;
  flight->received                 = !plan->receive_count;
  flight->published                = !plan->inbox;
  flight->posted = flight->arrived = false;
  flight->outbox.has_source        = sends_in_place;

  PetscCall(ExpectPostings(flight));
  if (plan->feed) PetscCall(Post(flight, plan->feed, BUFFER_FEED, &flight->feed));
  if (plan->receive_count) PetscCall(PostReceives(flight));
  if (!sends_in_place && plan->send_count)
    PetscCall(ReserveBytes(&flight->send_buffer, &flight->send_capacity,
                           (size_t)plan->send_length * flight->operation.item_bytes));
  if (plan->forward_count) PetscCall(TryForwarding(flight));
  else if (plan->send_count) {
    if (!sends_in_place) Pack(flight, BUFFER_MESSAGES, flight->send_buffer);
    PetscCall(PostSends(flight, sends_in_place));
  }
  if (plan->outbox) PetscCall(Post(flight, plan->outbox, BUFFER_OUTBOX, &flight->outbox));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FlightBegin(Plan *plan, const Operation *operation, const void *source, void *target, Flight **result)
{
  PetscFunctionBegin;
  PetscCheck(operation->combination != COMBINE_OTHER, PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "The engine cannot combine these items");
  PetscCall(TakeFlight(plan, operation, source, target, result));
  (*result)->receives_in_place =
      plan->receives_in_place && source != target && operation->combination == COMBINE_REPLACE;
  PetscCall(Launch(*result, plan->sends_in_place && source != target));
  if (plan->local.count) PetscCall(TransferCombine(&plan->local, operation, source, target));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FlightSend(Plan *plan, const Operation *operation, const void *source, bool by_edge, Flight **result)
{
  PetscFunctionBegin;
  if (by_edge) PetscCall(PlanBindByEdge(plan->packs, plan->pack_count, plan->own_sends, true));
  PetscCall(TakeFlight(plan, operation, source, NULL, result));
  (*result)->source_by_edge = by_edge;
  PetscCall(Launch(*result, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsComplete(const Flight *flight)
{
  return flight->sent && flight->received && flight->published && flight->posted && flight->arrived;
}

static PetscErrorCode DescribeWait(const void *context, char awaited[AWAITED_LENGTH], const char **advice)
{
  const Flight *flight = context;
  const Plan   *plan   = flight->plan;

  PetscFunctionBegin;
  for (PetscInt i = plan->reader_count - 1; i >= (flight->forwarded ? plan->feed_reader_count : 0); i--)
    if (!flight->readings[i].data)
      PetscCall(PetscSNPrintf(awaited, AWAITED_LENGTH, "rank %d on its node", plan->readers[i]->writer));
  for (PetscInt i = 0; flight->forwarded && !flight->received && i < plan->receive_count; i++) {
    int done;

    PetscCallMPI(MPI_Request_get_status(flight->receives[i], &done, MPI_STATUS_IGNORE));
    if (!done) PetscCall(PetscSNPrintf(awaited, AWAITED_LENGTH, "a message from rank %d", plan->receives[i].rank));
  }
  if (plan->relays)
    *advice = " This exchange uses relays, which stall while the program blocks between Begin and End; try "
              "-sf_nodeaware_strategy standard.";
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanServeAll(void)
{
  for (Flight *flight = active_flights; flight; flight = flight->next) PetscCall(Advance(flight));
  return PETSC_SUCCESS;
}

PetscErrorCode PlanFinishRelaying(void)
{
  PetscFunctionBegin;
  for (Flight *flight = active_flights; flight; flight = flight->next) {
    Wait wait = {.awaited = "items to relay", .describe = DescribeWait, .context = flight};

    while (flight->plan->relays && !(flight->forwarded && flight->published)) {
      PetscCall(PlanServeAll());
      PetscCall(WaitPause(&wait, flight->plan->port.topology, false));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Await(Flight *flight)
{
  Wait wait = {.awaited = "its messages to be received", .describe = DescribeWait, .context = flight};

  PetscFunctionBegin;
  while (true) {
    PetscCall(PlanServeAll());
    if (IsComplete(flight)) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(WaitPause(&wait, flight->plan->port.topology, !flight->received || (flight->forwarded && !flight->sent)));
  }
}

static const char *Arrivals(const Flight *flight, const Step *step)
{
  return step->buffer == BUFFER_RECEIVED ? flight->receive_buffer : flight->readings[step->buffer].data;
}

static PetscErrorCode ReleaseFlight(Flight *flight)
{
  Plan    *plan = flight->plan;
  Flight **link = &active_flights;

  PetscFunctionBegin;
  for (PetscInt i = plan->feed_reader_count; i < plan->reader_count; i++)
    PetscCall(MailboxRelease(plan->readers[i], flight->number, &flight->readings[i]));

  while (*link && *link != flight) link = &(*link)->next;
  *link              = flight->next;
  flight->next       = plan->idle_flights;
  plan->idle_flights = flight;
  plan->in_flight--;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FlightEnd(Flight *flight)
{
  const Plan *plan = flight->plan;

  PetscFunctionBegin;
  PetscCall(Await(flight));
  for (PetscInt i = 0; i < plan->delivery_count; i++) {
    const Step *step = &plan->deliveries[i];

    if (step->buffer == BUFFER_RECEIVED && flight->receives_in_place) continue;
    PetscCall(TransferCombine(&step->transfer, &flight->operation, Arrivals(flight, step), flight->target));
  }
  PetscCall(ReleaseFlight(flight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FlightReceive(Flight *flight, void *items)
{
  const Plan *plan = flight->plan;

  PetscFunctionBegin;
  PetscCall(PlanBindByEdge(plan->deliveries, plan->delivery_count, plan->own_receives, false));
  PetscCall(Await(flight));
  for (PetscInt i = 0; i < plan->delivery_count; i++)
    TransferCopy(&plan->deliveries[i].by_edge, flight->operation.item_bytes, Arrivals(flight, &plan->deliveries[i]),
                 items);
  PetscCall(ReleaseFlight(flight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanBegin(Plan *plan, const Operation *operation, const void *source, void *target)
{
  return FlightBegin(plan, operation, source, target, &(Flight *){NULL});
}

PetscErrorCode PlanEnd(Plan *plan, MPI_Datatype unit, const void *source, void *target, bool *found)
{
  Flight *flight = active_flights;

  while (flight && (flight->plan != plan || flight->source != source || flight->target != target ||
                    flight->operation.unit != unit))
    flight = flight->next;
  *found = flight != NULL;
  return flight ? FlightEnd(flight) : PETSC_SUCCESS;
}

PetscErrorCode PlanCopy(Plan *plan, MPI_Datatype unit, const void *source, void *target)
{
  Operation copy;
  Flight   *flight;

  PetscFunctionBegin;
  PetscCall(OperationDescribe(unit, MPI_REPLACE, &copy));
  PetscCall(FlightBegin(plan, &copy, source, target, &flight));
  PetscCall(FlightEnd(flight));
  PetscFunctionReturn(PETSC_SUCCESS);
}
