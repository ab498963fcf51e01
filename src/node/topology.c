#include "node/topology.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/options.h"
#include "base/spare.h"
#include "node/wait.h"

enum {
  /* Each keeps a communicator and a window for good, of the 2,000 or so that MPICH has. */
  MAX_TOPOLOGIES = 64,
  /* MPI may crash where it cannot allocate a communicator. This much to spare means several MiB of room. */
  LEAST_SPARE_BYTES = 256 << 10
};

typedef enum {
  GROUP_BY_NODE,
  GROUP_BY_SOCKET,
  GROUP_BY_NUMA
} Grouping;

static const char *const groupings[] = {"node", "socket", "numa", "Grouping", "GROUP_BY_", NULL};

static const HeapLimit field_limit = {"-vec_pencil_shared_memory",
                                      "Most MiB of fields that a rank shares with its node", 16384};

static Topology   *topologies; /* oldest first, which is an order in which all ranks can free them */
static PetscMPIInt topology_key = MPI_KEYVAL_INVALID;

static PetscErrorCode FreeNodeComm(Topology *topology)
{
  PetscFunctionBegin;
  if (topology->node_comm != MPI_COMM_SELF) PetscCallMPI(MPI_Comm_free(&topology->node_comm));
  topology->node_comm = MPI_COMM_SELF;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Runs as MPI_Finalize() starts, since PETSc's own finalizers may still use and destroy objects. The node's communicator
   is left to MPI: if an object on it was never destroyed, freeing it would call PETSc, which has ended. */
static int DestroyTopologies(MPI_Comm self, int key, void *value, void *state)
{
  while (topologies) {
    Topology *topology = topologies;

    topologies = topology->next;
    HeapDestroy(&topology->heap);
    PoolDestroy(&topology->pool);
    if (ReducerDestroy(&topology->reducer) || MPI_Group_free(&topology->group)) return MPI_ERR_OTHER;
    free(topology);
  }
  return MPI_Comm_free_keyval(&topology_key);
}

static PetscErrorCode CreateKeys(void)
{
  PetscMPIInt finalize_key;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &topology_key, NULL));
  PetscCallMPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, DestroyTopologies, &finalize_key, NULL));
  PetscCallMPI(MPI_Comm_set_attr(MPI_COMM_SELF, finalize_key, NULL));
  PetscCallMPI(MPI_Comm_free_keyval(&finalize_key));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Where this rank runs now. An unbound rank may move later, which costs speed and nothing else. */
static int FindDomain(Grouping grouping)
{
  unsigned cpu = 0, numa_domain = 0;
  char     text[96];

  if (grouping == GROUP_BY_NODE || syscall(SYS_getcpu, &cpu, &numa_domain, NULL)) return 0;
  if (grouping == GROUP_BY_NUMA) return (int)numa_domain;
  (void)snprintf(text, sizeof(text), "/sys/devices/system/cpu/cpu%u/topology/physical_package_id", cpu);
  FILE *file = fopen(text, "r");
  if (!file) return 0;
  const long socket = fgets(text, sizeof(text), file) ? strtol(text, NULL, 10) : 0;
  (void)fclose(file);
  return (int)PetscMax(socket, 0);
}

