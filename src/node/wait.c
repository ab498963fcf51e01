#include "node/wait.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
  /* A few microseconds, in which a peer that has a core of its own usually answers. */
  SPINS = 200,
  /* With this many ranks on a core, those that yield take most of its time from those that work. So they sleep, for
     about as long as each of the others needs to look at its flags. */
  CROWDED_RANKS      = 6,
  SLEEP_MICROSECONDS = 7,
  MOST_SLEEPS        = 64
};

/* A yield that takes longer than this let another process run. */
#define BUSY_YIELD_SECONDS 5e-6

static PetscReal    warning_seconds = 60;
static _Atomic bool options_are_read, warned, oversubscribed;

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
  warning_seconds  = seconds;
  options_are_read = true;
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

void WaitWarn(PetscMPIInt rank, double seconds, const char awaited[], const char advice[])
{
  if (atomic_exchange(&warned, true)) return;
  (void)fprintf(stderr, "nodeaware: rank %d has waited %.0f s for %s, and goes on waiting.%s\n", rank, seconds, awaited,
                advice);
}

static PetscErrorCode WarnIfLong(const Wait *wait, const Topology *topology)
{
  char        awaited[AWAITED_LENGTH];
  const char *advice = "";

  PetscFunctionBegin;
  /* Finding the nodes reads the option, but plain messages need no nodes. */
  if (!options_are_read) PetscCall(PetscOptionsGetReal(NULL, NULL, "-nodeaware_wait_warning", &warning_seconds, NULL));
  options_are_read = true;
  if (warned || wait->seconds < warning_seconds) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscStrncpy(awaited, wait->awaited ? wait->awaited : "another rank", sizeof(awaited)));
  if (wait->describe) PetscCall(wait->describe(wait->context, awaited, &advice));
  WaitWarn(topology ? topology->rank : PetscGlobalRank, wait->seconds, awaited, advice);
  PetscFunctionReturn(PETSC_SUCCESS);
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
  if (topology && topology->ranks_a_core >= CROWDED_RANKS)
    (void)usleep((useconds_t)(SLEEP_MICROSECONDS * PetscMin(topology->ranks_a_core, MOST_SLEEPS)));
  else (void)sched_yield();
  const double after = MPI_Wtime();

  oversubscribed = after - before > BUSY_YIELD_SECONDS;
  if (wait->started == 0) wait->started = before;
  wait->seconds = after - wait->started;
  PetscCall(WarnIfLong(wait, topology));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For all requests, or with `which` for any. */
static PetscErrorCode WaitForRequests(const Topology *topology, const char awaited[], PetscMPIInt count,
                                      MPI_Request requests[], PetscMPIInt *which)
{
  Wait wait = {.awaited = awaited};
  int  done;

  PetscFunctionBegin;
  while (true) {
    if (which) PetscCallMPI(MPI_Testany(count, requests, which, &done, MPI_STATUS_IGNORE));
    else PetscCallMPI(MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE));
    if (done) PetscFunctionReturn(PETSC_SUCCESS);
    if (topology && topology->serve_relays) PetscCall(topology->serve_relays());
    PetscCall(WaitPause(&wait, topology, true));
  }
}

PetscErrorCode WaitAll(const Topology *topology, const char awaited[], PetscMPIInt count, MPI_Request requests[])
{
  return WaitForRequests(topology, awaited, count, requests, NULL);
}

PetscErrorCode WaitAny(const Topology *topology, const char awaited[], PetscMPIInt count, MPI_Request requests[],
                       PetscMPIInt *which)
{
  return WaitForRequests(topology, awaited, count, requests, which);
}
