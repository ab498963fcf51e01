/* The report's first lines: how much of the run the library reached, what it missed, and what to try. */
#include <nodeaware.h>

#include "base/spare.h"
#include "device/device.h"
#include "report/report.h"

enum {
  MOST_MISSES = 3,
  MOST_TRIES  = 2,
  /* From here on a multilevel preconditioner usually repays its set-up, and beats a direct solver. */
  MANY_ITERATIONS = 50,
  MANY_ROWS       = 20000
};

/* Of the run. Less is not worth a line, or a try. */
#define LEAST_SHARE     0.02
#define LEAST_TRY_SHARE 0.1

static int CompareMisses(const void *first, const void *second)
{
  const double left = ((const Miss *)first)->seconds, right = ((const Miss *)second)->seconds;

  return (left < right) - (left > right);
}

static int CompareSolvers(const void *first, const void *second)
{
  const double left = ((const Solver *)first)->seconds, right = ((const Solver *)second)->seconds;

  return (left < right) - (left > right);
}

static PetscErrorCode PrintMisses(PetscViewer viewer, double seconds)
{
  const double outside = seconds - profile.watched_seconds;

  PetscFunctionBegin;
  if (profile.miss_count) qsort(profile.misses, (size_t)profile.miss_count, sizeof(Miss), CompareMisses);
  if (outside >= LEAST_SHARE * seconds)
    PetscCall(PetscViewerASCIIPrintf(viewer,
                                     "  Missed %2d%% outside the solvers, such as meshes, assembly and output.\n",
                                     (int)(100 * outside / seconds)));
  for (PetscInt i = 0;
       i < PetscMin(profile.miss_count, MOST_MISSES) && profile.misses[i].seconds >= LEAST_SHARE * seconds; i++) {
    const Miss *miss = &profile.misses[i];

    PetscCall(PetscViewerASCIIPrintf(viewer, "  Missed %2d%% in %s %s: %s.\n", (int)(100 * miss->seconds / seconds),
                                     miss->what, miss->type, miss->why));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsWordOf(const char word[], const char list[])
{
  char padded[64];

  (void)snprintf(padded, sizeof(padded), " %s ", word);
  return strstr(list, padded);
}

/* Leaves the text empty if there is nothing to suggest. */
static PetscErrorCode Suggest(const Solver *solver, char text[], size_t size)
{
  const char     *prefix = solver->prefix, *pc = solver->pc_type;
  const long long iterations = solver->iterations / solver->count;

  text[0] = '\0';
  if (!solver->has_our_matrix && (strstr(solver->matrix_type, "sell") || strstr(solver->matrix_type, "aij") ||
                                  !strcmp(solver->matrix_type, MATHYPRE)))
    return PetscSNPrintf(text, size, "-%smat_type aij, with the matrix's prefix if it has one, in place of %s",
                         solver->has_dm ? "dm_" : "", solver->matrix_type);
  if (!solver->has_our_matrix || !solver->reads_options || strstr(solver->matrix_type, "baij")) return PETSC_SUCCESS;
  if (IsWordOf(pc, " lu cholesky ") && solver->rows >= MANY_ROWS)
    return PetscSNPrintf(text, size, "-%sksp_type gmres -%spc_type %s, in place of a direct solve of %lld rows", prefix,
                         prefix, PCNODEAWARESCHWARZ, (long long)solver->rows);
  if (IsWordOf(pc, " hypre ml "))
    return PetscSNPrintf(text, size, "-%spc_type %s or gamg, in place of %s", prefix, PCNODEAWARESCHWARZ, pc);
  if (IsWordOf(pc, " bjacobi none pbjacobi jacobi sor ilu icc gasm asm ") && iterations >= MANY_ITERATIONS)
    return PetscSNPrintf(text, size, "-%spc_type %s, since %s takes %lld iterations a solve", prefix,
                         PCNODEAWARESCHWARZ, pc, iterations);
  return PETSC_SUCCESS;
}

static PetscErrorCode PrintTries(PetscViewer viewer, double seconds, bool everywhere)
{
  int  count = !everywhere;
  char text[1024];

  PetscFunctionBegin;
  if (!everywhere)
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "  Try -nodeaware, which reaches every AIJ matrix, vector and scatter.\n"));
  if (profile.solver_count) qsort(profile.solvers, (size_t)profile.solver_count, sizeof(Solver), CompareSolvers);
  for (PetscInt i = 0; everywhere && i < profile.solver_count && count < MOST_TRIES; i++) {
    if (profile.solvers[i].seconds < LEAST_TRY_SHARE * seconds) break;
    PetscCall(Suggest(&profile.solvers[i], text, sizeof(text)));
    if (text[0]) PetscCall(PetscViewerASCIIPrintf(viewer, "  Try %s.\n", text));
    count += text[0] != '\0';
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintParts(PetscViewer viewer, int64_t peak_bytes)
{
  const char *const names[] = {"transposes", "transforms", "line solves"};
  const OpenDevice *used    = device.calls ? &device : &closed_device;

  PetscFunctionBegin;
  for (Work work = WORK_TRANSPOSE; work < WORK_COUNT; work++)
    if (profile.calls[work])
      PetscCall(PetscViewerASCIIPrintf(viewer, "  Pencils: %" PetscInt64_FMT " %s in %.3f s.\n",
                                       (PetscInt64)profile.calls[work], names[work - WORK_TRANSPOSE],
                                       profile.seconds[work]));
  if (used->calls)
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  Device: %s (%s), with %.1f MB copied to it, %.1f MB back, and %.1f MB of messages staged.\n",
        used->name, used->info.model, 1e-6 * (double)used->uploaded, 1e-6 * (double)used->downloaded,
        1e-6 * (double)used->staged));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "  Memory: at most %.1f MB more on a rank, in packed copies and shared memory.\n",
                                   1e-6 * (double)peak_bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ReportPrintSummary(PetscViewer viewer, bool everywhere)
{
  const double seconds = MPI_Wtime() - profile.started;
  int64_t      peak    = (int64_t)SpareMemoryPeak();

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &peak, 1, MPI_INT64_T, MPI_MAX, PETSC_COMM_WORLD));
  PetscCall(PetscViewerASCIIPrintf(viewer, "nodeaware reached %d%% of this run's %.2f s.\n",
                                   (int)(100 * profile.reached_seconds / seconds + 0.5), seconds));
  PetscCall(PrintMisses(viewer, seconds));
  PetscCall(PrintTries(viewer, seconds, everywhere));
  PetscCall(PrintParts(viewer, peak));
  PetscFunctionReturn(PETSC_SUCCESS);
}