/* Splits the node, or leaves each rank alone if MPI is out of communicators. */
static PetscErrorCode SplitNode(Topology *topology, int colour)
{
  MPI_Comm part;

  PetscFunctionBegin;
  if (topology->node_comm == MPI_COMM_SELF) PetscFunctionReturn(PETSC_SUCCESS);
  const int status = MPI_Comm_split(topology->node_comm, colour, 0, &part);
  PetscCall(FreeNodeComm(topology));
  if (status == MPI_SUCCESS) topology->node_comm = part;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindNode(MPI_Comm comm, Topology *topology)
{
  Grouping       grouping = GROUP_BY_NODE;
  PetscInt       limit    = 0;
  PetscMPIInt    node_rank;
  MPI_Errhandler handler;

  PetscFunctionBegin;
  PetscOptionsBegin(comm, NULL, "Node-aware topology options", "PetscSF");
  PetscCall(PetscOptionsEnum("-nodeaware_group_by", "What counts as a node", NULL, groupings, (PetscEnum)grouping,
                             (PetscEnum *)&grouping, NULL));
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-nodeaware_group_size", "Most ranks in a node; 0 for no limit",
                               NULL, 0, PETSC_INT_MAX, &limit));
  PetscOptionsEnd();

  /* The node's communicator inherits this handler, so that later steps can fail softly too. */
  PetscCallMPI(MPI_Comm_get_errhandler(comm, &handler));
  PetscCallMPI(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
  if (MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &topology->node_comm) != MPI_SUCCESS)
    topology->node_comm = MPI_COMM_SELF;
  PetscCallMPI(MPI_Comm_set_errhandler(comm, handler));
  PetscCallMPI(MPI_Errhandler_free(&handler));
  if (topology->node_comm != MPI_COMM_SELF)
    PetscCallMPI(MPI_Comm_set_errhandler(topology->node_comm, MPI_ERRORS_RETURN));

  if (grouping != GROUP_BY_NODE) PetscCall(SplitNode(topology, FindDomain(grouping)));
  PetscCallMPI(MPI_Comm_rank(topology->node_comm, &node_rank));
  if (limit) PetscCall(SplitNode(topology, (int)(node_rank / limit)));
  if (topology->node_comm == MPI_COMM_SELF)
    PetscCall(PetscInfo(NULL, "MPI is out of communicators, so this node falls back to messages\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The same for all processes under one running kernel. */
static int IdentifyMachine(int otherwise)
{
  FILE      *file = fopen("/proc/sys/kernel/random/boot_id", "r");
  char       digits[8];
  const bool is_known = file && fgets(digits, sizeof(digits), file);

  if (file) (void)fclose(file);
  return is_known ? (int)strtol(digits, NULL, 16) : otherwise;
}

/* Leaves the first rank of each rank's node in node_of. */
static PetscErrorCode GatherPlaces(MPI_Comm comm, Topology *topology)
{
  int mine[2] = {topology->rank, IdentifyMachine(-1 - topology->rank)}, (*all)[2], neighbours = 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(topology->size, &all));
  PetscCallMPI(MPI_Bcast(mine, 1, MPI_INT, 0, topology->node_comm));
  PetscCallMPI(MPI_Allgather(mine, 2, MPI_INT, all, 2, MPI_INT, comm));
  for (PetscMPIInt rank = 0; rank < topology->size; rank++) {
    topology->node_of[rank] = all[rank][0];
    neighbours += all[rank][1] == mine[1];
  }
  topology->ranks_a_core = neighbours / (int)PetscMax(1, sysconf(_SC_NPROCESSORS_ONLN));
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NumberNodes(MPI_Comm comm, Topology *topology)
{
  const PetscMPIInt size = topology->size;

  PetscFunctionBegin;
  topology->node_of      = topology->tables;
  topology->node_rank_of = topology->node_of + size;
  topology->members      = topology->node_rank_of + size;
  topology->first_member = topology->members + size;
  PetscMPIInt *node_of = topology->node_of, *first = topology->first_member;
  PetscCall(GatherPlaces(comm, topology));
  for (PetscMPIInt rank = 0; rank < size; rank++) {
    node_of[rank]                = node_of[rank] == rank ? topology->node_count++ : node_of[node_of[rank]];
    topology->node_rank_of[rank] = first[node_of[rank] + 1]++;
  }
  for (PetscMPIInt node = 0; node < topology->node_count; node++) first[node + 1] += first[node];
  for (PetscMPIInt rank = 0; rank < size; rank++)
    topology->members[first[node_of[rank]] + topology->node_rank_of[rank]] = rank;
  topology->node      = node_of[topology->rank];
  topology->node_rank = topology->node_rank_of[topology->rank];
  topology->node_size = NodeSize(topology, topology->node);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateTopology(MPI_Comm comm, Topology **result)
{
  PetscMPIInt size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  /* It outlives PETSc's allocator. */
  Topology *topology = *result = calloc(1, sizeof(Topology) + (4 * (size_t)size + 1) * sizeof(PetscMPIInt));
  PetscCheck(topology, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the table of nodes");
  topology->size = size;
  PetscCallMPI(MPI_Comm_rank(comm, &topology->rank));
  PetscCall(FindNode(comm, topology));
  PetscCall(PoolCreate(topology->node_comm, &topology->pool));
  if (!topology->pool) {
    /* Ranks that cannot share memory are nodes of their own. */
    PetscCall(FreeNodeComm(topology));
    PetscCall(PoolCreate(MPI_COMM_SELF, &topology->pool));
    PetscCheck(topology->pool, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for a pool");
  }
  PetscCall(NumberNodes(comm, topology));
  PetscCallMPI(MPI_Comm_group(comm, &topology->group));
  PetscCall(PetscInfo(NULL, "%d ranks on %d nodes; this one has %d\n", topology->size, topology->node_count,
                      topology->node_size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TopologyGet(MPI_Comm comm, Topology **topology)
{
  Topology  **link = &topologies, *created = NULL;
  MPI_Group   group;
  PetscMPIInt found, count = 0, likeness = MPI_UNEQUAL;

  PetscFunctionBegin;
  /* Threads with communicators of their own would meet in one topology, and in the engine's lists of exchanges. */
  *topology = NULL;
  if (PetscDefined(HAVE_THREADSAFETY)) PetscFunctionReturn(PETSC_SUCCESS);
  if (topology_key == MPI_KEYVAL_INVALID) PetscCall(CreateKeys());
  PetscCallMPI(MPI_Comm_get_attr(comm, topology_key, topology, &found));
  if (found) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCallMPI(MPI_Comm_group(comm, &group));
  for (; *link; link = &(*link)->next, count++) {
    PetscCallMPI(MPI_Group_compare(group, (*link)->group, &likeness));
    if (likeness == MPI_IDENT) break;
  }
  PetscCallMPI(MPI_Group_free(&group));
  if (!*link) {
    MPI_Request request;
    PetscMPIInt most[] = {count, SpareMemoryLeft() < LEAST_SPARE_BYTES};

    PetscCall(WaitSetFromOptions(comm));
    PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, most, 2, MPI_INT, MPI_MAX, comm, &request));
    PetscCall(WaitAll(NULL, "the other ranks to find their nodes", 1, &request));
    if (most[1]) PetscCall(PetscInfo(NULL, "Memory is short, so this group of ranks falls back to messages\n"));
    else if (most[0] < MAX_TOPOLOGIES) PetscCall(CreateTopology(comm, &created));
    else PetscCall(PetscInfo(NULL, "A rank is in %d groups already, so this one falls back to messages\n", most[0]));
    *link = created;
  }
  *topology = *link;
  PetscCallMPI(MPI_Comm_set_attr(comm, topology_key, *topology));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TopologyGetHeap(Topology *topology, Heap **heap)
{
  PetscFunctionBegin;
  if (!topology->heap_was_asked_for) PetscCall(HeapCreate(topology->node_comm, &field_limit, &topology->heap));
  if (topology->node_size == 1) HeapDestroy(&topology->heap);
  topology->heap_was_asked_for = true;
  *heap                        = topology->heap;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Short lists take one step through shared memory, where MPI would take several. */
PetscErrorCode NodeGather(const Topology *topology, const void *records, PetscInt count, size_t record_bytes, void *all,
                          PetscInt *total)
{
  const PetscMPIInt size = topology->node_size, mine = (PetscMPIInt)PetscMin(count, PETSC_MPI_INT_MAX);
  PetscMPIInt      *counts, *starts;
  PetscInt64        sum = 0;
  MPI_Datatype      record;
  MPI_Request       request;
  char             *gathered;
  size_t            bytes;
  bool              is_posted, all_fit = true;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(size, &counts, size, &starts));
  PetscCall(NodePost(topology, records, (size_t)mine * record_bytes, &is_posted));
  if (!is_posted) PetscCallMPI(MPI_Iallgather(&mine, 1, MPI_INT, counts, 1, MPI_INT, topology->node_comm, &request));
  if (!is_posted) PetscCall(WaitAll(topology, PLANNING_RELAYS, 1, &request));
  for (PetscMPIInt peer = 0; is_posted && peer < size; peer++) {
    (void)NodeGetPosted(topology, peer, &bytes);
    counts[peer] = (PetscMPIInt)(bytes / record_bytes);
    all_fit &= bytes <= SHARED_GATHER_BYTES;
  }
  for (PetscMPIInt peer = 0; peer < size; sum += counts[peer++]) starts[peer] = (PetscMPIInt)sum;
  PetscCheck(sum < PETSC_MPI_INT_MAX, topology->node_comm, PETSC_ERR_INT_OVERFLOW,
             "A node's table passes 2^31 records");
  PetscCall(PetscMalloc1((size_t)sum * record_bytes, &gathered));
  for (PetscMPIInt peer = 0; sum && is_posted && all_fit && peer < size; peer++) {
    const void *posted = NodeGetPosted(topology, peer, &bytes);

    memcpy(gathered + (size_t)starts[peer] * record_bytes, posted, bytes);
  }
  if (sum && !(is_posted && all_fit)) {
    PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)record_bytes, MPI_BYTE, &record));
    PetscCallMPI(MPI_Type_commit(&record));
    PetscCallMPI(MPI_Allgatherv(records, mine, record, gathered, counts, starts, record, topology->node_comm));
    PetscCallMPI(MPI_Type_free(&record));
  }
  PetscCall(PetscFree2(counts, starts));
  memcpy(all, &gathered, sizeof(gathered));
  *total = (PetscInt)sum;
  PetscFunctionReturn(PETSC_SUCCESS);
}
