/* Follows PETSc's events, and charges each moment to the innermost one that it knows. */
#include <petsc/private/kspimpl.h>
#include <petsc/private/matimpl.h>
#include <petsc/private/pcimpl.h>
#include <petsc/private/snesimpl.h>
#include <pthread.h>

#include "base/list.h"
#include "base/log.h"
#include "base/receipt.h"
#include "base/usage.h"
#include "report/report.h"

enum {
  MOST_FRAMES = 256
};

typedef PetscErrorCode EventFn(PetscLogEvent, int, PetscObject, PetscObject, PetscObject, PetscObject);

typedef struct {
  PetscLogEvent event;
  Work          work;
  double        started, inner_seconds;
} Frame;

static const struct {
  const PetscLogEvent *event;
  Work                 work;
} known[] = {{&MAT_Mult, WORK_PRODUCT},
             {&MAT_MultAdd, WORK_PRODUCT},
             {&MAT_MultTranspose, WORK_TRANSPOSED_PRODUCT},
             {&MAT_MultTransposeAdd, WORK_TRANSPOSED_PRODUCT},
             {&MAT_MatMultSymbolic, WORK_MATRIX_PRODUCT},
             {&MAT_MatMultNumeric, WORK_MATRIX_PRODUCT},
             {&MAT_PtAPSymbolic, WORK_MATRIX_PRODUCT},
             {&MAT_PtAPNumeric, WORK_MATRIX_PRODUCT},
             {&MAT_SOR, WORK_SWEEP},
             {&MAT_Solve, WORK_FACTOR_SOLVE},
             {&MAT_LUFactorSymbolic, WORK_FACTORISATION},
             {&MAT_LUFactorNumeric, WORK_FACTORISATION},
             {&MAT_CholeskyFactorSymbolic, WORK_FACTORISATION},
             {&MAT_CholeskyFactorNumeric, WORK_FACTORISATION},
             {&MAT_ILUFactorSymbolic, WORK_FACTORISATION},
             {&MAT_ICCFactorSymbolic, WORK_FACTORISATION},
             {&PC_SetUp, WORK_PC_SETUP},
             {&PC_Apply, WORK_PC_APPLY},
             {&KSP_Solve, WORK_KRYLOV},
             {&KSP_SolveTranspose, WORK_KRYLOV},
             {&SNES_FunctionEval, WORK_CALLBACK},
             {&SNES_JacobianEval, WORK_CALLBACK},
             {&nodeaware_events.transpose_begin, WORK_TRANSPOSE},
             {&nodeaware_events.transpose_end, WORK_TRANSPOSE},
             {&nodeaware_events.pencil_transform, WORK_TRANSFORM},
             {&nodeaware_events.pencil_line_solve, WORK_LINE_SOLVE}};

Profile profile;
static struct {
  bool      is_on;
  pthread_t thread;
  int       depth;
  Frame     frames[MOST_FRAMES];
  double    setup_seconds;           /* of outermost preconditioners, since the last outermost solve */
  EventFn  *other_begin, *other_end; /* before PETSc 3.20 there is room for one pair of callbacks */
} watch;

static Work FindWork(PetscLogEvent event)
{
  if (!watch.is_on || !pthread_equal(watch.thread, pthread_self())) return WORK_COUNT;
  /* The events of a package that has not started are all 0. */
  for (size_t i = 0; event && i < PETSC_STATIC_ARRAY_LENGTH(known); i++)
    if (*known[i].event == event) return known[i].work;
  return WORK_COUNT;
}

static PetscErrorCode AddMiss(const Miss *miss)
{
  PetscInt i = 0;

  while (i < profile.miss_count && (profile.misses[i].what != miss->what || profile.misses[i].why != miss->why ||
                                    strcmp(profile.misses[i].type, miss->type) != 0))
    i++;
  if (i == profile.miss_count) ListAppend(profile.misses, profile.miss_count, *miss);
  else profile.misses[i].seconds += miss->seconds;
  return PETSC_SUCCESS;
}

static bool IsInsideSolver(void)
{
  for (int i = 0; i < watch.depth; i++)
    if (watch.frames[i].work >= WORK_PC_SETUP && watch.frames[i].work <= WORK_KRYLOV) return true;
  return false;
}

