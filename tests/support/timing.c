#include "support/timing.h"

static PetscErrorCode TimeTurn(MPI_Comm comm, const Contender *contender, int repeats, PetscReal *seconds)
{
  PetscFunctionBegin;
  PetscCallMPI(MPI_Barrier(comm));
  const double start = MPI_Wtime();
  for (int i = 0; i < repeats; i++) PetscCall(contender->run(contender->context));
  *seconds = (PetscReal)((MPI_Wtime() - start) / repeats);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, seconds, 1, MPIU_REAL, MPIU_MAX, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimeContenders(MPI_Comm comm, Contender contenders[], int count, int rounds, double turn_seconds)
{
  PetscReal *times;
  int       *repeats;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2((size_t)count * rounds, &times, count, &repeats));
  /* Doubling the repeats until a turn is long enough also warms up. */
  for (int i = 0; i < count; i++) {
    PetscReal seconds = 0;

    for (int trial = 1; contenders[i].run && (!repeats[i] || seconds * repeats[i] < turn_seconds); trial *= 2) {
      repeats[i] = trial;
      if (trial == 1) PetscCall(TimeTurn(comm, &contenders[i], 1, &seconds));
      PetscCall(TimeTurn(comm, &contenders[i], trial, &seconds));
    }
  }
  for (int round = 0; round < rounds; round++)
    for (int i = 0; i < count; i++)
      if (contenders[i].run) PetscCall(TimeTurn(comm, &contenders[i], repeats[i], &times[i * rounds + round]));
  for (int i = 0; i < count; i++) {
    PetscCall(PetscSortReal(rounds, times + (size_t)i * rounds));
    contenders[i].seconds = (double)times[i * rounds + rounds / 2];
  }
  PetscCall(PetscFree2(times, repeats));
  PetscFunctionReturn(PETSC_SUCCESS);
}
