#include "sf/engine.h"

#include <petsc/private/petscimpl.h>

#include "base/options.h"
#include "base/spare.h"

/* The usual case: all ranks ask for the same, and none has a limit on memory. MPI reduces one word in fewer steps than
   several, so a rank sends its request as 32 bits and their complement. A bit that ends up set in both halves differs. */
static PetscErrorCode AllAskAlike(MPI_Comm comm, ExchangeSettings asked, int choice, bool is_limited, bool *alike)
{
  const uint32_t word = (uint32_t)asked.split_bytes << 5 | (uint32_t)choice << 3 | asked.strategy << 1 | !asked.relay;
  const bool     fits = asked.split_bytes < 1 << 27 && choice < 1 << 2 && asked.strategy < 1 << 2;
  uint64_t       bits = fits && !is_limited ? (uint64_t)word << 32 | ~word : UINT64_MAX;

  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &bits, 1, MPI_UINT64_T, MPI_BOR, comm));
  *alike = !(bits >> 32 & bits);
  return PETSC_SUCCESS;
}

PetscErrorCode SFEngineAgree(MPI_Comm comm, size_t item_count, ExchangeSettings *settings, int *choice)
{
  const ExchangeSettings asked = *settings;
  const size_t           left  = SpareMemoryLeft();
  bool                   alike = true;
  PetscMPIInt            size;
  struct {
    int64_t strategy, negated_strategy, relay, split_bytes, negated_choice, item_bytes;
  } least = {asked.strategy, -(int64_t)asked.strategy,
             asked.relay,    asked.split_bytes,
             -*choice,       left == SIZE_MAX || !item_count ? INT64_MAX : (int64_t)(left / item_count)};

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  if (size > 1) PetscCall(AllAskAlike(comm, asked, *choice, left != SIZE_MAX, &alike));
  if (!alike)
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &least, sizeof(least) / sizeof(int64_t), MPI_INT64_T, MPI_MIN, comm));
  /* Relays need a promise from every rank. */
  *settings = (ExchangeSettings){least.strategy == -least.negated_strategy ? asked.strategy : STRATEGY_STANDARD,
                                 (PetscBool)least.relay, (PetscInt)least.split_bytes,
                                 least.item_bytes == INT64_MAX ? 0 : (size_t)least.item_bytes + 1};
  *choice = (int)-least.negated_choice;
  if (SFEngineSettingsDiffer(settings, &asked))
    PetscCall(PetscInfo(NULL, "The ranks ask for different settings, and agree on strategy %s\n",
                        strategy_names[settings->strategy]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineSetUp(SFEngine *engine, PetscSF sf)
{
  PetscFunctionBegin;
  PetscCall(SFEngineDropPlans(engine));
  for (int i = 0; i < SF_DIRECTIONS; i++)
    PetscCall(ExchangeInitialize(PetscObjectComm((PetscObject)sf), &engine->exchanges[i]));
  engine->sf    = sf;
  engine->ready = (PetscBool)(engine->exchanges[0].port.topology != NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineOrderPlan(SFEngine *engine, SFDirection direction, size_t item_bytes, PlanOrder *order)
{
  *order = (PlanOrder){.exchange   = &engine->exchanges[direction],
                       .settings   = &engine->settings,
                       .item_bytes = item_bytes,
                       .may_try    = engine->may_try};
  return SFGetGraph(engine->sf, direction, &order->graph);
}

PetscErrorCode SFEnginePlan(SFEngine *engine, SFDirection direction, size_t item_bytes)
{
  PlanOrder order;

  PetscCall(SFEngineOrderPlan(engine, direction, item_bytes, &order));
  return ExchangesPlan(1, &order);
}

PetscErrorCode SFEngineDescribe(SFEngine *engine, SFDirection direction, size_t item_bytes, UsageTraffic *traffic)
{
  Exchange *exchange = &engine->exchanges[direction];
  Graph     graph;

  PetscFunctionBegin;
  if (!exchange->plan && ExchangeMayRelay(exchange->port.topology, &engine->settings))
    PetscCall(SFEnginePlan(engine, direction, item_bytes));
  PetscCall(SFGetGraph(engine->sf, direction, &graph));
  PetscCall(ExchangeDescribe(exchange, &graph, &engine->settings, item_bytes, traffic));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineView(SFEngine *engine, SFDirection direction, size_t item_bytes, const char title[],
                            PetscViewer viewer)
{
  const Topology *topology = engine->exchanges[direction].port.topology;
  const bool      serves = engine->ready && (engine->settings.strategy != STRATEGY_AUTO || !engine->mpi_serves_devices);
  Graph           graph;

  PetscFunctionBegin;
  if (direction == SF_BROADCAST && !serves)
    PetscCall(PetscViewerASCIIPrintf(viewer, "nodeaware: PETSc's basic scatter serves this communicator\n"));
  if (!serves) PetscFunctionReturn(PETSC_SUCCESS);
  if (direction == SF_BROADCAST)
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "nodeaware: %d ranks on %d nodes; strategy %s%s\n", topology->size, topology->node_count,
        strategy_names[engine->settings.strategy],
        engine->settings.strategy == STRATEGY_AUTO && !engine->settings.relay ? ", without relays" : ""));
  PetscCall(SFGetGraph(engine->sf, direction, &graph));
  PetscCall(PetscViewerASCIIPushTab(viewer));
  PetscCall(ExchangeView(&engine->exchanges[direction], &graph, &engine->settings, item_bytes, title, viewer));
  PetscCall(PetscViewerASCIIPopTab(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineDropPlans(SFEngine *engine)
{
  PetscFunctionBegin;
  for (int i = 0; i < SF_DIRECTIONS; i++) {
    PetscCall(ExchangeReset(&engine->exchanges[i]));
    engine->unplanned_uses[i] = 0;
  }
  PetscCall(PetscFree(engine->requests));
  engine->request_count = engine->request_capacity = 0;
  PetscCall(StagingReset(&engine->staging));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineRebind(SFEngine *engine)
{
  PetscFunctionBegin;
  PetscCall(StagingReset(&engine->staging));
  for (SFDirection direction = 0; direction < SF_DIRECTIONS; direction++) {
    Graph graph;

    if (!engine->exchanges[direction].plan) continue;
    PetscCall(SFGetGraph(engine->sf, direction, &graph));
    PetscCall(PlanBind(engine->exchanges[direction].plan, &graph));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineReadOptions(PetscObject owner, const char prefix[], ExchangeSettings *settings)
{
  PetscFunctionBegin;
  PetscOptionsBegin(PetscObjectComm(owner), prefix, "PETSCSFNODEAWARE options", "PetscSF");
  PetscOptionsObject->options = owner->options;
  PetscCall(PetscOptionsEnum("-sf_nodeaware_strategy", "How items cross between nodes", "PetscSFNodeAwareSetStrategy",
                             strategy_names, (PetscEnum)settings->strategy, (PetscEnum *)&settings->strategy, NULL));
  PetscCall(PetscOptionsBool("-sf_nodeaware_relay", "Let auto relay: the program never blocks between Begin and End",
                             "PetscSFNodeAwareSetRelay", settings->relay, &settings->relay, NULL));
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-sf_nodeaware_split_bytes",
                               "Split a larger three-step message among ranks", "PetscSFNodeAwareSetSplitBytes", 1,
                               PETSC_INT_MAX, &settings->split_bytes));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool SFEngineSettingsDiffer(const ExchangeSettings *left, const ExchangeSettings *right)
{
  return left->strategy != right->strategy || left->relay != right->relay || left->split_bytes != right->split_bytes;
}
