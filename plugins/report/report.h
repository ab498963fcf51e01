/* -nodeaware_report: a summary of where the run's time went, and a table of what used the library. */
#pragma once

#include <petscksp.h>

#include "base/compat.h"

/* The kinds of work that the summary tells apart. Any other event counts as part of the one around it. */
typedef enum {
  WORK_PRODUCT,
  WORK_TRANSPOSED_PRODUCT,
  WORK_MATRIX_PRODUCT,
  WORK_SWEEP,
  WORK_FACTOR_SOLVE,
  WORK_FACTORISATION,
  WORK_PC_SETUP,
  WORK_PC_APPLY,
  WORK_KRYLOV,
  WORK_CALLBACK,
  WORK_TRANSPOSE,
  WORK_TRANSFORM,
  WORK_LINE_SOLVE,
  WORK_COUNT
} Work;

/* Time that the library did not reach. The texts are constants. */
typedef struct {
  const char *what, *why;
  char        type[32]; /* of the object, or empty */
  double      seconds;
} Miss;

/* The linear solvers with one prefix. The names are those of the last solve. */
typedef struct {
  char    prefix[256], pc_type[32], matrix_type[32];
  bool    has_our_matrix, has_dm, reads_options;
  int64_t rows, count, outermost_count, iterations, failures;
  double  seconds; /* in the outermost solves and their set-up */
} Solver;

/* What this rank has seen. */
typedef struct {
  double   started, reached_seconds, watched_seconds;
  double   seconds[WORK_COUNT]; /* without the work inside */
  int64_t  calls[WORK_COUNT];
  PetscInt miss_count, solver_count;
  Miss    *misses;
  Solver  *solvers;
} Profile;

/* profile.c. It follows PETSc's events. */
extern Profile profile;
PetscErrorCode ProfileBegin(void);
PetscErrorCode ProfileEnd(void); /* tells nodeaware-run of the solves, and frees the lists */

/* reach.c. Whether the library sped up this work on this object. If not, it fills in the texts of the miss. */
bool IsReached(Work work, PetscObject object, Miss *miss);
bool MatIsReached(Mat A);

/* summary.c and table.c. Collective. */
PetscErrorCode ReportPrintSummary(PetscViewer viewer, bool everywhere);
PetscErrorCode ReportPrintTable(PetscViewer viewer, bool csv, bool everywhere);
