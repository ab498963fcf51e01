static const char help[] = "Dot products that are summed through shared memory, with MPI's own sums counted.\n";

#include <nodeaware.h>
#include <petscsf.h>

#include "support/matrices.h"

enum {
  SLOT_VALUES = 63,
  MOST_DOTS   = 70,
  ROUNDS      = 25,
  MAX_RANKS   = 16
};

/* PETSc wraps them in macros, for its log. */
#undef MPI_Allreduce
#undef MPI_Iallreduce

static int mpi_sums, splits;

PETSC_EXTERN int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                               MPI_Comm comm)
{
  /* PETSc's debugging builds take maxima to check arguments. */
  mpi_sums += op == MPIU_SUM;
  return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

PETSC_EXTERN int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                                MPI_Comm comm, MPI_Request *request)
{
  mpi_sums += op == MPIU_SUM;
  return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

PETSC_EXTERN int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
  splits++;
  return PMPI_Comm_split(comm, color, key, newcomm);
}

/* One element on each rank, so that a dot product is the sum over the ranks and nothing else. */
typedef struct {
  MPI_Comm    comm;
  PetscMPIInt rank, size;
  bool        uses_mpi, is_one_node, is_shared;
  Vec         ones, *terms;
} Sums;

/* A product is where the ranks agree to sum a vector through shared memory. */
static PetscErrorCode Agree(const Sums *sums)
{
  Mat A;

  PetscFunctionBegin;
  PetscCall(MatCreateAIJ(sums->comm, 1, 1, sums->size, sums->size, 0, NULL, 0, NULL, &A));
  PetscCall(Assemble(A));
  PetscCall(MatConvert(A, MATDISTDIAG, MAT_INPLACE_MATRIX, &A));
  PetscCall(MatMult(A, sums->ones, sums->terms[0]));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSums(MPI_Comm comm, Sums *sums)
{
  PetscBool   messages = PETSC_FALSE, without_product;
  PetscMPIInt node_rank, node_size, largest;
  MPI_Comm    node;

  PetscFunctionBegin;
  *sums = (Sums){.comm = comm};
  PetscCallMPI(MPI_Comm_rank(comm, &sums->rank));
  PetscCallMPI(MPI_Comm_size(comm, &sums->size));
  Expect(sums->size <= MAX_RANKS, "Too many ranks");
  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &node_rank));
  PetscCallMPI(MPI_Comm_size(node, &node_size));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscCallMPI(MPI_Allreduce(&node_size, &largest, 1, MPI_INT, MPI_MAX, comm));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-nodeaware_group_size", &messages));
  sums->is_shared   = largest > 1 && !messages;
  sums->is_one_node = node_size == sums->size;
  sums->uses_mpi    = sums->size > 1 && (!sums->is_shared || (!sums->is_one_node && !node_rank));
  PetscCall(VecCreate(comm, &sums->ones));
  PetscCall(VecSetSizes(sums->ones, 1, sums->size));
  PetscCall(VecSetType(sums->ones, VECPENCIL));
  PetscCall(VecSet(sums->ones, 1));
  PetscCall(VecDuplicateVecs(sums->ones, MOST_DOTS, &sums->terms));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-without_product", &without_product));
  if (!without_product) PetscCall(Agree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroySums(Sums *sums)
{
  PetscCall(VecDestroyVecs(MOST_DOTS, &sums->terms));
  return VecDestroy(&sums->ones);
}

static PetscReal Term(uint64_t round, PetscInt dot, PetscMPIInt rank)
{
  Random random = {(round * MOST_DOTS + (uint64_t)dot) * MAX_RANKS + (uint64_t)rank};

  return (PetscReal)RandomSigned(&random) / 3;
}

/* Nothing here waits for other ranks but the sum itself, so that they can run ahead of each other. */
static PetscErrorCode CheckRound(const Sums *sums, uint64_t round, PetscInt count, bool counts_calls,
                                 PetscScalar results[])
{
  const bool fits = count * (PetscDefined(USE_COMPLEX) ? 2 : 1) <= SLOT_VALUES;

  PetscFunctionBegin;
  for (PetscInt dot = 0; dot < count; dot++) {
    PetscScalar *value;

    PetscCall(VecGetArray(sums->terms[dot], &value));
    *value = Term(round, dot, sums->rank);
    PetscCall(VecRestoreArray(sums->terms[dot], &value));
  }
  mpi_sums = 0;
  PetscCall(VecMDot(sums->ones, count, sums->terms, results));
  Expect(!counts_calls || mpi_sums == (fits ? sums->uses_mpi : sums->size > 1), "%d dots took %d sums by MPI",
         (int)count, mpi_sums);
  for (PetscInt dot = 0; dot < count; dot++) {
    const bool in_order = fits && sums->is_shared && sums->is_one_node;
    PetscReal  expected = 0;

    for (PetscMPIInt rank = 0; rank < sums->size; rank++) expected += Term(round, dot, rank);
    Expect(PetscAbsScalar(results[dot] - expected) <= (in_order ? 0 : 20 * PETSC_MACHINE_EPSILON),
           "Round %d, dot %d: %.17g, not %.17g", (int)round, (int)dot, (double)PetscRealPart(results[dot]),
           (double)expected);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By turns on two communicators of the same ranks, which share their slots. */
static PetscErrorCode CheckRounds(MPI_Comm comm)
{
  const PetscInt counts[]                      = {1, 2, SLOT_VALUES, SLOT_VALUES + 1, 1, 9, MOST_DOTS};
  PetscScalar    results[2][ROUNDS][MOST_DOTS] = {0};
  MPI_Comm       twin;
  Sums           sums[2];

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_dup(comm, &twin));
  PetscCall(CreateSums(comm, &sums[0]));
  PetscCall(CreateSums(twin, &sums[1]));
  for (uint64_t round = 0; round < ROUNDS; round++) {
    if (round % 5 == 4 && (PetscMPIInt)round / 5 % sums->size == sums->rank) PetscCall(PetscSleep(0.003));
    PetscCall(CheckRound(&sums[round % 3 == 2], round, counts[round % PETSC_STATIC_ARRAY_LENGTH(counts)], round > 0,
                         results[0][round]));
  }
  memcpy(results[1], results[0], sizeof(results[0]));
  PetscCallMPI(MPI_Bcast(results[1], ROUNDS * MOST_DOTS, MPIU_SCALAR, 0, comm));
  Expect(!memcmp((const char *)results[0], (const char *)results[1], sizeof(results[0])), "The ranks' bits differ");
  for (int i = 0; i < 2; i++) PetscCall(DestroySums(&sums[i]));
  PetscCallMPI(MPI_Comm_free(&twin));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode World(void)
{
  return CheckRounds(PETSC_COMM_WORLD);
}

/* The second time round, the same groups must take no further communicator. */
static PetscErrorCode Groups(void)
{
  PetscFunctionBegin;
  for (int pass = 0; pass < 4; pass++) {
    PetscScalar result;
    MPI_Comm    part;
    Sums        sums;

    /* All ranks in reverse, or all but the second. */
    PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, pass % 2 && PetscGlobalRank == 1, -PetscGlobalRank, &part));
    PetscCall(CreateSums(part, &sums));
    splits = 0;
    PetscCall(CheckRound(&sums, 0, 1, pass > 1, &result));
    Expect(pass < 2 ? splits || sums.is_one_node : !splits, "Pass %d made %d communicators", pass, splits);
    PetscCall(DestroySums(&sums));
    if (pass < 2) PetscCall(CheckRounds(part));
    PetscCallMPI(MPI_Comm_free(&part));
  }
  PetscCall(World());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Every rank reads every other. One ends its scatter before the sum, which needs relays that are inside the sum. */
static PetscErrorCode Relays(void)
{
  const PetscInt size = PetscGlobalSize;
  PetscSFNode    roots[MAX_RANKS];
  PetscScalar    results[MOST_DOTS];
  PetscInt       leaves[MAX_RANKS];
  PetscSF        sf;
  Sums           sums;

  PetscFunctionBegin;
  PetscCall(CreateSums(PETSC_COMM_WORLD, &sums));
  for (PetscMPIInt rank = 0; rank < size; rank++) roots[rank] = (PetscSFNode){.rank = rank, .index = 0};
  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, &sf));
  PetscCall(PetscSFSetType(sf, PETSCSFNODEAWARE));
  PetscCall(PetscSFSetFromOptions(sf));
  PetscCall(PetscSFSetGraph(sf, 1, size, NULL, PETSC_COPY_VALUES, roots, PETSC_COPY_VALUES));
  PetscCall(PetscSFSetUp(sf));
  for (PetscInt round = 0; round < 2 * size; round++) {
    const PetscInt root     = 100 * round + PetscGlobalRank;
    const bool     is_early = round % size == PetscGlobalRank;

    /* Late, so that the relays have entered the sum before they are fed. */
    if (is_early) PetscCall(PetscSleep(0.01));
    PetscCall(PetscSFBcastBegin(sf, MPIU_INT, &root, leaves, MPI_REPLACE));
    if (is_early) PetscCall(PetscSFBcastEnd(sf, MPIU_INT, &root, leaves, MPI_REPLACE));
    PetscCall(CheckRound(&sums, (uint64_t)round, round < size ? 1 : MOST_DOTS, false, results));
    if (!is_early) PetscCall(PetscSFBcastEnd(sf, MPIU_INT, &root, leaves, MPI_REPLACE));
    for (PetscInt rank = 0; rank < size; rank++) Expect(leaves[rank] == 100 * round + rank, "A wrong leaf");
  }
  PetscCall(PetscSFDestroy(&sf));
  PetscCall(DestroySums(&sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Late(void)
{
  PetscScalar result;
  Sums        sums;

  PetscFunctionBegin;
  PetscCall(CreateSums(PETSC_COMM_WORLD, &sums));
  if (PetscGlobalRank == 1) PetscCall(PetscSleep(1));
  PetscCall(CheckRound(&sums, 0, 1, false, &result));
  PetscCall(DestroySums(&sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase((NamedCase[]){NAMED(World), NAMED(Groups), NAMED(Relays), NAMED(Late), {0}}));
  return FinishChecks();
}
