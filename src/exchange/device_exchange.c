#include "exchange/device_exchange.h"

#include "base/list.h"
#include "exchange/device_window.h"

/* The edges as they lie in a packed buffer: the other ranks' in their order, and then this rank's own. */
typedef struct {
  Edges    remote;
  PetscInt remote_total, total;
} Packing;

typedef struct {
  bool               busy;
  const PetscScalar *target; /* may be NULL where nothing arrives */
  ExchangeRequest   *on_host;
  Buffer             packed[2], staged[2]; /* sent, then received */
  MessageGroup       group;
} DeviceRequest;

struct DeviceExchange {
  DeviceTransport transport;
  Exchange        host; /* it has a plan only for staged items */
  PutPlan         puts; /* only for NVSHMEM, in items */
  size_t          width;
  Packing         sides[2];
  Buffer          sources, targets, starts, places; /* the lists of the two routings */
  PetscInt        target_count;
  DeviceRequest  *requests;
  PetscInt        request_count;
};

/* Gives each edge's place in the buffer, in an array for PetscFree(). */
static PetscErrorCode Pack(const Edges *edges, PetscMPIInt rank, Packing *packing, PetscInt **places)
{
  PetscMPIInt *ranks, count = 0;
  PetscInt    *offsets;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(edges->count, &ranks, edges->count + 1, &offsets));
  PetscCall(PetscMalloc1(EdgeTotal(edges), places));
  for (int own = 0; own < 2; own++) {
    for (PetscMPIInt i = 0; i < edges->count; i++) {
      if (own != (edges->ranks[i] == rank)) continue;
      for (PetscInt edge = edges->offsets[i]; edge < edges->offsets[i + 1]; edge++) (*places)[edge] = packing->total++;
      if (own) continue;
      ranks[count]     = edges->ranks[i];
      offsets[++count] = packing->remote_total = packing->total;
    }
  }
  packing->remote = (Edges){count, ranks, offsets, NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanSends(DeviceExchange *exchange, const Edges *edges, PetscMPIInt rank)
{
  PetscInt *places, *sources;

  PetscFunctionBegin;
  PetscCall(Pack(edges, rank, &exchange->sides[0], &places));
  PetscCall(PetscMalloc1(EdgeTotal(edges), &sources));
  for (PetscInt edge = 0; edge < EdgeTotal(edges); edge++) sources[places[edge]] = EdgeIndex(edges, edge);
  PetscCall(BufferUpload(&exchange->sources, sources, (size_t)EdgeTotal(edges) * sizeof(PetscInt)));
  PetscCall(PetscFree(sources));
  PetscCall(PetscFree(places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each target gathers its own items, so no two threads write one, and a sum has a fixed order. */
static PetscErrorCode PlanReceives(DeviceExchange *exchange, const Edges *edges, PetscMPIInt rank)
{
  const PetscInt total = EdgeTotal(edges);
  PetscInt      *places, *targets, *order, *starts, count = 0;

  PetscFunctionBegin;
  PetscCall(Pack(edges, rank, &exchange->sides[1], &places));
  PetscCall(PetscMalloc3(total, &targets, total, &order, (size_t)total + 1, &starts));
  for (PetscInt edge = 0; edge < total; edge++) {
    targets[edge] = EdgeIndex(edges, edge);
    order[edge]   = edge;
  }
  PetscCall(PetscSortIntWithArray(total, targets, order));
  for (PetscInt i = 0; i < total; i++) {
    if (count && targets[i] == targets[count - 1]) continue;
    starts[count]    = i;
    targets[count++] = targets[i];
  }
  starts[count] = total;
  for (PetscInt i = 0; i < count; i++) PetscCall(PetscSortInt(starts[i + 1] - starts[i], order + starts[i]));
  for (PetscInt i = 0; i < total; i++) order[i] = places[order[i]];
  exchange->target_count = count;
  PetscCall(BufferUpload(&exchange->targets, targets, (size_t)count * sizeof(PetscInt)));
  PetscCall(BufferUpload(&exchange->starts, starts, ((size_t)count + 1) * sizeof(PetscInt)));
  PetscCall(BufferUpload(&exchange->places, order, (size_t)total * sizeof(PetscInt)));
  PetscCall(PetscFree3(targets, order, starts));
  PetscCall(PetscFree(places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static size_t Bytes(const DeviceExchange *exchange, PetscInt items)
{
  return (size_t)items * exchange->width * sizeof(PetscScalar);
}

/* The window grows here, where the ranks meet anyway. */
static PetscErrorCode PlanPuts(DeviceExchange *exchange)
{
  Window *window;

  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) {
    const Edges *edges = &exchange->sides[side].remote;

    for (PetscMPIInt i = 0; i < edges->count; i++)
      if (EdgeCount(edges, i))
        PetscCall(PutPlanAdd(&exchange->puts, side, edges->ranks[i], edges->offsets[i], EdgeCount(edges, i)));
  }
  /* This rank's own items are packed with the others. */
  PetscCall(PutPlanSetUp(exchange->transport.comm, exchange->sides[0].total, &exchange->puts));
  PetscCall(WindowGetForHalo(&exchange->transport, &exchange->puts, Bytes(exchange, 1), &window));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceExchangeCreate(MPI_Comm comm, const Graph *graph, PetscInt width, Transport transport,
                                    const ExchangeSettings *settings, DeviceExchange **result)
{
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCall(PetscNew(result));
  DeviceExchange *exchange = *result;
  exchange->width          = (size_t)width;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(PlanSends(exchange, &graph->sends, rank));
  PetscCall(PlanReceives(exchange, &graph->receives, rank));
  PetscCall(DeviceTransportOpen(comm, transport, &exchange->transport));
  if (exchange->transport.kind == TRANSPORT_NVSHMEM) PetscCall(PlanPuts(exchange));
  if (exchange->transport.kind == TRANSPORT_STAGED && settings) PetscCall(ExchangeInitialize(comm, &exchange->host));
  if (exchange->host.port.topology)
    PetscCall(ExchangePlan(&exchange->host, &(Graph){exchange->sides[0].remote, exchange->sides[1].remote}, settings,
                           exchange->width * sizeof(PetscScalar)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceExchangeDestroy(DeviceExchange **address)
{
  DeviceExchange *exchange = *address;

  PetscFunctionBegin;
  if (!exchange) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PlanDestroy(&exchange->host.plan));
  PetscCall(PutPlanDestroy(&exchange->puts));
  for (DeviceRequest *request = exchange->requests; request < exchange->requests + exchange->request_count; request++) {
    for (int side = 0; side < 2; side++) {
      PetscCall(BufferFree(&request->packed[side]));
      PetscCall(BufferFree(&request->staged[side]));
    }
    PetscCall(MessageGroupDestroy(&request->group));
  }
  for (int side = 0; side < 2; side++)
    PetscCall(PetscFree2(exchange->sides[side].remote.ranks, exchange->sides[side].remote.offsets));
  Buffer *lists[] = {&exchange->sources, &exchange->targets, &exchange->starts, &exchange->places};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(lists); i++) PetscCall(BufferFree(lists[i]));
  PetscCall(PetscFree(exchange->requests));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool Stages(const DeviceExchange *exchange)
{
  return exchange->transport.kind == TRANSPORT_STAGED && !DeviceSharesMemory();
}

static bool Puts(const DeviceExchange *exchange)
{
  return exchange->transport.kind == TRANSPORT_NVSHMEM;
}

/* Where the messages of one side lie. */
static PetscScalar *Messages(const DeviceExchange *exchange, const DeviceRequest *request, int side)
{
  return (Stages(exchange) ? request->staged : request->packed)[side].memory;
}

static DeviceRequest *FindRequest(const DeviceExchange *exchange, bool busy, const PetscScalar target[])
{
  for (PetscInt i = 0; i < exchange->request_count; i++)
    if (exchange->requests[i].busy == busy && (!busy || exchange->requests[i].target == target))
      return &exchange->requests[i];
  return NULL;
}

static PetscErrorCode AddRequest(DeviceExchange *exchange)
{
  DeviceRequest request = {0};

  PetscFunctionBegin;
  PetscCall(
      MessageGroupReset(&request.group, PetscMax(exchange->sides[0].remote.count, exchange->sides[1].remote.count)));
  for (int side = 0; side < 2; side++) {
    const Edges *edges = &exchange->sides[side].remote;

    if (side || !Puts(exchange))
      PetscCall(BufferReserve(&request.packed[side], Bytes(exchange, exchange->sides[side].total)));
    if (Puts(exchange)) continue;
    if (Stages(exchange))
      PetscCall(BufferReservePinned(&request.staged[side], Bytes(exchange, exchange->sides[side].remote_total)));
    for (PetscMPIInt i = 0; i < edges->count; i++)
      MessageGroupAdd(&request.group, side, edges->ranks[i],
                      Messages(exchange, &request, side) + (size_t)edges->offsets[i] * exchange->width,
                      (size_t)EdgeCount(edges, i) * exchange->width);
  }
  ListAppend(exchange->requests, exchange->request_count, request);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The items leave the window at once, so that ranks may end their exchanges in any order. */
static PetscErrorCode ExchangeByPuts(const DeviceExchange *exchange, Window *window, void *received)
{
  const size_t bytes = Bytes(exchange, exchange->sides[1].remote_total);

  PetscFunctionBegin;
  PetscCall(WindowInvite(window));
  for (PetscInt i = 0; i < exchange->puts.counts[0]; i++) PetscCall(WindowPut(window, i));
  for (PetscInt i = 0; i < exchange->puts.counts[1]; i++) PetscCall(WindowAwait(window, i, STREAM_HALO));
  if (bytes) DeviceCall(copy(received, window->target, bytes, STREAM_HALO));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceExchangeBegin(DeviceExchange *exchange, const PetscScalar source[], PetscScalar target[])
{
  const Packing  *sends = &exchange->sides[0], *receives = &exchange->sides[1];
  const Operation copy   = {.item_bytes = Bytes(exchange, 1), .combination = COMBINE_REPLACE};
  Window         *window = NULL;

  PetscFunctionBegin;
  if (Puts(exchange)) {
    PetscCall(DeviceTransportCheckAlone(&exchange->transport));
    PetscCall(WindowGetForHalo(&exchange->transport, &exchange->puts, copy.item_bytes, &window));
  }
  if (!FindRequest(exchange, false, NULL)) PetscCall(AddRequest(exchange));
  DeviceRequest *request = FindRequest(exchange, false, NULL);
  char *const sent = window ? window->source : request->packed[0].memory, *const received = request->packed[1].memory;

  request->busy   = true;
  request->target = target;
  if (sends->total || receives->total) DeviceCall(order(STREAM_MAIN, STREAM_HALO));
  if (sends->total)
    DeviceCall(route(&(Routing){(size_t)sends->total, exchange->width, NULL, NULL, exchange->sources.memory, source,
                                (PetscScalar *)sent, false},
                     (size_t)sends->total * exchange->width, STREAM_HALO));
  if (sends->total > sends->remote_total)
    DeviceCall(copy(received + Bytes(exchange, receives->remote_total), sent + Bytes(exchange, sends->remote_total),
                    Bytes(exchange, sends->total - sends->remote_total), STREAM_HALO));
  if (Stages(exchange))
    PetscCall(DeviceStage(request->staged[0].memory, sent, Bytes(exchange, sends->remote_total), STREAM_HALO, false));
  if (exchange->host.plan) {
    if (sends->total || receives->total) DeviceCall(wait(STREAM_HALO));
    PetscCall(ExchangeRequestBegin(exchange->host.plan, &copy, Messages(exchange, request, 0),
                                   Messages(exchange, request, 1), &request->on_host));
  } else if (window) PetscCall(ExchangeByPuts(exchange, window, received));
  else PetscCall(MessageGroupBegin(&exchange->transport, &request->group));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceExchangeEnd(DeviceExchange *exchange, PetscScalar target[], bool adds)
{
  const Packing *receives = &exchange->sides[1];
  DeviceRequest *request  = FindRequest(exchange, true, target);

  PetscFunctionBegin;
  PetscCheck(request, exchange->transport.comm, PETSC_ERR_ARG_WRONGSTATE, "No exchange into this array has begun");
  request->busy = false;
  if (exchange->host.plan) PetscCall(ExchangeRequestEnd(request->on_host));
  else if (Puts(exchange)) DeviceCall(order(STREAM_HALO, STREAM_MAIN));
  else PetscCall(MessageGroupEnd(&exchange->transport, &request->group));
  if (!receives->total) PetscFunctionReturn(PETSC_SUCCESS);
  if (Stages(exchange)) {
    PetscCall(DeviceStage(request->packed[1].memory, request->staged[1].memory, Bytes(exchange, receives->remote_total),
                          STREAM_HALO, false));
    DeviceCall(order(STREAM_HALO, STREAM_MAIN));
  }
  DeviceLaunch(route, (size_t)exchange->target_count * exchange->width,
               &(Routing){(size_t)exchange->target_count, exchange->width, exchange->targets.memory,
                          exchange->starts.memory, exchange->places.memory, request->packed[1].memory, target, adds});
  PetscFunctionReturn(PETSC_SUCCESS);
}
