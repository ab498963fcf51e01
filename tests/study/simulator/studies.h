/* The studies. Each prints CSV, for a list of numbers of ranks. Times are in microseconds. */
#pragma once

#include "exchange/exchange.h"
#include "support/halos.h"

PetscErrorCode StudyLevels(PetscInt size, PetscInt dof, PetscInt count, const PetscInt ranks[]);
PetscErrorCode StudyPlanning(PetscInt size, PetscInt count, const PetscInt ranks[]);
PetscErrorCode StudyTransposes(PetscInt size, PetscInt count, const PetscInt ranks[]);

/* scatter.c. What one exchange of doubles comes to. */
typedef struct {
  Strategy chosen; /* by auto */
  double   seconds[STRATEGY_COUNT], predicted[STRATEGY_COUNT];
  double   messages[STRATEGY_COUNT], bytes[STRATEGY_COUNT]; /* between nodes, of all ranks */
  /* Real costs of the choice and the plan: the mean time of a rank, and the most memory of any */
  double planning_seconds[STRATEGY_COUNT], planning_bytes[STRATEGY_COUNT];
} Outcome;

/* Runs the library's measurement of its cost model on the simulated network. */
PetscErrorCode CalibrateModel(void);
/* Plans each strategy, replays it, and checks what arrives. In reverse, ghosts go to their owners. */
PetscErrorCode SimulateScatter(PetscMPIInt ranks, const RankHalo halos[], bool reverse, Outcome *outcome);
