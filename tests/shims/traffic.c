/* Preloaded into a PETSc program. Counts its messages and collectives in PCSetUp() and in the rest of KSPSolve(), over
   all ranks. Messages inside collectives are MPI's own, and are not seen. TRAFFIC_NODE_SIZE has the ranks of a node. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
  PHASE_OTHER,
  PHASE_SETUP,
  PHASE_SOLVE,
  PHASES
};

enum {
  BETWEEN_NODES,
  INSIDE_NODES,
  SPANNING_COLLECTIVES, /* counted on their first rank */
  NODE_COLLECTIVES,
  COUNTERS
};

enum {
  MOST_PERSISTENT = 1 << 14
};

static long counts[PHASES][COUNTERS];
static int  phase;
static struct {
  MPI_Request request;
  int         counter;
} persistent[MOST_PERSISTENT];
static int persistent_count;

static int NodeOf(MPI_Comm comm, int rank)
{
  const char *size = getenv("TRAFFIC_NODE_SIZE");
  MPI_Group   groups[2];
  int         in_world;

  (void)PMPI_Comm_group(comm, &groups[0]);
  (void)PMPI_Comm_group(MPI_COMM_WORLD, &groups[1]);
  (void)PMPI_Group_translate_ranks(groups[0], 1, &rank, groups[1], &in_world);
  for (int i = 0; i < 2; i++) (void)PMPI_Group_free(&groups[i]);
  return size ? in_world / (int)strtol(size, NULL, 10) : in_world;
}

static int CounterFor(MPI_Comm comm, int peer)
{
  int rank;

  (void)PMPI_Comm_rank(comm, &rank);
  return NodeOf(comm, rank) == NodeOf(comm, peer) ? INSIDE_NODES : BETWEEN_NODES;
}

static void CountCollective(MPI_Comm comm)
{
  int rank, size;

  (void)PMPI_Comm_rank(comm, &rank);
  (void)PMPI_Comm_size(comm, &size);
  if (!rank && size > 1)
    counts[phase][CounterFor(comm, size - 1) == INSIDE_NODES ? NODE_COLLECTIVES : SPANNING_COLLECTIVES]++;
}

static int Remember(int status, MPI_Request request, int counter)
{
  if (persistent_count == MOST_PERSISTENT) abort();
  persistent[persistent_count].request   = request;
  persistent[persistent_count++].counter = counter;
  return status;
}

EXPORTED int MPI_Request_free(MPI_Request *request)
{
  for (int i = 0; i < persistent_count; i++)
    if (persistent[i].request == *request) persistent[i] = persistent[--persistent_count];
  return PMPI_Request_free(request);
}

