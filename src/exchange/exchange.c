#include "exchange/exchange.h"

#include "base/log.h"
#include "exchange/trial.h"

const char *const strategy_names[] = {
    "auto", "standard", "twostep", "threestep", "PetscSFNodeAwareStrategy", "PETSCSF_NODEAWARE_", NULL};

/* At this size a message's latency no longer counts, and one rank's bandwidth does. */
const ExchangeSettings default_exchange_settings = {.strategy = STRATEGY_AUTO, .split_bytes = 256 << 10};

static const char citation[] = "@article{bienz2019nodeaware,\n"
                               "  author  = {Amanda Bienz and William D. Gropp and Luke N. Olson},\n"
                               "  title   = {Node aware sparse matrix--vector multiplication},\n"
                               "  journal = {Journal of Parallel and Distributed Computing},\n"
                               "  year    = {2019}\n"
                               "}\n";

PetscErrorCode ExchangeInitialize(MPI_Comm comm, Exchange *exchange)
{
  Topology   *topology = NULL;
  PetscMPIInt size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  if (size > 1) PetscCall(TopologyGet(comm, &topology));
  *exchange = (Exchange){0};
  if (topology) PetscCall(PortOpen(comm, topology, &exchange->port));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool ExchangeMayRelay(const Topology *topology, const ExchangeSettings *settings)
{
  if (topology->node_count == 1 || settings->strategy == STRATEGY_STANDARD) return false;
  return settings->strategy != STRATEGY_AUTO || (settings->relay && topology->node_count < topology->size);
}

static PetscInt SplitLength(const ExchangeSettings *settings, size_t item_bytes)
{
  return PetscMax(1, (PetscInt)((size_t)settings->split_bytes / item_bytes));
}

static Strategy Choose(const Topology *topology, const ExchangeSettings *settings, const Estimate *estimate)
{
  if (!ExchangeMayRelay(topology, settings) || !estimate->can_relay) return STRATEGY_STANDARD;
  return settings->strategy == STRATEGY_AUTO ? EstimateFastest(estimate) : settings->strategy;
}

static PetscErrorCode CreatePlan(const PlanOrder *order, const SendLists *lists, const Estimate *estimate)
{
  Exchange               *exchange     = order->exchange;
  const ExchangeSettings *settings     = order->settings;
  const PetscInt          piece_length = SplitLength(settings, order->item_bytes);

  PetscFunctionBegin;
  exchange->strategy   = Choose(exchange->port.topology, settings, estimate);
  exchange->item_bytes = order->item_bytes;
  PetscCall(PlanCreate(&exchange->port, &order->graph, exchange->strategy, piece_length,
                       estimate->has_repeats ? lists : NULL, &exchange->plan));
  /* A trial holds several plans, which a limit on memory may not allow. */
  if (order->may_try && settings->strategy == STRATEGY_AUTO && !settings->refused_bytes)
    PetscCall(TrialCreate(exchange, estimate, piece_length));
  PetscCall(PetscInfo(
      NULL, "Strategy %s gives %s; predicted seconds, where compared: standard %.3g, twostep %.3g, threestep %.3g\n",
      strategy_names[settings->strategy], strategy_names[exchange->strategy], estimate->seconds[STRATEGY_STANDARD],
      estimate->seconds[STRATEGY_TWOSTEP], estimate->seconds[STRATEGY_THREESTEP]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExchangesPlan(int count, const PlanOrder orders[])
{
  static PetscBool cited  = PETSC_FALSE;
  bool             relays = false;
  SendLists       *lists;
  Estimate        *estimates;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.plan, 0, 0, 0, 0));
  PetscCall(PetscCalloc2(count, &lists, count, &estimates));
  for (int i = 0; i < count; i++) {
    const PlanOrder *order = &orders[i];
    const Port      *port  = &order->exchange->port;

    if (!ExchangeMayRelay(port->topology, order->settings)) continue;
    relays = true;
    PetscCall(NodePrepareSums(port->comm));
    PetscCall(PetscCitationsRegister(citation, &cited));
    PetscCall(SendListsCreate(port->topology, &order->graph.sends, false, &lists[i]));
    PetscCall(EstimateCount(port, &order->graph, &lists[i], order->item_bytes,
                            SplitLength(order->settings, order->item_bytes), order->settings->strategy == STRATEGY_AUTO,
                            &estimates[i]));
  }
  if (relays) PetscCall(EstimatesAgree(&orders->exchange->port, count, estimates));
  for (int i = 0; i < count; i++) {
    PetscCall(CreatePlan(&orders[i], &lists[i], &estimates[i]));
    PetscCall(SendListsDestroy(&lists[i]));
  }
  PetscCall(PetscFree2(lists, estimates));
  PetscCall(PetscLogEventEnd(nodeaware_events.plan, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExchangePlan(Exchange *exchange, const Graph *graph, const ExchangeSettings *settings, size_t item_bytes)
{
  return ExchangesPlan(1, &(PlanOrder){exchange, *graph, settings, item_bytes, false});
}

PetscErrorCode ExchangeReset(Exchange *exchange)
{
  PetscCall(TrialDestroy(exchange));
  return PlanDestroy(&exchange->plan);
}

/* With the traffic of all ranks. No strategy is called auto, so its place counts the traffic inside nodes. */
static PetscErrorCode EstimateAll(const Exchange *exchange, const Graph *graph, const ExchangeSettings *settings,
                                  size_t item_bytes, Estimate *estimate, Strategy *chosen)
{
  const Port *port = &exchange->port;
  SendLists   lists;

  PetscFunctionBegin;
  PetscCall(SendListsCreate(port->topology, &graph->sends, false, &lists));
  /* A plan cuts its messages for the items that it was made for. */
  PetscCall(EstimateCount(port, graph, &lists, item_bytes,
                          SplitLength(settings, exchange->plan ? exchange->item_bytes : item_bytes), true, estimate));
  PetscCall(EstimatesAgree(port, 1, estimate));
  PetscCall(SendListsDestroy(&lists));
  for (PetscMPIInt i = 0; i < graph->sends.count; i++) {
    if (!IsOnNode(port->topology, graph->sends.ranks[i]) || graph->sends.ranks[i] == port->topology->rank) continue;
    estimate->messages[STRATEGY_AUTO]++;
    estimate->bytes[STRATEGY_AUTO] += (double)EdgeCount(&graph->sends, i) * (double)item_bytes;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, estimate->messages, STRATEGY_COUNT, MPI_DOUBLE, MPI_SUM, port->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, estimate->bytes, STRATEGY_COUNT, MPI_DOUBLE, MPI_SUM, port->comm));
  *chosen = exchange->plan ? exchange->strategy : Choose(port->topology, settings, estimate);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExchangeDescribe(const Exchange *exchange, const Graph *graph, const ExchangeSettings *settings,
                                size_t item_bytes, UsageTraffic *traffic)
{
  Estimate estimate;
  Strategy chosen;

  PetscFunctionBegin;
  PetscCall(EstimateAll(exchange, graph, settings, item_bytes, &estimate, &chosen));
  PetscCall(PetscStrncpy(traffic->strategy, strategy_names[chosen], sizeof(traffic->strategy)));
  traffic->item_bytes        = (int64_t)item_bytes;
  traffic->messages          = estimate.messages[chosen];
  traffic->bytes             = estimate.bytes[chosen];
  traffic->standard_messages = estimate.messages[STRATEGY_STANDARD];
  traffic->standard_bytes    = estimate.bytes[STRATEGY_STANDARD];
  traffic->predicted_seconds = estimate.seconds[chosen];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExchangeView(const Exchange *exchange, const Graph *graph, const ExchangeSettings *settings,
                            size_t item_bytes, const char title[], PetscViewer viewer)
{
  const Port *port = &exchange->port;
  Estimate    estimate;
  Strategy    chosen;

  PetscFunctionBegin;
  if (exchange->plan) item_bytes = exchange->item_bytes;
  PetscCall(EstimateAll(exchange, graph, settings, item_bytes, &estimate, &chosen));
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "%s: %s, for items of %zu bytes\n", title, strategy_names[chosen], item_bytes));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "  inside nodes: 0 messages; %.0f bytes through shared memory between %.0f pairs of ranks\n",
      estimate.bytes[STRATEGY_AUTO], estimate.messages[STRATEGY_AUTO]));
  for (Strategy strategy = STRATEGY_STANDARD; strategy < STRATEGY_COUNT && port->topology->node_count > 1; strategy++)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  between nodes, %s: %.0f messages, %.0f bytes, predicted %.3g s%s\n",
                                     strategy_names[strategy], estimate.messages[strategy], estimate.bytes[strategy],
                                     estimate.seconds[strategy], strategy == chosen ? " (chosen)" : ""));
  PetscFunctionReturn(PETSC_SUCCESS);
}
