/* One scatter on virtual ranks, under each strategy. */
#include "exchange/estimate.h"
#include "exchange/model.h"
#include "network.h"
#include "ranks.h"
#include "studies.h"

typedef struct {
  const RankHalo *halos;
  bool            reverse;
  Outcome        *outcome;
} Scatter;

static Model calibrated;

STAND_IN(PetscErrorCode, ModelGet, const Port *port, Model *model)
{
  *model = calibrated;
  return PETSC_SUCCESS;
}

static PetscErrorCode Measure(void *context)
{
  self->is_timed = true;
  return ModelMeasure(&self->port, &calibrated);
}

PetscErrorCode CalibrateModel(void)
{
  PetscFunctionBegin;
  PetscCall(RanksRun(2 * (PetscMPIInt)machine.node_size, Measure, NULL));
  /* The measurement's own memcpy() takes no simulated time. */
  calibrated.costs[COST_COPY_BYTE] = 1 / machine.copy_bandwidth / (double)machine.node_size;
  for (Cost cost = 0; cost < COST_COUNT; cost++)
    PetscCall(PetscInfo(NULL, "Cost %d is %.3g\n", (int)cost, calibrated.costs[cost]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The steps of ExchangePlan(), but with a prediction whatever the strategy. */
static PetscErrorCode CreatePlan(const Graph *graph, Strategy strategy, Estimate *estimate, Plan **plan)
{
  const PetscInt piece_length = default_exchange_settings.split_bytes / (PetscInt)sizeof(double);
  SendLists      lists;

  PetscFunctionBegin;
  PetscCall(SendListsCreate(self->topology, &graph->sends, false, &lists));
  PetscCall(EstimateCount(&self->port, graph, &lists, sizeof(double), piece_length, true, estimate));
  PetscCall(EstimatesAgree(&self->port, 1, estimate));
  PetscCall(PlanCreate(&self->port, graph, estimate->can_relay ? strategy : STRATEGY_STANDARD, piece_length,
                       estimate->has_repeats ? &lists : NULL, plan));
  PetscCall(SendListsDestroy(&lists));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Of a column, the same on its owner and on every rank that has it as a ghost. */
static double Label(PetscMPIInt owner, PetscInt place)
{
  return (double)place * self->topology->size + owner;
}

static PetscErrorCode Replay(const RankHalo *halo, bool reverse, Plan *plan)
{
  const GhostList *needed = &halo->needed, *owned = &halo->owned;
  double          *columns, *ghosts;
  PetscInt         wrong = 0;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(halo->columns, &columns, needed->total, &ghosts));
  for (PetscInt i = 0; i < halo->columns; i++) columns[i] = reverse ? -1 : Label(self->topology->rank, i);
  for (PetscMPIInt i = 0; i < needed->count; i++)
    for (PetscInt j = needed->offsets[i]; j < needed->offsets[i + 1]; j++)
      ghosts[j] = reverse ? Label(needed->ranks[i], needed->places[j]) : -1;
  PetscCall(PlanCopy(plan, MPI_DOUBLE, reverse ? ghosts : columns, reverse ? columns : ghosts));
  for (PetscInt i = 0; i < owned->total; i++)
    wrong += columns[owned->places[i]] != Label(self->topology->rank, owned->places[i]);
  for (PetscMPIInt i = 0; i < needed->count; i++)
    for (PetscInt j = needed->offsets[i]; j < needed->offsets[i + 1]; j++)
      wrong += ghosts[j] != Label(needed->ranks[i], needed->places[j]);
  PetscCheck(!wrong, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Rank %d received wrong values", self->topology->rank);
  PetscCall(PetscFree2(columns, ghosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunStrategies(void *context)
{
  const Scatter  *scatter = context;
  const RankHalo *halo    = &scatter->halos[self->topology->rank];
  const Edges     owned   = {halo->owned.count, halo->owned.ranks, halo->owned.offsets, halo->owned.places};
  const Edges     needed  = {halo->needed.count, halo->needed.ranks, halo->needed.offsets, NULL};
  const Graph     graph   = scatter->reverse ? (Graph){needed, owned} : (Graph){owned, needed};
  Outcome        *outcome = scatter->outcome;

  PetscFunctionBegin;
  for (Strategy strategy = STRATEGY_STANDARD; strategy < STRATEGY_COUNT; strategy++) {
    Estimate estimate;
    Plan    *plan;

    RankBarrier(SCOPE_ALL);
    self->is_timed   = false;
    self->seconds    = 0;
    self->peak_bytes = self->held_bytes = 0;
    PetscCall(CreatePlan(&graph, strategy, &estimate, &plan));
    RankBarrier(SCOPE_ALL);
    outcome->planning_seconds[strategy] += self->seconds / self->topology->size;
    outcome->planning_bytes[strategy] = PetscMax(outcome->planning_bytes[strategy], (double)self->peak_bytes);
    outcome->predicted[strategy]      = estimate.seconds[strategy];
    outcome->chosen                   = estimate.can_relay ? EstimateFastest(&estimate) : STRATEGY_STANDARD;

    self->is_timed = true;
    if (!self->topology->rank) NetworkRestart();
    self->clock = self->messages = self->bytes = 0;
    PetscCall(Replay(halo, scatter->reverse, plan));
    outcome->seconds[strategy] = PetscMax(outcome->seconds[strategy], self->clock);
    outcome->messages[strategy] += self->messages;
    outcome->bytes[strategy] += self->bytes;
    PetscCall(PlanDestroy(&plan));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SimulateScatter(PetscMPIInt ranks, const RankHalo halos[], bool reverse, Outcome *outcome)
{
  *outcome = (Outcome){0};
  return RanksRun(ranks, RunStrategies, &(Scatter){halos, reverse, outcome});
}
