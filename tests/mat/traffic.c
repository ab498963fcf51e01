static const char help[] = "Counts from outside, through MPI's profiling interface, the messages between nodes in\n"
                           "products of matrices in which every rank talks to every other.\n";

#include <nodeaware.h>

#include "support/matrices.h"

#undef MPI_Isend
#undef MPI_Isend_c
#undef MPI_Send
#undef MPI_Send_c

enum {
  ROWS       = 12, /* of a rank */
  MAX_RANKS  = 256,
  MAX_STORED = 1 << 14
};

static PetscMPIInt leaders[MAX_RANKS];
static int         crossings, stored_count;
static struct {
  MPI_Request request;
  bool        crosses;
} stored[MAX_STORED];

/* Every communicator that carries messages here has the world's ranks. */
static bool Crosses(int rank)
{
  return leaders[rank] != leaders[PetscGlobalRank];
}

static int Store(int status, int rank, const MPI_Request *request)
{
  if (stored_count == MAX_STORED) return MPI_ERR_OTHER;
  stored[stored_count].request   = *request;
  stored[stored_count++].crosses = rank >= 0 && Crosses(rank);
  return status;
}

#define COUNT_NONBLOCKING(name, Count)                                                                                 \
  PETSC_EXTERN int name(const void *buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,         \
                        MPI_Request *request)                                                                          \
  {                                                                                                                    \
    crossings += Crosses(dest);                                                                                        \
    return P##name(buf, count, datatype, dest, tag, comm, request);                                                    \
  }

#define COUNT_SENDS(suffix, Count)                                                                                     \
  COUNT_NONBLOCKING(MPI_Isend##suffix, Count)                                                                          \
  COUNT_NONBLOCKING(MPI_Issend##suffix, Count)                                                                         \
  PETSC_EXTERN int MPI_Send##suffix(const void *buf, Count count, MPI_Datatype datatype, int dest, int tag,            \
                                    MPI_Comm comm)                                                                     \
  {                                                                                                                    \
    crossings += Crosses(dest);                                                                                        \
    return PMPI_Send##suffix(buf, count, datatype, dest, tag, comm);                                                   \
  }                                                                                                                    \
  PETSC_EXTERN int MPI_Send_init##suffix(const void *buf, Count count, MPI_Datatype datatype, int dest, int tag,       \
                                         MPI_Comm comm, MPI_Request *request)                                          \
  {                                                                                                                    \
    return Store(PMPI_Send_init##suffix(buf, count, datatype, dest, tag, comm, request), dest, request);               \
  }                                                                                                                    \
  PETSC_EXTERN int MPI_Recv_init##suffix(void *buf, Count count, MPI_Datatype datatype, int source, int tag,           \
                                         MPI_Comm comm, MPI_Request *request)                                          \
  {                                                                                                                    \
    return Store(PMPI_Recv_init##suffix(buf, count, datatype, source, tag, comm, request), -1, request);               \
  }

COUNT_SENDS(, int)
#if MPI_VERSION >= 4
COUNT_SENDS(_c, MPI_Count)
#endif

/* MPI uses handles again, so the latest entry holds. */
PETSC_EXTERN int MPI_Startall(int count, MPI_Request array_of_requests[])
{
  for (int i = 0; i < count; i++) {
    int place = stored_count - 1;

    while (place >= 0 && stored[place].request != array_of_requests[i]) place--;
    crossings += place >= 0 && stored[place].crosses;
  }
  return PMPI_Startall(count, array_of_requests);
}

/* Each row has an entry in the columns of every rank. */
static PetscErrorCode CreateAllPairs(MatType type, PetscInt columns, Mat *A)
{
  Random random = {(uint64_t)PetscGlobalRank};

  PetscFunctionBegin;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, ROWS, columns, PETSC_DETERMINE, PETSC_DETERMINE, 1, NULL, PetscGlobalSize,
                         NULL, A));
  for (PetscInt row = ROWS * PetscGlobalRank; row < ROWS * (PetscGlobalRank + 1); row++)
    for (PetscInt rank = 0; rank < PetscGlobalSize; rank++)
      PetscCall(MatSetValue(*A, row, rank * columns + RandomBelow(&random, columns), 1, INSERT_VALUES));
  PetscCall(Assemble(*A));
  PetscCall(MatConvert(*A, type, MAT_INPLACE_MATRIX, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Report(MatType type, const char name[])
{
  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &crossings, 1, MPI_INT, MPI_SUM, PETSC_COMM_WORLD));
  if (name) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s %s: %d messages between nodes\n", type, name, crossings));
  crossings = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Count(MatType type, bool quietly)
{
  Mat A, P, C, X, Y;

  PetscFunctionBegin;
  PetscCall(CreateAllPairs(type, ROWS, &A));
  PetscCall(CreateAllPairs(type, 2, &P));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, ROWS, PETSC_DECIDE, PETSC_DETERMINE, 8, NULL, &X));
  PetscCall(Report(type, NULL));
  PetscCall(MatPtAP(A, P, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(Report(type, quietly ? NULL : "PtAP, first"));
  PetscCall(MatPtAP(A, P, MAT_REUSE_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(Report(type, quietly ? NULL : "PtAP, reused"));
  for (int round = 0; round < 3; round++) {
    PetscCall(MatMatMult(A, X, round ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, PETSC_DEFAULT, &Y));
    PetscCall(Report(type, quietly || round < 2 ? NULL : "8 vectors"));
  }
  for (Mat *each = (Mat[]){A, P, C, X, Y, NULL}; *each; each++) PetscCall(MatDestroy(each));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  MPI_Comm    node;
  PetscMPIInt leader;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  Expect(PetscGlobalSize <= MAX_RANKS, "Too many ranks");
  leader = PetscGlobalRank;
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Bcast(&leader, 1, MPI_INT, 0, node));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscCallMPI(MPI_Allgather(&leader, 1, MPI_INT, leaders, 1, MPI_INT, PETSC_COMM_WORLD));
  PetscCall(Count(MATAIJ, false));
  /* The first products also measure the cost model, which happens once in a run. */
  PetscCall(Count(MATDISTDIAG, true));
  PetscCall(Count(MATDISTDIAG, false));
  return FinishChecks();
}
