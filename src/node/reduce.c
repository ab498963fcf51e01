/*
  Each rank posts its values in one of two slots, by turns, and then raises the slot's round with release order. It can
  return to a slot only after a later round has ended, and by then all readers have left that slot.
*/
#include "node/reduce.h"

#include <stdatomic.h>

#include "node/wait.h"

#define JOINING_SUM "the other ranks to join a sum"

enum {
  /* With the round, eight cache lines: enough for GMRES's usual restarts. */
  SLOT_VALUES = 63,
  /* Up to here, all ranks of a lone node read all slots, which spares a second wait. */
  MAX_READERS = 8
};

typedef struct {
  _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t round;
  union {
    PetscReal values[SLOT_VALUES];
    struct {
      size_t bytes;
      char   data[SHARED_GATHER_BYTES];
    };
  };
} Slot;

struct Reducer {
  bool     works;
  uint64_t round;
  MPI_Comm leaders; /* on the first rank of each node, if there are several nodes */
  Slot    *slots[]; /* each rank's pair */
};

PetscErrorCode ReducerDestroy(Reducer **reducer)
{
  if (*reducer && (*reducer)->leaders != MPI_COMM_NULL) PetscCallMPI(MPI_Comm_free(&(*reducer)->leaders));
  free(*reducer);
  *reducer = NULL;
  return PETSC_SUCCESS;
}