static PetscErrorCode AddSolve(KSP ksp, double seconds)
{
  const char *prefix = ((PetscObject)ksp)->prefix ? ((PetscObject)ksp)->prefix : "";
  const bool  reads  = ksp->setfromoptionscalled;
  Mat         A      = ksp->pc ? ksp->pc->pmat : NULL;
  PetscInt    i      = 0;
  DM          dm;
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(PetscObjectComm((PetscObject)ksp), &rank));
  if (!A || rank || strlen(prefix) >= sizeof(profile.solvers->prefix)) PetscFunctionReturn(PETSC_SUCCESS);
  while (i < profile.solver_count &&
         (strcmp(profile.solvers[i].prefix, prefix) != 0 || profile.solvers[i].reads_options != reads))
    i++;
  if (i == profile.solver_count) ListAppend(profile.solvers, profile.solver_count, (Solver){.reads_options = reads});
  Solver *solver = &profile.solvers[i];
  PetscCall(PetscStrncpy(solver->prefix, prefix, sizeof(solver->prefix)));
  solver->count++;
  solver->iterations += ksp->its;
  solver->failures += ksp->reason < 0;
  if (IsInsideSolver()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscStrncpy(solver->pc_type, ((PetscObject)ksp->pc)->type_name, sizeof(solver->pc_type)));
  PetscCall(PetscStrncpy(solver->matrix_type, ((PetscObject)A)->type_name, sizeof(solver->matrix_type)));
  solver->has_our_matrix = MatIsReached(A);
  PetscCall(MatGetDM(A, &dm));
  solver->has_dm = dm;
  solver->rows   = A->rmap->N;
  solver->outermost_count++;
  solver->seconds += seconds + watch.setup_seconds;
  watch.setup_seconds = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BeginEvent(PetscLogEvent event, int thread, PetscObject a, PetscObject b, PetscObject c,
                                 PetscObject d)
{
  const Work work = FindWork(event);

  if (work != WORK_COUNT && watch.depth < MOST_FRAMES)
    watch.frames[watch.depth++] = (Frame){event, work, MPI_Wtime(), 0};
  return watch.other_begin ? watch.other_begin(event, thread, a, b, c, d) : PETSC_SUCCESS;
}

static PetscErrorCode EndEvent(PetscLogEvent event, int thread, PetscObject a, PetscObject b, PetscObject c,
                               PetscObject d)
{
  if (watch.other_end) PetscCall(watch.other_end(event, thread, a, b, c, d));
  int depth = FindWork(event) == WORK_COUNT ? 0 : watch.depth;
  /* After an error that the program survives, some events never end. */
  while (depth && watch.frames[depth - 1].event != event) depth--;
  if (!depth) return PETSC_SUCCESS;
  watch.depth = depth - 1;

  const Frame  frame   = watch.frames[watch.depth];
  const double seconds = MPI_Wtime() - frame.started;
  Miss         miss    = {.seconds = seconds - frame.inner_seconds};
  *(watch.depth ? &watch.frames[watch.depth - 1].inner_seconds : &profile.watched_seconds) += seconds;
  profile.seconds[frame.work] += miss.seconds;
  profile.calls[frame.work] += event != nodeaware_events.transpose_end;
  if (!usage_is_recorded || IsReached(frame.work, a, &miss)) profile.reached_seconds += miss.seconds;
  else PetscCall(AddMiss(&miss));
  if (frame.work == WORK_PC_SETUP && !IsInsideSolver()) watch.setup_seconds += seconds;
  return frame.work == WORK_KRYLOV ? AddSolve((KSP)a, seconds) : PETSC_SUCCESS;
}

PetscErrorCode ProfileEnd(void)
{
  PetscFunctionBegin;
  watch.is_on = false;
  for (PetscInt i = 0; i < profile.solver_count; i++) {
    const Solver *solver = &profile.solvers[i];
    char          line[512];

    PetscCall(PetscSNPrintf(line, sizeof(line), "%lld %lld %lld %lld %s", (long long)solver->outermost_count,
                            (long long)solver->count, (long long)solver->iterations, (long long)solver->failures,
                            solver->prefix));
    /* Only these can be asked for their iterations in a run without the library. */
    if (solver->reads_options) ReceiptAddLine(RECEIPT_SOLVES, line);
  }
  PetscCall(PetscFree(profile.misses));
  PetscCall(PetscFree(profile.solvers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ProfileBegin(void)
{
  PetscFunctionBegin;
  PetscCall(PetscMemzero(&watch, sizeof(watch)));
  profile      = (Profile){.started = MPI_Wtime()};
  watch.is_on  = true;
  watch.thread = pthread_self();
#if PETSC_VERSION_GE(3, 20, 0)
  PetscCall(PetscLogLegacyCallbacksBegin(BeginEvent, EndEvent, NULL, NULL));
#elif defined(PETSC_USE_LOG)
  watch.other_begin = PetscLogPLB;
  watch.other_end   = PetscLogPLE;
  PetscCall(PetscLogSet(BeginEvent, EndEvent));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}
