#include "ranks.h"

#include <malloc.h>
#include <time.h>
#include <ucontext.h>

#include "messages.h"

enum {
  STACK_BYTES = 128 << 10, /* only the pages that are used take memory */
  ALIGNMENT   = 64
};

typedef struct {
  Rank            rank;
  ucontext_t      context;
  const uint64_t *awaited;
  uint64_t        seen;
  bool            is_done;
  PetscErrorCode  error;
} Coroutine;

typedef struct {
  PetscMPIInt waiting;
  uint64_t    passed;
} Barrier;

Rank *self;

static struct {
  PetscErrorCode (*body)(void *context);
  void      *context;
  ucontext_t scheduler;
  Barrier   *barriers; /* for each node, then for all ranks */
  void     **shared[2];
} run;

static PetscErrorCode Allocate(size_t bytes, PetscBool clear, int line, const char function[], const char file[],
                               void **result)
{
  *result = NULL;
  if (!bytes) return PETSC_SUCCESS;
  if (PETSC_MEMALIGN > _Alignof(max_align_t) ? posix_memalign(result, ALIGNMENT, bytes) : !(*result = malloc(bytes)))
    return PETSC_ERR_MEM;
  if (clear) memset(*result, 0, bytes);
  if (!self) return PETSC_SUCCESS;
  self->held_bytes += (int64_t)malloc_usable_size(*result);
  self->peak_bytes = PetscMax(self->peak_bytes, self->held_bytes);
  return PETSC_SUCCESS;
}

static PetscErrorCode Release(void *block, int line, const char function[], const char file[])
{
  if (self) self->held_bytes -= (int64_t)malloc_usable_size(block);
  free(block);
  return PETSC_SUCCESS;
}

static PetscErrorCode Reallocate(size_t bytes, int line, const char function[], const char file[], void **result)
{
  void *old = *result;

  PetscCall(Allocate(bytes, PETSC_FALSE, line, function, file, result));
  if (old && *result) memcpy(*result, old, PetscMin(bytes, malloc_usable_size(old)));
  return Release(old, line, function, file);
}

PetscErrorCode RanksCountMemory(void)
{
  return PetscMallocSet(Allocate, Release, Reallocate);
}

