#include "exchange/exchange.h"

#include "base/log.h"
#include "exchange/survey.h"
#include "node/wait.h"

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

static Strategy Choose(const Topology *topology, const ExchangeSettings *settings, const Survey *survey)
{
  if (!ExchangeMayRelay(topology, settings) || !survey->can_relay) return STRATEGY_STANDARD;
  return settings->strategy == STRATEGY_AUTO ? SurveyFastest(survey) : settings->strategy;
}

/* The collectives that follow cannot give the warning of a long wait. */
static PetscErrorCode AwaitAllRanks(const Port *port)
{
  MPI_Request request;

  PetscCallMPI(MPI_Ibarrier(port->comm, &request));
  return WaitAll(port->topology, "all ranks to plan relays (-sf_nodeaware_relay 0 keeps auto from using any)", 1,
                 &request);
}

PetscErrorCode ExchangePlan(Exchange *exchange, const Graph *graph, const ExchangeSettings *settings, size_t item_bytes)
{
  static PetscBool cited        = PETSC_FALSE;
  const Port      *port         = &exchange->port;
  const PetscInt   piece_length = SplitLength(settings, item_bytes);
  Bundles          bundles      = {0};
  Survey           survey       = {0};

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.plan, 0, 0, 0, 0));
  if (ExchangeMayRelay(port->topology, settings)) {
    PetscCall(AwaitAllRanks(port));
    PetscCall(PetscCitationsRegister(citation, &cited));
    PetscCall(BundlesCreate(port->topology, &graph->sends, false, &bundles));
    PetscCall(
        SurveyCreate(port, graph, &bundles, item_bytes, piece_length, settings->strategy == STRATEGY_AUTO, &survey));
  }
  exchange->strategy   = Choose(port->topology, settings, &survey);
  exchange->item_bytes = item_bytes;
  if (exchange->strategy == STRATEGY_STANDARD) PetscCall(PlanCreateStandard(port, graph, &exchange->plan));
  else
    PetscCall(PlanCreateRelayed(port, graph, exchange->strategy, piece_length, survey.has_repeats ? &bundles : NULL,
                                &exchange->plan));
  PetscCall(BundlesDestroy(&bundles));
  PetscCall(PetscLogEventEnd(nodeaware_events.plan, 0, 0, 0, 0));
  PetscCall(PetscInfo(
      NULL, "Strategy %s gives %s; predicted seconds, where compared: standard %.3g, twostep %.3g, threestep %.3g\n",
      strategy_names[settings->strategy], strategy_names[exchange->strategy], survey.seconds[STRATEGY_STANDARD],
      survey.seconds[STRATEGY_TWOSTEP], survey.seconds[STRATEGY_THREESTEP]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With the traffic of all ranks. No strategy is called auto, so its place counts the traffic inside nodes. */
static PetscErrorCode SurveyAll(const Exchange *exchange, const Graph *graph, const ExchangeSettings *settings,
                                size_t item_bytes, Survey *survey, Strategy *chosen)
{
  const Port *port = &exchange->port;
  Bundles     bundles;

  PetscFunctionBegin;
  PetscCall(BundlesCreate(port->topology, &graph->sends, false, &bundles));
  /* A plan cuts its messages for the items that it was made for. */
  PetscCall(SurveyCreate(port, graph, &bundles, item_bytes,
                         SplitLength(settings, exchange->plan ? exchange->item_bytes : item_bytes), true, survey));
  PetscCall(BundlesDestroy(&bundles));
  for (PetscMPIInt i = 0; i < graph->sends.count; i++) {
    if (!IsOnNode(port->topology, graph->sends.ranks[i]) || graph->sends.ranks[i] == port->topology->rank) continue;
    survey->messages[STRATEGY_AUTO]++;
    survey->bytes[STRATEGY_AUTO] += (double)EdgeCount(&graph->sends, i) * (double)item_bytes;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, survey->messages, STRATEGY_COUNT, MPI_DOUBLE, MPI_SUM, port->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, survey->bytes, STRATEGY_COUNT, MPI_DOUBLE, MPI_SUM, port->comm));
  *chosen = exchange->plan ? exchange->strategy : Choose(port->topology, settings, survey);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExchangeDescribe(const Exchange *exchange, const Graph *graph, const ExchangeSettings *settings,
                                size_t item_bytes, UsageTraffic *traffic)
{
  Survey   survey;
  Strategy chosen;

  PetscFunctionBegin;
  PetscCall(SurveyAll(exchange, graph, settings, item_bytes, &survey, &chosen));
  PetscCall(PetscStrncpy(traffic->strategy, strategy_names[chosen], sizeof(traffic->strategy)));
  traffic->item_bytes        = (int64_t)item_bytes;
  traffic->messages          = survey.messages[chosen];
  traffic->bytes             = survey.bytes[chosen];
  traffic->standard_messages = survey.messages[STRATEGY_STANDARD];
  traffic->standard_bytes    = survey.bytes[STRATEGY_STANDARD];
  traffic->predicted_seconds = survey.seconds[chosen];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExchangeView(const Exchange *exchange, const Graph *graph, const ExchangeSettings *settings,
                            size_t item_bytes, const char title[], PetscViewer viewer)
{
  const Port *port = &exchange->port;
  Survey      survey;
  Strategy    chosen;

  PetscFunctionBegin;
  if (exchange->plan) item_bytes = exchange->item_bytes;
  PetscCall(SurveyAll(exchange, graph, settings, item_bytes, &survey, &chosen));
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "%s: %s, for items of %zu bytes\n", title, strategy_names[chosen], item_bytes));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "  inside nodes: 0 messages; %.0f bytes through shared memory between %.0f pairs of ranks\n",
      survey.bytes[STRATEGY_AUTO], survey.messages[STRATEGY_AUTO]));
  for (Strategy strategy = STRATEGY_STANDARD; strategy < STRATEGY_COUNT && port->topology->node_count > 1; strategy++)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  between nodes, %s: %.0f messages, %.0f bytes, predicted %.3g s%s\n",
                                     strategy_names[strategy], survey.messages[strategy], survey.bytes[strategy],
                                     survey.seconds[strategy], strategy == chosen ? " (chosen)" : ""));
  PetscFunctionReturn(PETSC_SUCCESS);
}
