static const char help[] = "Counts from outside, through MPI's profiling interface, what one exchange sends.\n";

#include <nodeaware.h>

#include "support/graphs.h"

#undef MPI_Isend
#undef MPI_Alltoall
#undef MPI_Alltoallv

enum {
  INSIDE,
  BETWEEN,
  BYTES,
  BUSIEST,
  COLLECTIVES,
  COUNTERS
};

static int         counts[COUNTERS], all_to_alls, allocations;
static PetscMPIInt leaders[64];
static PetscErrorCode (*petsc_malloc)(size_t, PetscBool, int, const char[], const char[], void **);

/* Every communicator here has the world's ranks, or one node's. */
PETSC_EXTERN int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                           MPI_Request *request)
{
  const bool crosses = leaders[dest] != leaders[PetscGlobalRank];
  int        bytes;

  PMPI_Type_size(datatype, &bytes);
  counts[crosses ? BETWEEN : INSIDE]++;
  if (crosses) counts[BYTES] += count * bytes;
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

PETSC_EXTERN int MPI_Barrier(MPI_Comm comm)
{
  counts[COLLECTIVES]++;
  return PMPI_Barrier(comm);
}

PETSC_EXTERN int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                              MPI_Datatype recvtype, MPI_Comm comm)
{
  all_to_alls++;
  return PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

static PetscErrorCode CountAllocation(size_t bytes, PetscBool clear, int line, const char function[], const char file[],
                                      void **result)
{
  allocations++;
  return petsc_malloc(bytes, clear, line, function, file, result);
}

static PetscErrorCode Report(const char name[])
{
  int sums[COUNTERS], busiest;

  PetscCallMPI(MPI_Allreduce(counts, sums, COUNTERS, MPI_INT, MPI_SUM, PETSC_COMM_WORLD));
  PetscCallMPI(MPI_Allreduce(&counts[BETWEEN], &busiest, 1, MPI_INT, MPI_MAX, PETSC_COMM_WORLD));
  return PetscPrintf(PETSC_COMM_WORLD, "%s: inside %d between %d bytes %d busiest %d barriers %d\n", name, sums[INSIDE],
                     sums[BETWEEN], sums[BYTES] / (int)sizeof(PetscScalar), busiest, sums[COLLECTIVES]);
}

/* Reports bytes in scalars. */
static PetscErrorCode Count(PetscSF sf, const char name[], bool reduces)
{
  PetscScalar *roots, *leaves;

  PetscFunctionBegin;
  PetscCall(CreateSFArrays(sf, &roots, &leaves));
  for (int round = 0; round < 4; round++) {
    PetscCall(PetscArrayzero(counts, COUNTERS));
    if (round == 3) PetscTrMalloc = CountAllocation;
    if (!reduces) PetscCall(Broadcast(sf, roots, leaves));
    if (reduces) PetscCall(PetscSFReduceBegin(sf, MPIU_SCALAR, leaves, roots, MPIU_SUM));
    if (reduces) PetscCall(PetscSFReduceEnd(sf, MPIU_SCALAR, leaves, roots, MPIU_SUM));
  }
  PetscTrMalloc = petsc_malloc;
  Expect(!allocations && !all_to_alls, "%s: %d allocations in an exchange, %d all-to-alls", name, allocations,
         all_to_alls);
  PetscCall(Report(name));
  PetscCall(PetscFree2(roots, leaves));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountPattern(Pattern pattern, const char pattern_name[])
{
  const char *settings[] = {"standard", "twostep", "threestep", "split"};
  PetscSF     sf;

  PetscFunctionBegin;
  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, PETSCSFNODEAWARE, pattern, 16, &sf));
  PetscCall(PetscSFSetUp(sf));
  for (int i = 0; i < 4; i++) {
    char name[64];

    PetscCall(PetscArrayzero(counts, COUNTERS));
    if (i < 3) PetscCall(PetscSFNodeAwareSetStrategy(sf, (PetscSFNodeAwareStrategy)(i + 1)));
    else PetscCall(PetscSFNodeAwareSetSplitBytes(sf, 32 * sizeof(PetscScalar)));
    PetscCall(PetscSNPrintf(name, sizeof(name), "%s %s planning", pattern_name, settings[i]));
    PetscCall(Report(name));
    for (int reduces = 0; reduces < 2; reduces++) {
      PetscCall(
          PetscSNPrintf(name, sizeof(name), "%s %s %s", pattern_name, settings[i], reduces ? "reduce" : "broadcast"));
      PetscCall(Count(sf, name, reduces));
    }
    if (i == 2) PetscCall(PetscSFViewFromOptions(sf, NULL, "-view"));
  }
  PetscCall(PetscSFDestroy(&sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  MPI_Comm    node;
  PetscMPIInt leader;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  petsc_malloc = PetscTrMalloc;
  leader       = PetscGlobalRank;
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Bcast(&leader, 1, MPI_INT, 0, node));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscCallMPI(MPI_Allgather(&leader, 1, MPI_INT, leaders, 1, MPI_INT, PETSC_COMM_WORLD));
  PetscCall(CountPattern(PATTERN_ALL_PAIRS, "distinct"));
  PetscCall(CountPattern(PATTERN_SHARED, "shared"));
  return FinishChecks();
}
