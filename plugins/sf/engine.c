#include "sf/engine.h"

#include <petsc/private/petscimpl.h>

#include "base/log.h"
#include "base/options.h"

enum {
  /* Many SFs are used once, and the basic SF has done all the set-up that those need. */
  USES_BEFORE_PLANNING = 1
};

PetscErrorCode SFGetGraph(PetscSF sf, SFDirection direction, Graph *graph)
{
  RankCount counts[2];
  Edges    *roots  = direction == SF_BROADCAST ? &graph->sends : &graph->receives;
  Edges    *leaves = direction == SF_BROADCAST ? &graph->receives : &graph->sends;

  PetscFunctionBegin;
  PetscCall(PetscSFGetLeafRanks(sf, &counts[0], &roots->ranks, &roots->offsets, &roots->indices));
  PetscCall(PetscSFGetRootRanks(sf, &counts[1], &leaves->ranks, &leaves->offsets, &leaves->indices, NULL));
  roots->count  = (PetscMPIInt)counts[0];
  leaves->count = (PetscMPIInt)counts[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineSetUp(SFEngine *engine, PetscSF sf)
{
  PetscFunctionBegin;
  PetscCall(SFEngineDropPlans(engine));
  for (int i = 0; i < SF_DIRECTIONS; i++)
    PetscCall(ExchangeInitialize(PetscObjectComm((PetscObject)sf), &engine->exchanges[i]));
  engine->ready = (PetscBool)(engine->exchanges[0].port.topology != NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEnginePlan(SFEngine *engine, PetscSF sf, SFDirection direction, size_t item_bytes)
{
  Graph graph;

  PetscFunctionBegin;
  PetscCall(SFGetGraph(sf, direction, &graph));
  PetscCall(ExchangePlan(&engine->exchanges[direction], &graph, &engine->settings, item_bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineDescribe(SFEngine *engine, PetscSF sf, SFDirection direction, size_t item_bytes,
                                UsageTraffic *traffic)
{
  Exchange *exchange = &engine->exchanges[direction];
  Graph     graph;

  PetscFunctionBegin;
  if (!exchange->plan && ExchangeMayRelay(exchange->port.topology, &engine->settings))
    PetscCall(SFEnginePlan(engine, sf, direction, item_bytes));
  PetscCall(SFGetGraph(sf, direction, &graph));
  PetscCall(ExchangeDescribe(exchange, &graph, &engine->settings, item_bytes, traffic));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineView(SFEngine *engine, PetscSF sf, SFDirection direction, size_t item_bytes, const char title[],
                            PetscViewer viewer)
{
  const Topology *topology = engine->exchanges[direction].port.topology;
  Graph           graph;

  PetscFunctionBegin;
  if (direction == SF_BROADCAST && !engine->ready)
    PetscCall(PetscViewerASCIIPrintf(viewer, "nodeaware: PETSc's basic scatter serves this communicator\n"));
  if (!engine->ready) PetscFunctionReturn(PETSC_SUCCESS);
  if (direction == SF_BROADCAST)
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "nodeaware: %d ranks on %d nodes; strategy %s%s\n", topology->size, topology->node_count,
        strategy_names[engine->settings.strategy],
        engine->settings.strategy == STRATEGY_AUTO && !engine->settings.relay ? ", without relays" : ""));
  PetscCall(SFGetGraph(sf, direction, &graph));
  PetscCall(PetscViewerASCIIPushTab(viewer));
  PetscCall(ExchangeView(&engine->exchanges[direction], &graph, &engine->settings, item_bytes, title, viewer));
  PetscCall(PetscViewerASCIIPopTab(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineDropPlans(SFEngine *engine)
{
  PetscFunctionBegin;
  for (int i = 0; i < SF_DIRECTIONS; i++) {
    PetscCall(PlanDestroy(&engine->exchanges[i].plan));
    engine->unplanned_uses[i] = 0;
  }
  PetscCall(PetscFree(engine->delegated));
  engine->delegated_count = engine->delegated_capacity = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineRebind(SFEngine *engine, PetscSF sf)
{
  PetscFunctionBegin;
  for (SFDirection direction = 0; direction < SF_DIRECTIONS; direction++) {
    Graph graph;

    if (!engine->exchanges[direction].plan) continue;
    PetscCall(SFGetGraph(sf, direction, &graph));
    PetscCall(PlanBind(engine->exchanges[direction].plan, &graph));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Delegate(SFEngine *engine, SFCall call)
{
  PetscFunctionBegin;
  if (engine->delegated_count == engine->delegated_capacity) {
    engine->delegated_capacity = 2 * engine->delegated_capacity + 1;
    PetscCall(PetscRealloc((size_t)engine->delegated_capacity * sizeof(call), &engine->delegated));
  }
  engine->delegated[engine->delegated_count++] = call;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On a rank whose arrays are NULL, only the unit and the operation tell two calls apart. */
static bool ForgetDelegated(SFEngine *engine, SFCall call, bool exactly)
{
  for (PetscInt i = 0; i < engine->delegated_count; i++) {
    SFCall *other = &engine->delegated[i];

    if (other->direction != call.direction || other->source != call.source || other->target != call.target) continue;
    if (exactly && (other->unit != call.unit || other->op != call.op)) continue;
    *other = engine->delegated[--engine->delegated_count];
    return true;
  }
  return false;
}

static PetscErrorCode Takes(SFEngine *engine, SFCall call, Operation *operation, bool *takes)
{
  const bool  forced = engine->settings.strategy != STRATEGY_AUTO;
  const Plan *plan   = engine->exchanges[call.direction].plan;

  PetscFunctionBegin;
  *takes = false;
  if (!plan && !forced && engine->unplanned_uses[call.direction] < USES_BEFORE_PLANNING) {
    engine->unplanned_uses[call.direction]++;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(OperationDescribe(call.unit, call.op, operation));
  /* PETSc's kernels combine faster than MPI's, which only a saving in messages makes up for. */
  const bool slow = operation->combination == COMBINE_BY_MPI && !forced && !(plan && plan->relays);
  *takes          = !slow && operation->combination != COMBINE_UNSUPPORTED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineBegin(SFEngine *engine, PetscSF sf, SFCall call, bool *taken)
{
  Exchange *exchange = &engine->exchanges[call.direction];
  Operation operation;

  PetscFunctionBegin;
  *taken = false;
  if (!engine->ready) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Takes(engine, call, &operation, taken));
  if (*taken && !exchange->plan) PetscCall(SFEnginePlan(engine, sf, call.direction, operation.item.bytes));
  PetscCall(*taken ? PlanBegin(exchange->plan, &operation, call.source, call.target) : Delegate(engine, call));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineEnd(SFEngine *engine, SFCall call, bool *taken)
{
  Plan *plan = engine->exchanges[call.direction].plan;

  PetscFunctionBegin;
  *taken = false;
  if (ForgetDelegated(engine, call, true)) PetscFunctionReturn(PETSC_SUCCESS);
  if (plan) {
    PetscCall(PetscLogEventBegin(nodeaware_events.finish, 0, 0, 0, 0));
    PetscCall(PlanEnd(plan, call.unit, call.source, call.target, taken));
    PetscCall(PetscLogEventEnd(nodeaware_events.finish, 0, 0, 0, 0));
  }
  if (!*taken) (void)ForgetDelegated(engine, call, false);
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
