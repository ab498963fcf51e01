#include "node/wait.h"

#include <sched.h>

enum {
  /* A few microseconds, in which a peer that has a core of its own usually answers. */
  SPINS = 200
};

/* A yield that takes longer than this let another process run. */
#define BUSY_YIELD_SECONDS 5e-6

static PetscReal warning_seconds = 60;
static bool      warned, oversubscribed;

PetscErrorCode WaitSetFromOptions(MPI_Comm comm)
{
  PetscReal seconds = warning_seconds;

  PetscFunctionBegin;
  PetscOptionsBegin(comm, NULL, "Node-aware waiting options", "PetscSF");
  PetscCall(PetscOptionsReal("-nodeaware_wait_warning", "Seconds after which a wait says what it waits for", NULL,
                             seconds, &seconds, NULL));
  PetscOptionsEnd();
  PetscCheck(seconds > 0, comm, PETSC_ERR_ARG_OUTOFRANGE, "-nodeaware_wait_warning %g must be positive",
             (double)seconds);
  warning_seconds = seconds;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Relax(void)
{
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

PetscErrorCode WaitPause(Wait *wait, const Topology *topology, bool caller_polls_mpi)
{
  int found;

  PetscFunctionBegin;
  if (wait->pauses < SPINS && !oversubscribed) {
    wait->pauses++;
    Relax();
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  /* A peer may be blocked sending to this rank. No message ever waits on this communicator, so the probe polls. */
  if (!caller_polls_mpi)
    PetscCallMPI(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, topology->node_comm, &found, MPI_STATUS_IGNORE));
  const double before = MPI_Wtime();
  (void)sched_yield();
  const double after = MPI_Wtime();

  oversubscribed = after - before > BUSY_YIELD_SECONDS;
  if (wait->started == 0) wait->started = before;
  wait->seconds = after - wait->started;
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool WaitNeedsWarning(const Wait *wait)
{
  if (warned || wait->seconds < warning_seconds) return false;
  warned = true;
  return true;
}