static double ReadClock(void)
{
  struct timespec now;

  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void RankAwait(const uint64_t *counter)
{
  Coroutine *coroutine = (Coroutine *)self;

  coroutine->awaited = counter;
  coroutine->seen    = *counter;
  swapcontext(&coroutine->context, &run.scheduler);
}

/* The last to come waits too, so that the scheduler has counted every rank's time up to here. */
void RankBarrier(Scope scope)
{
  const Topology *topology = self->topology;
  Barrier        *barrier  = &run.barriers[scope == SCOPE_NODE ? topology->node : topology->node_count];

  if (++barrier->waiting < (scope == SCOPE_NODE ? topology->node_size : topology->size)) {
    RankAwait(&barrier->passed);
    return;
  }
  *barrier = (Barrier){0, barrier->passed + 1};
  swapcontext(&((Coroutine *)self)->context, &run.scheduler);
}

void *const *RankShare(Scope scope, void *mine)
{
  run.shared[scope][self->topology->rank] = mine;
  RankBarrier(scope);
  return run.shared[scope];
}

double RankSum(double value)
{
  void *const *values = RankShare(SCOPE_ALL, &value);

  for (PetscMPIInt rank = 1; !self->topology->rank && rank < self->topology->size; rank++)
    value += *(double *)values[rank];
  RankBarrier(SCOPE_ALL);
  const double result = *(double *)values[0];
  RankBarrier(SCOPE_ALL);
  return result; // NOLINT(clang-analyzer-core.StackAddressEscape): no rank reads the pointer after the barrier
}

static void Enter(void)
{
  Coroutine *coroutine = (Coroutine *)self;

  coroutine->error   = run.body(run.context);
  coroutine->is_done = true;
}

static PetscErrorCode Schedule(PetscMPIInt count, Coroutine coroutines[])
{
  PetscFunctionBegin;
  for (PetscMPIInt left = count; left;) {
    bool ran = false;

    for (Coroutine *next = coroutines; next < coroutines + count; next++) {
      if (next->is_done || (next->awaited && *next->awaited == next->seen)) continue;
      const double start = ReadClock();
      next->awaited      = NULL;
      self               = &next->rank;
      swapcontext(&run.scheduler, &next->context);
      self = NULL;
      next->rank.seconds += ReadClock() - start;
      PetscCall(next->error);
      left -= next->is_done;
      ran = true;
    }
    if (!ran) PetscCall(MessagesFlush(coroutines->rank.is_timed));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Consecutive ranks share a node. All ranks share these tables, which on a real cluster each has for itself. */
static PetscErrorCode CreateTables(PetscMPIInt count, Topology *common)
{
  const PetscMPIInt node_size = (PetscMPIInt)machine.node_size;

  PetscFunctionBegin;
  /* The stand-ins only tell the two communicators apart. */
  *common =
      (Topology){.size = count, .node_count = count / node_size, .node_size = node_size, .node_comm = MPI_COMM_WORLD};
  PetscCall(PetscMalloc4(count, &common->node_of, count, &common->node_rank_of, count, &common->members,
                         common->node_count + 1, &common->first_member));
  for (PetscMPIInt rank = 0; rank < count; rank++) {
    common->node_of[rank]      = rank / node_size;
    common->node_rank_of[rank] = rank % node_size;
    common->members[rank]      = rank;
  }
  for (PetscMPIInt node = 0; node <= common->node_count; node++) common->first_member[node] = node * node_size;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Prepare(const Topology *common, PetscMPIInt rank, char stack[], Coroutine *coroutine)
{
  Topology *topology;

  PetscFunctionBegin;
  PetscCall(PetscNew(&topology));
  *topology           = *common;
  topology->rank      = rank;
  topology->node      = common->node_of[rank];
  topology->node_rank = common->node_rank_of[rank];
  coroutine->rank     = (Rank){.topology = topology};
  self                = &coroutine->rank;
  PetscCall(PortOpen(MPI_COMM_SELF, topology, &self->port));
  self = NULL;
  getcontext(&coroutine->context);
  coroutine->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
  coroutine->context.uc_link  = &run.scheduler;
  makecontext(&coroutine->context, Enter, 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RanksRun(PetscMPIInt count, PetscErrorCode (*body)(void *context), void *context)
{
  Topology   common;
  Coroutine *coroutines;
  char      *stacks;

  PetscFunctionBegin;
  run.body    = body;
  run.context = context;
  PetscCall(CreateTables(count, &common));
  PetscCall(PetscCalloc4(count, &coroutines, common.node_count + 1, &run.barriers, count, &run.shared[SCOPE_NODE],
                         count, &run.shared[SCOPE_ALL]));
  PetscCall(PetscMalloc1((size_t)count * STACK_BYTES, &stacks));
  for (PetscMPIInt rank = 0; rank < count; rank++)
    PetscCall(Prepare(&common, rank, stacks + (size_t)rank * STACK_BYTES, &coroutines[rank]));
  PetscCall(MessagesCreate(count));
  PetscCall(Schedule(count, coroutines));
  PetscCall(MessagesDestroy());
  for (PetscMPIInt rank = 0; rank < count; rank++) PetscCall(PetscFree(coroutines[rank].rank.topology));
  PetscCall(PetscFree(stacks));
  PetscCall(PetscFree4(coroutines, run.barriers, run.shared[SCOPE_NODE], run.shared[SCOPE_ALL]));
  PetscCall(PetscFree4(common.node_of, common.node_rank_of, common.members, common.first_member));
  PetscFunctionReturn(PETSC_SUCCESS);
}