/* The brackets keep PETSc from counting these: NodeAwareSum() does, once. */
static PetscErrorCode SumByMessages(MPI_Comm comm, const Topology *topology, const char awaited[], PetscMPIInt count,
                                    PetscReal values[])
{
  MPI_Request request;

  PetscFunctionBegin;
  if (!topology || topology->size == 1) {
    PetscCallMPI((MPI_Allreduce)(MPI_IN_PLACE, values, count, MPIU_REAL, MPIU_SUM, comm));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCallMPI((MPI_Iallreduce)(MPI_IN_PLACE, values, count, MPIU_REAL, MPIU_SUM, comm, &request));
  PetscCall(WaitAll(topology, awaited, 1, &request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Fails softly where MPI is out of communicators. */
static PetscErrorCode JoinLeaders(MPI_Comm comm, const Topology *topology, Reducer *reducer, bool *joined)
{
  MPI_Errhandler handler;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_get_errhandler(comm, &handler));
  PetscCallMPI(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
  *joined = MPI_Comm_split(comm, topology->node_rank ? MPI_UNDEFINED : 0, 0, &reducer->leaders) == MPI_SUCCESS;
  if (!*joined) reducer->leaders = MPI_COMM_NULL;
  PetscCallMPI(MPI_Comm_set_errhandler(comm, handler));
  PetscCallMPI(MPI_Errhandler_free(&handler));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReducerCreate(MPI_Comm comm, Topology *topology, const char awaited[])
{
  int64_t *offsets;
  PetscInt count;
  bool     joined = true;

  PetscFunctionBegin;
  /* It outlives PETSc's allocator. */
  Reducer *reducer = topology->reducer = calloc(1, sizeof(Reducer) + (size_t)topology->node_size * sizeof(Slot *));
  PetscCheck(reducer, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for a node's sums");
  reducer->leaders = MPI_COMM_NULL;
  if (topology->node_count == topology->size) PetscFunctionReturn(PETSC_SUCCESS);
  /* What follows blocks, so first all ranks must be here, and past their need of relays. */
  PetscCall(SumByMessages(comm, topology, awaited, 1, &(PetscReal){0}));

  const int64_t offset = PoolAllocate(topology->pool, 2 * sizeof(Slot));
  if (offset != NO_OFFSET) memset(PoolAddress(topology->pool, offset), 0, 2 * sizeof(Slot));
  atomic_thread_fence(memory_order_release);
  PetscCall(NodeGather(topology, &offset, 1, sizeof(offset), &offsets, &count));
  atomic_thread_fence(memory_order_acquire);
  if (topology->node_count > 1) PetscCall(JoinLeaders(comm, topology, reducer, &joined));
  int works = joined;
  for (PetscMPIInt peer = 0; works && peer < count; peer++) {
    View view = PoolView(topology->pool, peer); /* open for good */

    if (offsets[peer] != NO_OFFSET) reducer->slots[peer] = (Slot *)ViewAddress(&view, offsets[peer]);
    works = reducer->slots[peer] != NULL;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &works, 1, MPI_INT, MPI_MIN, comm));
  reducer->works = works;
  PetscCall(PetscFree(offsets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Slot *SlotOf(const Topology *topology, PetscMPIInt peer)
{
  return topology->reducer->slots[peer] + topology->reducer->round % 2;
}

static void Publish(const Topology *topology)
{
  atomic_store_explicit(&SlotOf(topology, topology->node_rank)->round, topology->reducer->round, memory_order_release);
}

static PetscErrorCode AwaitSlot(const Topology *topology, PetscMPIInt peer, const char awaited[])
{
  Wait wait = {.awaited = awaited};

  while (atomic_load_explicit(&SlotOf(topology, peer)->round, memory_order_acquire) != topology->reducer->round) {
    if (topology->serve_relays) PetscCall(topology->serve_relays());
    PetscCall(WaitPause(&wait, topology, false));
  }
  return PETSC_SUCCESS;
}

static void Post(const Topology *topology, int count, const PetscReal values[])
{
  Slot *slot = SlotOf(topology, topology->node_rank);

  for (int i = 0; i < count; i++) slot->values[i] = values[i];
  Publish(topology);
}

/* Adds what a rank of the node has posted, or takes it in place of the values. */
static PetscErrorCode Collect(const Topology *topology, PetscMPIInt peer, bool adds, int count, PetscReal values[])
{
  const Slot *slot = SlotOf(topology, peer);

  PetscCall(AwaitSlot(topology, peer, "a rank of its node to join a sum"));
  for (int i = 0; i < count; i++) values[i] = adds ? values[i] + slot->values[i] : slot->values[i];
  return PETSC_SUCCESS;
}

PetscErrorCode NodePost(const Topology *topology, const void *data, size_t bytes, bool *is_posted)
{
  *is_posted = topology->reducer && topology->reducer->works;
  if (!*is_posted) return PETSC_SUCCESS;
  topology->reducer->round++;
  Slot *slot  = SlotOf(topology, topology->node_rank);
  slot->bytes = bytes;
  if (bytes && bytes <= SHARED_GATHER_BYTES) memcpy(slot->data, data, bytes);
  Publish(topology);
  for (PetscMPIInt peer = 0; peer < topology->node_size; peer++) PetscCall(AwaitSlot(topology, peer, PLANNING_RELAYS));
  return PETSC_SUCCESS;
}

const void *NodeGetPosted(const Topology *topology, PetscMPIInt peer, size_t *bytes)
{
  *bytes = SlotOf(topology, peer)->bytes;
  return SlotOf(topology, peer)->data;
}

static PetscErrorCode SumOneRound(const Topology *topology, int count, PetscReal values[])
{
  Reducer   *reducer  = topology->reducer;
  const bool all_read = topology->node_count == 1 && topology->node_size <= MAX_READERS;

  PetscFunctionBegin;
  reducer->round++;
  if (all_read || topology->node_rank) {
    Post(topology, count, values);
    for (PetscMPIInt peer = 0; peer < (all_read ? topology->node_size : 1); peer++)
      PetscCall(Collect(topology, peer, peer > 0, count, values));
  } else {
    for (PetscMPIInt peer = 1; peer < topology->node_size; peer++)
      PetscCall(Collect(topology, peer, true, count, values));
    if (reducer->leaders != MPI_COMM_NULL)
      PetscCall(SumByMessages(reducer->leaders, topology, JOINING_SUM, count, values));
    Post(topology, count, values);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodePrepareSums(MPI_Comm comm)
{
  Topology *topology;

  PetscCall(TopologyGet(comm, &topology));
  return topology && !topology->reducer ? ReducerCreate(comm, topology, PLANNING_RELAYS) : PETSC_SUCCESS;
}

PetscErrorCode NodeAwareSum(MPI_Comm comm, PetscInt count, PetscReal values[])
{
  Topology *topology;

  PetscFunctionBegin;
  PetscCall(TopologyGet(comm, &topology));
  if (topology && !topology->reducer) PetscCall(ReducerCreate(comm, topology, JOINING_SUM));
  /* Several rounds between nodes would cost more than they save. */
  if (topology && topology->reducer->works && count <= SLOT_VALUES)
    PetscCall(SumOneRound(topology, (int)count, values));
  else PetscCall(SumByMessages(comm, topology, JOINING_SUM, (PetscMPIInt)count, values));
#if PetscDefined(USE_LOG)
  PetscCall(PetscAddLogDouble(&petsc_allreduce_ct, &petsc_allreduce_ct_th, 1));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}
