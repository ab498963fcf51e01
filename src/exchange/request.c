/* Begins, awaits and ends exchanges. A plan keeps its idle requests, with their buffers, for the next ones. */
#include "exchange/progress.h"
#include "node/wait.h"

/* Of all plans, oldest first. A rank that waits for one serves them all, since its peers may end them in another order. */
static ExchangeRequest *active_requests;

static PetscErrorCode TakeRequest(Plan *plan, const Operation *operation, const void *source, void *target,
                                  ExchangeRequest **result)
{
  ExchangeRequest *request = plan->idle_requests, **link = &active_requests;

  PetscFunctionBegin;
  if (request) plan->idle_requests = request->next;
  else {
    PetscCall(PetscNew(&request));
    PetscCall(PetscCalloc3(plan->receive_count, &request->receives, plan->send_count, &request->sends,
                           plan->reader_count, &request->reads));
    request->plan = plan;
  }
  while (*link) link = &(*link)->next;
  *link                   = request;
  request->next           = NULL;
  request->number         = ++plan->begun;
  request->operation      = *operation;
  request->source         = source;
  request->target         = target;
  request->source_by_edge = request->receives_in_place = false;
  plan->active_count++;
  *result = request;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanFreeRequests(Plan *plan)
{
  PetscFunctionBegin;
  while (plan->idle_requests) {
    ExchangeRequest *request = plan->idle_requests;

    plan->idle_requests = request->next;
    for (PetscInt i = 0; i < plan->reader_count; i++) PetscCall(MessageBufferFree(&request->reads[i].messages));
    PetscCall(MessageBufferFree(&request->outbox.messages));
    PetscCall(MessageBufferFree(&request->feed.messages));
    PetscCall(MessageBufferFree(&request->inbox.messages));
    PetscCall(PetscFree3(request->receives, request->sends, request->reads));
    PetscCall(PetscFree(request->send_buffer));
    PetscCall(PetscFree(request->receive_buffer));
    PetscCall(PetscFree(request));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExchangeRequestBegin(Plan *plan, const Operation *operation, const void *source, void *target,
                                    ExchangeRequest **result)
{
  PetscFunctionBegin;
  PetscCheck(operation->combination != COMBINE_OTHER, PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "The engine cannot combine these items");
  PetscCall(TakeRequest(plan, operation, source, target, result));
  (*result)->receives_in_place =
      plan->receives_in_place && source != target && operation->combination == COMBINE_REPLACE;
  PetscCall(ExchangeRequestStart(*result, plan->sends_in_place && source != target));
  if (plan->local.count) PetscCall(TransferCombine(&plan->local, operation, source, target));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExchangeRequestSend(Plan *plan, const Operation *operation, const void *source, bool by_edge,
                                   ExchangeRequest **result)
{
  PetscFunctionBegin;
  if (by_edge) PetscCall(PlanBindByEdge(plan->packs, plan->pack_count, plan->own_sends, true));
  PetscCall(TakeRequest(plan, operation, source, NULL, result));
  (*result)->source_by_edge = by_edge;
  PetscCall(ExchangeRequestStart(*result, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsComplete(const ExchangeRequest *request)
{
  return request->sent && request->received && request->published && request->posted && request->arrived;
}

static PetscErrorCode DescribeWait(const void *context, char awaited[AWAITED_LENGTH], const char **advice)
{
  const ExchangeRequest *request = context;
  const Plan            *plan    = request->plan;

  PetscFunctionBegin;
  for (PetscInt i = plan->reader_count - 1; i >= (request->forwarded ? plan->feed_reader_count : 0); i--)
    if (!request->reads[i].data)
      PetscCall(PetscSNPrintf(awaited, AWAITED_LENGTH, "rank %d on its node", plan->readers[i]->writer));
  for (PetscInt i = 0; request->forwarded && !request->received && i < plan->receive_count; i++) {
    int done;

    PetscCallMPI(MPI_Request_get_status(request->receives[i], &done, MPI_STATUS_IGNORE));
    if (!done) PetscCall(PetscSNPrintf(awaited, AWAITED_LENGTH, "a message from rank %d", plan->receives[i].rank));
  }
  if (plan->relays)
    *advice = " This exchange uses relays, which stall while the program blocks between Begin and End; try "
              "-sf_nodeaware_strategy standard.";
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanServeAll(void)
{
  for (ExchangeRequest *request = active_requests; request; request = request->next)
    PetscCall(ExchangeRequestAdvance(request));
  return PETSC_SUCCESS;
}

PetscErrorCode PlanFinishRelaying(void)
{
  PetscFunctionBegin;
  for (ExchangeRequest *request = active_requests; request; request = request->next) {
    Wait wait = {.awaited = "items to relay", .describe = DescribeWait, .context = request};

    while (request->plan->relays && !(request->forwarded && request->published)) {
      PetscCall(PlanServeAll());
      PetscCall(WaitPause(&wait, request->plan->port.topology, false));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Await(ExchangeRequest *request)
{
  Wait wait = {.awaited = "its messages to be received", .describe = DescribeWait, .context = request};

  PetscFunctionBegin;
  while (true) {
    PetscCall(PlanServeAll());
    if (IsComplete(request)) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(
        WaitPause(&wait, request->plan->port.topology, !request->received || (request->forwarded && !request->sent)));
  }
}

static const char *Arrivals(const ExchangeRequest *request, const Step *step)
{
  return step->buffer == BUFFER_RECEIVED ? request->receive_buffer : request->reads[step->buffer].data;
}

static PetscErrorCode ReleaseRequest(ExchangeRequest *request)
{
  Plan             *plan = request->plan;
  ExchangeRequest **link = &active_requests;

  PetscFunctionBegin;
  for (PetscInt i = plan->feed_reader_count; i < plan->reader_count; i++)
    PetscCall(MailboxRelease(plan->readers[i], request->number, &request->reads[i]));

  while (*link && *link != request) link = &(*link)->next;
  *link               = request->next;
  request->next       = plan->idle_requests;
  plan->idle_requests = request;
  plan->active_count--;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExchangeRequestEnd(ExchangeRequest *request)
{
  const Plan *plan = request->plan;

  PetscFunctionBegin;
  PetscCall(Await(request));
  for (PetscInt i = 0; i < plan->delivery_count; i++) {
    const Step *step = &plan->deliveries[i];

    if (step->buffer == BUFFER_RECEIVED && request->receives_in_place) continue;
    PetscCall(TransferCombine(&step->transfer, &request->operation, Arrivals(request, step), request->target));
  }
  PetscCall(ReleaseRequest(request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExchangeRequestReceive(ExchangeRequest *request, void *items)
{
  const Plan *plan = request->plan;

  PetscFunctionBegin;
  PetscCall(PlanBindByEdge(plan->deliveries, plan->delivery_count, plan->own_receives, false));
  PetscCall(Await(request));
  for (PetscInt i = 0; i < plan->delivery_count; i++)
    TransferCopy(&plan->deliveries[i].by_edge, request->operation.item_bytes, Arrivals(request, &plan->deliveries[i]),
                 items);
  PetscCall(ReleaseRequest(request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanCopy(Plan *plan, MPI_Datatype unit, const void *source, void *target)
{
  Operation        copy;
  ExchangeRequest *request;

  PetscFunctionBegin;
  PetscCall(OperationDescribe(unit, MPI_REPLACE, &copy));
  PetscCall(ExchangeRequestBegin(plan, &copy, source, target, &request));
  PetscCall(ExchangeRequestEnd(request));
  PetscFunctionReturn(PETSC_SUCCESS);
}
