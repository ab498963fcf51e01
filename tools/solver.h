/* The solve of nodeaware-solve and its report. Every call is collective. */
#pragma once

#include <petscksp.h>

#include "base/compat.h"

/* Prints "ROWS x COLS, N entries, Frobenius norm X". */
PetscErrorCode PrintMatrixSummary(Mat matrix);

/* Solves as the options say, and prints the solver, iterations, reason, true residual and time. */
PetscErrorCode SolveAndReport(Mat matrix, Vec right_side, Vec solution, PetscBool *converged);
