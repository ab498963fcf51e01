#include "exchange/trial.h"

#include "base/log.h"
#include "node/wait.h"

enum {
  /* Planning the others and using the slower ones costs some dozens of uses, which a short solve would not earn back. */
  USES_BEFORE_TRIAL = 96,
  /* A slow use delays the next, so a strategy has several in a row, and the first are not timed. */
  TURN_USES    = 7,
  UNTIMED_USES = 3,
  ROUNDS       = 5
};

/* A strategy that is predicted this many times slower than the chosen one is not worth a try. */
#define DOUBT 3.0
/* The model's choice stays, unless another takes at most this share of its time. */
#define MARGIN 0.87

typedef struct Trial {
  int      count; /* of candidates; the model's choice is the first */
  Strategy strategies[STRATEGY_COUNT];
  Plan    *plans[STRATEGY_COUNT];
  PetscInt piece_length;
  bool     has_repeats;
  int      uses;
  double   seconds[STRATEGY_COUNT][ROUNDS], *running;
} Trial;

PetscErrorCode TrialCreate(Exchange *exchange, const Estimate *estimate, PetscInt piece_length)
{
  Trial trial = {.count        = 1,
                 .strategies   = {exchange->strategy},
                 .plans        = {exchange->plan},
                 .piece_length = piece_length,
                 .has_repeats  = estimate->has_repeats};

  PetscFunctionBegin;
  for (Strategy other = STRATEGY_STANDARD; estimate->can_relay && !estimate->is_binding && other < STRATEGY_COUNT;
       other++)
    if (other != exchange->strategy && estimate->seconds[other] < DOUBT * estimate->seconds[exchange->strategy])
      trial.strategies[trial.count++] = other;
  if (trial.count == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(&exchange->trial));
  *exchange->trial = trial;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TrialDestroy(Exchange *exchange)
{
  Trial *trial = exchange->trial;

  for (int i = 0; trial && i < trial->count; i++)
    if (trial->plans[i] != exchange->plan) PetscCall(PlanDestroy(&trial->plans[i]));
  return PetscFree(exchange->trial);
}

static PetscErrorCode PlanCandidates(Trial *trial, const Port *own, const Graph *graph)
{
  SendLists lists;
  Port      port;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.plan, 0, 0, 0, 0));
  PetscCall(SendListsCreate(own->topology, &graph->sends, false, &lists));
  for (int i = 1; i < trial->count; i++) {
    PetscCall(PortOpen(own->comm, own->topology, &port));
    PetscCall(PlanCreate(&port, graph, trial->strategies[i], trial->piece_length, trial->has_repeats ? &lists : NULL,
                         &trial->plans[i]));
  }
  PetscCall(SendListsDestroy(&lists));
  PetscCall(PetscLogEventEnd(nodeaware_events.plan, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Use(Exchange *exchange, int candidate)
{
  exchange->strategy = exchange->trial->strategies[candidate];
  exchange->plan     = exchange->trial->plans[candidate];
}

/* Each turn counts with the sum of the ranks' times. A maximum of the winners makes sure that rounding splits no one. */
static PetscErrorCode Decide(Exchange *exchange)
{
  const Port *port  = &exchange->port;
  Trial      *trial = exchange->trial;
  PetscReal   turns[ROUNDS], best = PETSC_MAX_REAL;
  int         winner = 0;
  MPI_Request request;

  PetscFunctionBegin;
  PetscCallMPI(
      MPI_Iallreduce(MPI_IN_PLACE, trial->seconds, trial->count * ROUNDS, MPI_DOUBLE, MPI_SUM, port->comm, &request));
  PetscCall(WaitAll(port->topology, PLANNING_RELAYS, 1, &request));
  for (int i = 0; i < trial->count; i++) {
    for (int round = 0; round < ROUNDS; round++) turns[round] = (PetscReal)trial->seconds[i][round];
    PetscCall(PetscSortReal(ROUNDS, turns));
    PetscCall(PetscInfo(NULL, "In a trial, %s took %.3g seconds\n", strategy_names[trial->strategies[i]],
                        (double)turns[ROUNDS / 2] / (TURN_USES - UNTIMED_USES) / port->topology->size));
    const PetscReal median = turns[ROUNDS / 2] * (i ? 1 : (PetscReal)MARGIN);
    if (median < best) winner = i;
    best = PetscMin(best, median);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &winner, 1, MPI_INT, MPI_MAX, port->comm));
  Use(exchange, winner);
  PetscCall(PetscInfo(NULL, "The trial gives %s\n", strategy_names[exchange->strategy]));
  PetscCall(TrialDestroy(exchange));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TrialBeginUse(Exchange *exchange, const Graph *graph)
{
  Trial    *trial = exchange->trial;
  const int use = trial->uses++ - USES_BEFORE_TRIAL, turn = use / TURN_USES, round = turn / trial->count;

  if (use < 0) return PETSC_SUCCESS;
  if (round == ROUNDS) return Decide(exchange);
  if (use == 0) PetscCall(PlanCandidates(trial, &exchange->port, graph));
  /* The order shifts, so that no strategy always meets the same part of a cycle. */
  const int candidate = (turn + round) % trial->count;
  Use(exchange, candidate);
  /* A rank that needs nothing would only wait elsewhere, if it did not wait here as a relay. */
  if (!graph->receives.count || use % TURN_USES < UNTIMED_USES) return PETSC_SUCCESS;
  trial->running = &trial->seconds[candidate][round];
  *trial->running -= MPI_Wtime();
  return PETSC_SUCCESS;
}

void TrialEndUse(Exchange *exchange)
{
  if (exchange->trial->running) *exchange->trial->running += MPI_Wtime();
  exchange->trial->running = NULL;
}
