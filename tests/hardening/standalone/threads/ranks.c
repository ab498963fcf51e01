#include "ranks.h"

#include <pthread.h>
#include <sched.h>

#include "node/message.h"
#include "node/wait.h"

enum {
  MAX_MESSAGES = 1 << 14,
  MAX_BYTES    = 1024 /* of a rank's part in a collective call */
};

typedef struct Group {
  int               size;
  pthread_barrier_t barrier;
  _Alignas(double) char parts[MAX_RANKS][MAX_BYTES];
} Group;

typedef struct Receipt {
  void  *data;
  size_t bytes;
  int    number;
} Receipt;

typedef struct {
  void (*work)(Topology *);
  unsigned        seed;
  int             sent, asked_for;
  _Atomic(void *) messages[MAX_MESSAGES];
  Topology       *topology;
} Rank;

static Group               world, leaders, nodes[MAX_RANKS];
static Rank               *ranks;
static _Thread_local Rank *self;
_Thread_local bool         pool_is_full;

unsigned RandomBelow(unsigned limit)
{
  return (unsigned)rand_r(&self->seed) % limit;
}

/* It is copied at once, and rank 0 is the only sender. */
PetscErrorCode MessageSend(const void *data, size_t bytes, int rank, int tag, MPI_Comm comm, MPI_Request *request)
{
  void *copy = malloc(bytes);

  Require(copy && self == ranks && ranks[rank].sent < MAX_MESSAGES);
  memcpy(copy, data, bytes);
  *request = MPI_REQUEST_NULL;
  atomic_store(&ranks[rank].messages[ranks[rank].sent++], copy);
  return MPI_SUCCESS;
}

PetscErrorCode MessageReceive(void *data, size_t bytes, int rank, int tag, MPI_Comm comm, MPI_Request *request)
{
  PetscCall(PetscNew(request));
  **request = (Receipt){data, bytes, self->asked_for++};
  return MPI_SUCCESS;
}

int MPI_Test(MPI_Request *request, int *done, void *status)
{
  void *message = *request ? atomic_load(&self->messages[(*request)->number]) : NULL;

  *done = message || !*request;
  if (!message) return MPI_SUCCESS;
  memcpy((*request)->data, message, (*request)->bytes);
  free(message);
  return PetscFree(*request);
}

int MPI_Testall(int count, MPI_Request requests[], int *done, void *statuses)
{
  *done = true;
  for (int i = 0; *done && i < count; i++) PetscCall(MPI_Test(&requests[i], done, statuses));
  return MPI_SUCCESS;
}

PetscErrorCode WaitAll(const Topology *topology, const char awaited[], PetscMPIInt count, MPI_Request requests[])
{
  for (int i = 0, done; i < count; i++)
    for (; requests[i]; sched_yield()) PetscCall(MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE));
  return PETSC_SUCCESS;
}

/* The parts can be read until the group's next barrier. */
static void Contribute(Group *group, const void *part, size_t bytes)
{
  const Topology *topology = self->topology;
  const int       place = group == &world ? topology->rank : group == &leaders ? topology->node : topology->node_rank;

  Require(bytes <= MAX_BYTES);
  memcpy(group->parts[place], part, bytes);
  pthread_barrier_wait(&group->barrier);
}

int MPI_Allreduce(const void *in_place, void *values, int count, MPI_Datatype type, int operation, MPI_Comm comm)
{
  Group *group = comm ? comm : &world;

  Contribute(group, values, (size_t)count * type);
  memcpy(values, group->parts[0], (size_t)count * type);
  for (int place = 1; place < group->size; place++) {
    for (int i = 0; i < count; i++) {
      if (operation == MPIU_SUM) ((PetscReal *)values)[i] += ((PetscReal *)group->parts[place])[i];
      else if (((int *)group->parts[place])[i] < ((int *)values)[i])
        ((int *)values)[i] = ((int *)group->parts[place])[i];
    }
  }
  pthread_barrier_wait(&group->barrier);
  return MPI_SUCCESS;
}

int MPI_Iallreduce(const void *in_place, void *values, int count, MPI_Datatype type, int operation, MPI_Comm comm,
                   MPI_Request *request)
{
  *request = MPI_REQUEST_NULL;
  return MPI_Allreduce(in_place, values, count, type, operation, comm);
}

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *result)
{
  *result = colour == MPI_UNDEFINED ? MPI_COMM_NULL : &leaders;
  return MPI_SUCCESS;
}

