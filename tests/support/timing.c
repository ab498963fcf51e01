#include "support/timing.h"

#include <unistd.h>

#include "support/check.h"

PetscErrorCode SleepUntilAllAreHere(MPI_Comm comm)
{
  MPI_Request request;

  PetscCallMPI(MPI_Ibarrier(comm, &request));
  for (int done = 0; !done; usleep(2000)) PetscCallMPI(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
  return PETSC_SUCCESS;
}

static PetscErrorCode TimeTurn(MPI_Comm comm, const Contender *contender, bool is_alone, int repeats,
                               PetscReal *seconds)
{
  PetscFunctionBegin;
  *seconds = 0;
  if (!is_alone || PetscGlobalRank == 0) {
    /* The first run pays for what the last contender left in the caches. */
    PetscCall(contender->run(contender->context));
    if (!is_alone) PetscCallMPI(MPI_Barrier(comm));
    const double start = MPI_Wtime();
    for (int i = 0; i < repeats; i++) PetscCall(contender->run(contender->context));
    *seconds = (PetscReal)((MPI_Wtime() - start) / repeats);
  }
  if (is_alone) PetscCall(SleepUntilAllAreHere(comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, seconds, 1, MPIU_REAL, MPIU_MAX, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeTurns(MPI_Comm comm, Contender contenders[], int count, int alone, int rounds,
                                double turn_seconds)
{
  PetscReal *times;
  int       *repeats, *order;
  Random     random = {1};

  PetscFunctionBegin;
  PetscCall(PetscCalloc3((size_t)count * rounds, &times, count, &repeats, count, &order));
  /* Doubling the repeats until a turn is long enough also warms up. */
  for (int i = 0; i < count; i++) {
    PetscReal seconds = 0;

    for (int trial = 1; contenders[i].run && (!repeats[i] || seconds * repeats[i] < turn_seconds); trial *= 2) {
      repeats[i] = trial;
      PetscCall(TimeTurn(comm, &contenders[i], i == alone, trial, &seconds));
    }
    if (contenders[i].run) repeats[i] = (int)(turn_seconds / seconds) + 1;
  }
  /* In a new order each round, because a contender's traffic lingers into the next turn. */
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < count; i++) {
      const PetscInt other = RandomBelow(&random, i + 1);

      order[i]     = order[other];
      order[other] = i;
    }
    for (const int *i = order; i < order + count; i++)
      if (contenders[*i].run)
        PetscCall(TimeTurn(comm, &contenders[*i], *i == alone, repeats[*i], &times[*i * rounds + round]));
  }
  for (int i = 0; i < count; i++) {
    PetscCall(PetscSortReal(rounds, times + (size_t)i * rounds));
    contenders[i].seconds = (double)times[i * rounds + rounds / 2];
  }
  PetscCall(PetscFree3(times, repeats, order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimeContenders(MPI_Comm comm, Contender contenders[], int count, int rounds, double turn_seconds)
{
  return TimeTurns(comm, contenders, count, -1, rounds, turn_seconds);
}

PetscErrorCode TimeBesideThreads(MPI_Comm comm, Contender contenders[], int count, int rounds, double turn_seconds)
{
  return TimeTurns(comm, contenders, count, 0, rounds, turn_seconds);
}

PetscErrorCode Report(const char peer[], double peer_seconds, double seconds, const char name[], ...)
{
  char    text[128];
  va_list arguments;

  va_start(arguments, name);
  const PetscErrorCode status = PetscVSNPrintf(text, sizeof(text), name, NULL, arguments);
  va_end(arguments);
  PetscCall(status);
  return PetscPrintf(PETSC_COMM_WORLD, "compared\t%s\t%s\t%e\t%e\n", text, peer, peer_seconds, seconds);
}
