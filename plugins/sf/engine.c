#include "sf/engine.h"

#include <petsc/private/petscimpl.h>

#include "base/log.h"

enum {
  /* Many SFs are used once, and the basic SF has done all the set-up that those need. */
  USES_BEFORE_PLANNING = 1
};

static PetscErrorCode GetGraph(PetscSF sf, SFDirection direction, Graph *graph)
{
  Edges *roots  = direction == SF_BROADCAST ? &graph->sends : &graph->receives;
  Edges *leaves = direction == SF_BROADCAST ? &graph->receives : &graph->sends;

  PetscFunctionBegin;
  PetscCall(PetscSFGetLeafRanks(sf, &roots->count, &roots->ranks, &roots->offsets, &roots->indices));
  PetscCall(PetscSFGetRootRanks(sf, &leaves->count, &leaves->ranks, &leaves->offsets, &leaves->indices, NULL));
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
  PetscCall(GetGraph(sf, direction, &graph));
  PetscCall(ExchangePlan(&engine->exchanges[direction], &graph, &engine->settings, item_bytes));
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
  PetscCall(GetGraph(sf, direction, &graph));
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
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineRebind(SFEngine *engine, PetscSF sf)
{
  PetscFunctionBegin;
  for (SFDirection direction = 0; direction < SF_DIRECTIONS; direction++) {
    Graph graph;

    if (!engine->exchanges[direction].plan) continue;
    PetscCall(GetGraph(sf, direction, &graph));
    PetscCall(PlanBind(engine->exchanges[direction].plan, &graph));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineBegin(SFEngine *engine, PetscSF sf, SFDirection direction, MPI_Datatype unit, const void *source,
                             void *target, MPI_Op op, bool *taken)
{
  const bool forced   = engine->settings.strategy != STRATEGY_AUTO;
  Exchange  *exchange = &engine->exchanges[direction];
  Operation  operation;

  PetscFunctionBegin;
  *taken = false;
  if (!engine->ready) PetscFunctionReturn(PETSC_SUCCESS);
  if (!exchange->plan && !forced && engine->unplanned_uses[direction] < USES_BEFORE_PLANNING) {
    engine->unplanned_uses[direction]++;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(OperationDescribe(unit, op, &operation));
  /* PETSc's kernels combine faster than MPI's, which only a saving in messages makes up for. */
  const bool slow = operation.combination == COMBINE_BY_MPI && !forced && !(exchange->plan && exchange->plan->relays);
  if (slow || operation.combination == COMBINE_UNSUPPORTED) PetscFunctionReturn(PETSC_SUCCESS);
  if (!exchange->plan) PetscCall(SFEnginePlan(engine, sf, direction, operation.item.bytes));
  PetscCall(PlanBegin(exchange->plan, &operation, source, target));
  *taken = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineEnd(SFEngine *engine, SFDirection direction, MPI_Datatype unit, const void *source, void *target,
                           bool *taken)
{
  Plan *plan = engine->exchanges[direction].plan;

  PetscFunctionBegin;
  *taken = false;
  if (!plan) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLogEventBegin(nodeaware_events.finish, 0, 0, 0, 0));
  PetscCall(PlanEnd(plan, unit, source, target, taken));
  PetscCall(PetscLogEventEnd(nodeaware_events.finish, 0, 0, 0, 0));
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
  PetscCall(PetscOptionsBoundedInt("-sf_nodeaware_split_bytes", "Split a larger three-step message among ranks",
                                   "PetscSFNodeAwareSetSplitBytes", settings->split_bytes, &settings->split_bytes, NULL,
                                   1));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool SFEngineSettingsDiffer(const ExchangeSettings *left, const ExchangeSettings *right)
{
  return left->strategy != right->strategy || left->relay != right->relay || left->split_bytes != right->split_bytes;
}