PetscErrorCode NodeGather(const Topology *topology, const void *records, PetscInt count, size_t record_bytes, void *all,
                          PetscInt *total)
{
  Group       *node  = topology->node_comm;
  const size_t bytes = (size_t)count * record_bytes;
  char        *gathered;

  PetscCall(PetscMalloc1(bytes * (size_t)node->size, &gathered));
  Contribute(node, records, bytes);
  for (int peer = 0; peer < node->size; peer++) memcpy(gathered + (size_t)peer * bytes, node->parts[peer], bytes);
  pthread_barrier_wait(&node->barrier);
  memcpy(all, &gathered, sizeof(gathered));
  *total = count * node->size;
  return PETSC_SUCCESS;
}

PetscErrorCode TopologyGet(MPI_Comm comm, Topology **topology)
{
  *topology = self->topology;
  return PETSC_SUCCESS;
}

/* All segments start at one address, and blocks come from malloc(), so that the sanitizer sees each being freed. */
char *PoolAddress(const Pool *pool, int64_t offset)
{
  return (char *)ranks + offset;
}

View PoolView(const Pool *pool, PetscMPIInt node_rank)
{
  return (View){0};
}

char *ViewAddress(View *view, int64_t offset)
{
  return PoolAddress(NULL, offset);
}

void ViewClose(View *view)
{
}

/* These two fail, since a view here maps all that it is asked for. */
PetscErrorCode ViewBorrow(const View *view, int64_t offset, void *address)
{
  return 1;
}

PetscErrorCode ViewRead(const View *view, int64_t offset, size_t bytes, void *to)
{
  return 1;
}

int64_t PoolAllocate(Pool *pool, size_t bytes)
{
  void *block;

  if (pool_is_full || posix_memalign(&block, CACHE_LINE_BYTES, bytes)) return NO_OFFSET;
  return (intptr_t)block - (intptr_t)ranks;
}

void PoolFree(Pool *pool, int64_t offset, size_t bytes)
{
  free((char *)ranks + offset);
}

/* A writer's patience ends after ten pauses. */
PetscErrorCode WaitPause(Wait *wait, const Topology *topology, bool caller_polls_mpi)
{
  wait->seconds += 1e-4;
  return sched_yield();
}

static void *Start(void *rank)
{
  self = rank;
  self->work(self->topology);
  return NULL;
}

static void Form(Group *group, int size)
{
  if (group->size) PetscCall(pthread_barrier_destroy(&group->barrier));
  group->size = size;
  PetscCall(pthread_barrier_init(&group->barrier, NULL, (unsigned)size));
}

void RunRanks(int size, int node_size, void (*work)(Topology *))
{
  const int   node_count = (size + node_size - 1) / node_size;
  PetscMPIInt node_rank_of[MAX_RANKS];
  pthread_t   threads[MAX_RANKS];

  Require(size <= MAX_RANKS && (ranks = calloc((size_t)size, sizeof(Rank))));
  Form(&world, size);
  Form(&leaders, node_count);
  for (int rank = 0; rank < size; rank++) {
    const int node = rank / node_size;

    node_rank_of[rank] = rank % node_size;
    if (!node_rank_of[rank]) Form(&nodes[node], size - rank < node_size ? size - rank : node_size);
    ranks[rank].work = work;
    ranks[rank].seed = (unsigned)rank;
    PetscCall(PetscNew(&ranks[rank].topology));
    *ranks[rank].topology = (Topology){.rank         = rank,
                                       .size         = size,
                                       .node         = node,
                                       .node_count   = node_count,
                                       .node_rank    = node_rank_of[rank],
                                       .node_size    = nodes[node].size,
                                       .node_rank_of = node_rank_of,
                                       .node_comm    = &nodes[node]};
  }
  for (int rank = 0; rank < size; rank++) PetscCall(pthread_create(&threads[rank], NULL, Start, &ranks[rank]));
  for (int rank = 0; rank < size; rank++) PetscCall(pthread_join(threads[rank], NULL));
  for (int rank = 0; rank < size; rank++) free(ranks[rank].topology);
  free(ranks);
}
