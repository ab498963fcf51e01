/* Virtual ranks: coroutines of one process, each with its own topology and its own simulated clock. */
#pragma once

#include "exchange/graph.h"
#include "machine.h"

/* Defines what the library calls in place of a function. config/study.mk finds these at the start of a line. */
#define STAND_IN(type, name, ...)                                                                                      \
  type name##_StandIn(__VA_ARGS__) __asm__("__wrap_" #name) __attribute__((visibility("default")));                    \
  type name##_StandIn(__VA_ARGS__)

typedef struct {
  Topology *topology;
  Port      port;
  double    clock;    /* simulated seconds */
  bool      is_timed; /* its messages cross the simulated network; otherwise they arrive at once */
  int       tag_count;
  double    messages, bytes; /* sent so far */
  /* What its own code has really taken */
  double  seconds;
  int64_t held_bytes, peak_bytes;
} Rank;

typedef enum {
  SCOPE_NODE,
  SCOPE_ALL
} Scope;

extern Rank *self; /* NULL outside RanksRun() */

/* Before PetscInitialize(). */
PetscErrorCode RanksCountMemory(void);
/* Runs the body on each rank. When all ranks wait, MessagesFlush() must let some go on. */
PetscErrorCode RanksRun(PetscMPIInt count, PetscErrorCode (*body)(void *context), void *context);

/* Returns once the counter has changed. */
void RankAwait(const uint64_t *counter);
/* Waits for the scope's ranks, in no simulated time. Gives all ranks' pointers, which last until its next barrier. */
void *const *RankShare(Scope scope, void *mine);
void         RankBarrier(Scope scope);
/* Collective, in no simulated time. */
double RankSum(double value);

static inline void RankWaitUntil(double time)
{
  self->clock = PetscMax(self->clock, time);
}

static inline void RankCopy(double bytes)
{
  self->clock += bytes / machine.copy_bandwidth;
}

/* The first read of what another rank of the node wrote at that time. */
static inline void RankRead(double written)
{
  RankWaitUntil(written + machine.handover);
  self->clock += machine.read;
}