EXPORTED int MPI_Startall(int count, MPI_Request array_of_requests[])
{
  for (int j = 0; j < count; j++)
    for (int i = 0; i < persistent_count; i++)
      counts[phase][persistent[i].counter] += persistent[i].request == array_of_requests[j];
  return PMPI_Startall(count, array_of_requests);
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define SEND(name, Count)                                                                                              \
  EXPORTED int name(const void *a, Count b, MPI_Datatype c, int peer, int tag, MPI_Comm comm, MPI_Request *request)    \
  {                                                                                                                    \
    counts[phase][CounterFor(comm, peer)]++;                                                                           \
    return P##name(a, b, c, peer, tag, comm, request);                                                                 \
  }

#define BLOCKING_SEND(name, Count)                                                                                     \
  EXPORTED int name(const void *a, Count b, MPI_Datatype c, int peer, int tag, MPI_Comm comm)                          \
  {                                                                                                                    \
    counts[phase][CounterFor(comm, peer)]++;                                                                           \
    return P##name(a, b, c, peer, tag, comm);                                                                          \
  }

#define PERSISTENT_SEND(name, Count)                                                                                   \
  EXPORTED int name(const void *a, Count b, MPI_Datatype c, int peer, int tag, MPI_Comm comm, MPI_Request *request)    \
  {                                                                                                                    \
    const int status = P##name(a, b, c, peer, tag, comm, request);                                                     \
    return Remember(status, *request, CounterFor(comm, peer));                                                         \
  }

#define COLLECTIVE(name, parameters, arguments)                                                                        \
  EXPORTED int name parameters                                                                                         \
  {                                                                                                                    \
    CountCollective(comm);                                                                                             \
    return P##name arguments;                                                                                          \
  }

#define REDUCTION(name, Count)                                                                                         \
  COLLECTIVE(name, (const void *a, void *b, Count c, MPI_Datatype d, MPI_Op e, MPI_Comm comm), (a, b, c, d, e, comm))

/* clang-format off */
SEND(MPI_Isend, int)
SEND(MPI_Issend, int)
BLOCKING_SEND(MPI_Send, int)
PERSISTENT_SEND(MPI_Send_init, int)
REDUCTION(MPI_Allreduce, int)
REDUCTION(MPI_Scan, int)
REDUCTION(MPI_Exscan, int)
#if MPI_VERSION >= 4
SEND(MPI_Isend_c, MPI_Count)
BLOCKING_SEND(MPI_Send_c, MPI_Count)
PERSISTENT_SEND(MPI_Send_init_c, MPI_Count)
REDUCTION(MPI_Allreduce_c, MPI_Count)
#endif
COLLECTIVE(MPI_Barrier, (MPI_Comm comm), (comm))
COLLECTIVE(MPI_Ibarrier, (MPI_Comm comm, MPI_Request *a), (comm, a))
COLLECTIVE(MPI_Bcast, (void *a, int b, MPI_Datatype c, int d, MPI_Comm comm), (a, b, c, d, comm))
COLLECTIVE(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *a), (comm, a))
COLLECTIVE(MPI_Comm_split, (MPI_Comm comm, int a, int b, MPI_Comm *c), (comm, a, b, c))
COLLECTIVE(MPI_Iallreduce, (const void *a, void *b, int c, MPI_Datatype d, MPI_Op e, MPI_Comm comm, MPI_Request *f),
           (a, b, c, d, e, comm, f))
COLLECTIVE(MPI_Reduce_scatter_block, (const void *a, void *b, int c, MPI_Datatype d, MPI_Op e, MPI_Comm comm),
           (a, b, c, d, e, comm))
COLLECTIVE(MPI_Allgather, (const void *a, int b, MPI_Datatype c, void *d, int e, MPI_Datatype f, MPI_Comm comm),
           (a, b, c, d, e, f, comm))
COLLECTIVE(MPI_Alltoall, (const void *a, int b, MPI_Datatype c, void *d, int e, MPI_Datatype f, MPI_Comm comm),
           (a, b, c, d, e, f, comm))
COLLECTIVE(MPI_Allgatherv, (const void *a, int b, MPI_Datatype c, void *d, const int e[], const int f[], MPI_Datatype g,
           MPI_Comm comm), (a, b, c, d, e, f, g, comm))
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */

/* A solve inside a set-up belongs to that. The function takes up to three handles. */
static int CallInPhase(const char name[], int own, void *first, void *second, void *third)
{
  const int outer = phase;

  if (outer != PHASE_SETUP) phase = own;
  const int status = ((int (*)(void *, void *, void *))dlsym(RTLD_NEXT, name))(first, second, third);
  phase            = outer;
  return status;
}

EXPORTED int PCSetUp(void *pc)
{
  return CallInPhase("PCSetUp", PHASE_SETUP, pc, NULL, NULL);
}

EXPORTED int KSPSolve(void *ksp, void *b, void *x)
{
  return CallInPhase("KSPSolve", PHASE_SOLVE, ksp, b, x);
}

EXPORTED int MPI_Finalize(void)
{
  const char *const names[] = {"other", "setup", "solve"};
  int               rank;

  (void)PMPI_Allreduce(MPI_IN_PLACE, counts, PHASES * COUNTERS, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  (void)PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; !rank && i < PHASES; i++)
    printf("traffic %s %ld %ld %ld %ld\n", names[i], counts[i][0], counts[i][1], counts[i][2], counts[i][3]);
  return PMPI_Finalize();
}
