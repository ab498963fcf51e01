/* The caller cannot look at a clock while MPI blocks, so a timer's thread looks at the caller. */
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "node/wait.h"

#define TICK_SECONDS 0.1

static _Atomic bool     was_started;
static _Atomic uint64_t begun, ended, ended_at_last_tick, stalled_ticks;
static PetscReal        warning_seconds;
static timer_t          timer;

static void Tick(union sigval unused)
{
  const uint64_t now = ended;

  if (atomic_exchange(&ended_at_last_tick, now) != now || begun == now) stalled_ticks = 0;
  else if ((double)++stalled_ticks * TICK_SECONDS >= warning_seconds)
    WaitWarn(PetscGlobalRank, (double)warning_seconds, "the other ranks to join a sum", "");
}

static PetscErrorCode Stop(void)
{
  if (warning_seconds > 0) (void)timer_delete(timer);
  was_started = false;
  return PETSC_SUCCESS;
}

static PetscErrorCode Start(void)
{
  const struct timespec tick  = {.tv_nsec = (long)(TICK_SECONDS * 1e9)};
  struct sigevent       event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = Tick};

  PetscFunctionBegin;
  warning_seconds = 0;
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-nodeaware_wait_warning", &warning_seconds, NULL));
  if (warning_seconds > 0 && timer_create(CLOCK_MONOTONIC, &event, &timer)) warning_seconds = 0;
  if (warning_seconds > 0) (void)timer_settime(timer, 0, &(struct itimerspec){tick, tick}, NULL);
  PetscCall(PetscRegisterFinalize(Stop));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode WaitInAllreduce(MPI_Comm comm, PetscMPIInt count, MPI_Datatype type, void *values)
{
  PetscFunctionBegin;
  if (!was_started && !atomic_exchange(&was_started, true)) PetscCall(Start());
  begun++;
  const int status = MPI_Allreduce(MPI_IN_PLACE, values, count, type, MPIU_SUM, comm);
  ended++;
  PetscCallMPI(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
