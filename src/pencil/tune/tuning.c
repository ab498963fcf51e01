#include "pencil/tune/tuning.h"

/* A shorter timing is mostly the skew of the barrier before it. */
#define MIN_TIMING_SECONDS 1e-3

enum {
  MAX_REPEATS = 100
};

/* The weighted time of the operations, each on its slowest rank. Adapts the repeats for the next timing. */
static PetscErrorCode TimeOperations(MPI_Comm comm, const TuneSettings *settings, TuneSubject subject, int repeats[],
                                     PetscReal *total)
{
  double seconds[TUNE_OPERATIONS] = {0};

  PetscFunctionBegin;
  for (int operation = 0; operation < TUNE_OPERATIONS; operation++) {
    if (settings->weights[operation] == 0) continue;
    PetscCallMPI(MPI_Barrier(comm));
    const double start = MPI_Wtime();
    for (int i = 0; i < repeats[operation]; i++) PetscCall(subject.run(subject.context, operation));
    seconds[operation] = (MPI_Wtime() - start) / repeats[operation];
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, seconds, TUNE_OPERATIONS, MPI_DOUBLE, MPI_MAX, comm));
  *total = 0;
  for (int operation = 0; operation < TUNE_OPERATIONS; operation++) {
    *total += settings->weights[operation] * (PetscReal)seconds[operation];
    repeats[operation] = seconds[operation] * MAX_REPEATS > MIN_TIMING_SECONDS
                             ? 1 + (int)(MIN_TIMING_SECONDS / seconds[operation])
                             : MAX_REPEATS;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeCandidate(MPI_Comm comm, const TuneSettings *settings, TuneSubject subject, double best,
                                    Candidate *candidate)
{
  int        repeats[TUNE_OPERATIONS] = {1, 1, 1, 1};
  PetscReal *times, fastest = PETSC_MAX_REAL;
  PetscInt   count = 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(settings->timings, &times));
  PetscCall(subject.create(subject.context, *candidate));
  for (PetscInt i = 0; i < settings->warmups; i++) PetscCall(TimeOperations(comm, settings, subject, repeats, times));
  do {
    PetscCall(TimeOperations(comm, settings, subject, repeats, &times[count]));
    fastest = PetscMin(fastest, times[count]);
  } while (++count < settings->timings && (double)(fastest / settings->cutoff) <= best);
  PetscCall(subject.destroy(subject.context));
  PetscCall(PetscSortReal(count, times));
  candidate->seconds = (double)times[(count - 1) / 2];
  candidate->timings = count;
  PetscCall(PetscFree(times));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TuneSearch(MPI_Comm comm, const TuneSettings *settings, TuneSubject subject, PetscInt count,
                          Candidate candidates[], PetscInt *winner)
{
  PetscFunctionBegin;
  *winner = 0;
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(TimeCandidate(comm, settings, subject, i ? candidates[*winner].seconds : (double)PETSC_MAX_REAL,
                            &candidates[i]));
    if (candidates[i].seconds < candidates[*winner].seconds) *winner = i;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TuneView(PetscMPIInt ranks, PetscInt count, const Candidate candidates[], PetscInt winner,
                        PetscViewer viewer)
{
  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIPrintf(viewer, "%-13s %-10s %9s %6s\n", "process grid", "back end", "seconds", "trials"));
  for (PetscInt i = 0; i < count; i++) {
    const Candidate *candidate = &candidates[i];

    if (!candidate->timings && i != winner) continue;
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "%5" PetscInt_FMT " x %-5" PetscInt_FMT " %-10s %9.3e %6" PetscInt_FMT "%s\n", candidate->rows,
        ranks / candidate->rows, move_backends[candidate->backend].name, candidate->seconds, candidate->timings,
        i != winner          ? ""
        : candidate->timings ? "  chosen"
                             : "  chosen, from the cache"));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
