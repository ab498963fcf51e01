/* The solve of nodeaware-solve and its report. Every call is collective. */
#pragma once

#include <petscksp.h>

#include "base/compat.h"

typedef enum {
  OUTCOME_SOLVED,
  OUTCOME_DIVERGED,
  OUTCOME_INACCURATE /* the solver reports convergence, but the true residual belies it */
} Outcome;

/* Prints "ROWS x COLS, N entries, Frobenius norm X". */
PetscErrorCode PrintMatrixSummary(Mat matrix);

/* Solves as the options say, and prints the solver, iterations, reason, true residual and time.
   A system is consistent if it is known to have a solution. */
PetscErrorCode SolveAndReport(Mat matrix, Vec right_side, PetscBool is_consistent, Vec solution, Outcome *outcome);
