static const char help[] = "Programs that finish under the basic SF, and must under ours. -case NAME picks one.\n";

#include <nodeaware.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/graphs.h"
#include "support/matrices.h"

enum {
  RENDEZVOUS_BYTES = 1 << 20, /* a send of this much waits for its receiver */
  MOST_OVERLAP     = 9,       /* more than a mailbox has slots */
  MANY             = 3000     /* more than MPICH has communicators */
};

static char big_message[RENDEZVOUS_BYTES];

static PetscErrorCode CreatePlanned(MPI_Comm comm, Pattern pattern, PetscInt count, PetscSF *sf)
{
  PetscCall(CreatePatternSF(comm, PETSCSFNODEAWARE, pattern, count, sf));
  return ExpectBroadcasts(*sf);
}

/* Each rank in turn blocks between Begin and End until its predecessor has ended. The SF plans on the way. */
static PetscErrorCode BlockBetween(void)
{
  const PetscMPIInt rank = PetscGlobalRank;
  PetscScalar      *roots, *leaves;
  PetscSF           sf;

  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, PETSCSFNODEAWARE, PATTERN_SHARED, 16, &sf));
  PetscCall(CreateSFArrays(sf, &roots, &leaves));
  for (int stamp = 0; stamp < 10; stamp++) {
    PetscCall(StampRoots(sf, stamp, roots));
    PetscCall(PetscSFBcastBegin(sf, MPIU_SCALAR, roots, leaves, MPI_REPLACE));
    if (rank) PetscCallMPI(MPI_Recv(NULL, 0, MPI_BYTE, rank - 1, 0, PETSC_COMM_WORLD, MPI_STATUS_IGNORE));
    PetscCall(PetscSFBcastEnd(sf, MPIU_SCALAR, roots, leaves, MPI_REPLACE));
    if (rank + 1 < PetscGlobalSize) PetscCallMPI(MPI_Send(NULL, 0, MPI_BYTE, rank + 1, 0, PETSC_COMM_WORLD));
    PetscCall(ExpectStampedLeaves(sf, stamp, leaves));
  }
  PetscCall(PetscFree2(roots, leaves));
  return PetscSFDestroy(&sf);
}

/* Rank 0 waits on a flag while rank 1, before it begins, is blocked sending to rank 0. */
static PetscErrorCode PeerIsSending(void)
{
  MPI_Request request = MPI_REQUEST_NULL;
  PetscSF     sf;

  PetscCall(CreatePlanned(PETSC_COMM_WORLD, PATTERN_SHARED, 16, &sf));
  if (PetscGlobalRank == 0)
    PetscCallMPI(MPI_Irecv(big_message, RENDEZVOUS_BYTES, MPI_BYTE, 1, 0, PETSC_COMM_WORLD, &request));
  if (PetscGlobalRank == 1) usleep(50000);
  if (PetscGlobalRank == 1) PetscCallMPI(MPI_Ssend(big_message, RENDEZVOUS_BYTES, MPI_BYTE, 0, 0, PETSC_COMM_WORLD));
  PetscCall(ExpectBroadcasts(sf));
  PetscCallMPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  return PetscSFDestroy(&sf);
}

/* Rank 0 only sends. It goes through all of its exchanges, and destroys the SF, before rank 1 starts. */
static PetscErrorCode RunAhead(void)
{
  PetscSFNode  root = {0, 1};
  PetscScalar *roots, *leaves;
  PetscSF      sf;

  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, &sf));
  PetscCall(PetscSFSetType(sf, PETSCSFNODEAWARE));
  PetscCall(PetscSFSetGraph(sf, 2, PetscGlobalRank == 1, NULL, PETSC_COPY_VALUES, &root, PETSC_COPY_VALUES));
  PetscCall(PetscSFSetUp(sf));
  PetscCall(CreateSFArrays(sf, &roots, &leaves));
  /* In a debugging PETSc, the basic SF's first operation has a barrier. */
  if (PetscDefined(USE_DEBUG)) PetscCall(Broadcast(sf, roots, leaves));
  if (PetscGlobalRank == 1) PetscCallMPI(MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, PETSC_COMM_WORLD, MPI_STATUS_IGNORE));
  for (int stamp = 0; stamp < 20000; stamp++) {
    PetscCall(StampRoots(sf, stamp, roots));
    PetscCall(Broadcast(sf, roots, leaves));
    PetscCall(ExpectStampedLeaves(sf, stamp, leaves));
  }
  PetscCall(PetscFree2(roots, leaves));
  PetscCall(PetscSFDestroy(&sf));
  if (PetscGlobalRank == 0) PetscCallMPI(MPI_Send(NULL, 0, MPI_BYTE, 1, 0, PETSC_COMM_WORLD));
  return PETSC_SUCCESS;
}

/* Rank 1 reads this many of rank 0's roots. */
static PetscErrorCode CreateOneWay(PetscInt count, PetscSF *sf)
{
  PetscSFNode *roots;

  PetscCall(PetscMalloc1(count, &roots));
  for (PetscInt i = 0; i < count; i++) roots[i] = (PetscSFNode){0, i};
  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, sf));
  PetscCall(PetscSFSetType(*sf, PETSCSFNODEAWARE));
  PetscCall(PetscSFNodeAwareSetStrategy(*sf, PETSCSF_NODEAWARE_STANDARD));
  PetscCall(
      PetscSFSetGraph(*sf, count, PetscGlobalRank ? count : 0, NULL, PETSC_COPY_VALUES, roots, PETSC_OWN_POINTER));
  return PetscSFSetUp(*sf);
}

static PetscErrorCode BroadcastOneWay(PetscSF sf, int times)
{
  PetscScalar *roots, *leaves;

  PetscCall(CreateSFArrays(sf, &roots, &leaves));
  for (int stamp = 0; stamp < times; stamp++) {
    PetscCall(StampRoots(sf, stamp, roots));
    PetscCall(Broadcast(sf, roots, leaves));
    PetscCall(ExpectStampedLeaves(sf, stamp, leaves));
  }
  return PetscFree2(roots, leaves);
}

/* As with MPI's messages, short spans pile up for a late reader, and longer ones hold the writer back. */
static PetscErrorCode Backlog(void)
{
  for (int is_long = 0; is_long < 2; is_long++) {
    MPI_Request token    = MPI_REQUEST_NULL;
    int         is_ahead = false;
    PetscSF     sf;

    PetscCall(CreateOneWay((is_long ? 100000 : 4000) / (PetscInt)sizeof(PetscScalar), &sf));
    if (PetscGlobalRank) PetscCallMPI(MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, PETSC_COMM_WORLD, &token));
    if (!is_long) PetscCallMPI(MPI_Wait(&token, MPI_STATUS_IGNORE));
    for (const double start = MPI_Wtime(); token != MPI_REQUEST_NULL && MPI_Wtime() < start + 0.5;)
      PetscCallMPI(MPI_Test(&token, &is_ahead, MPI_STATUS_IGNORE));
    Expect(!is_ahead, "The writer has piled up all of its exchanges");
    PetscCall(BroadcastOneWay(sf, is_long ? 40 : 8000));
    if (!PetscGlobalRank) PetscCallMPI(MPI_Send(NULL, 0, MPI_BYTE, 1, 0, PETSC_COMM_WORLD));
    PetscCallMPI(MPI_Wait(&token, MPI_STATUS_IGNORE));
    PetscCall(PetscSFDestroy(&sf));
  }
  return PETSC_SUCCESS;
}

/* Rank 0 waits outside MPI until rank 1 has come this far. */
static PetscErrorCode AwaitReader(const char directory[], int round)
{
  char name[PETSC_MAX_PATH_LEN];
  int  pauses = 0;

  PetscCall(PetscSNPrintf(name, sizeof(name), "%s/%d", directory, round));
  if (PetscGlobalRank) Expect(!mkdir(name, S_IRWXU), "Cannot make %s", name);
  while (!PetscGlobalRank && rmdir(name)) {
    Expect(pauses++ < 20000, "In round %d, rank 1 cannot end until rank 0 calls MPI", round);
    usleep(1000);
  }
  return PETSC_SUCCESS;
}

/* The reader begins first, and so cannot know how the items will travel. It then blocks until the writer has ended,
   or else dawdles while the writer leaves MPI after its End. */
static PetscErrorCode RunOverlapped(PetscSF sf, int overlap, bool blocks)
{
  const PetscMPIInt rank = PetscGlobalRank;
  PetscScalar      *roots[MOST_OVERLAP], *leaves[MOST_OVERLAP];

  if (!rank) PetscCallMPI(MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, PETSC_COMM_WORLD, MPI_STATUS_IGNORE));
  for (int i = 0; i < overlap; i++) {
    PetscCall(CreateSFArrays(sf, &roots[i], &leaves[i]));
    PetscCall(StampRoots(sf, i, roots[i]));
    PetscCall(PetscSFBcastBegin(sf, MPIU_SCALAR, roots[i], leaves[i], i % 2 ? MPIU_SUM : MPI_REPLACE));
  }
  if (rank) PetscCallMPI(MPI_Send(NULL, 0, MPI_BYTE, 0, 0, PETSC_COMM_WORLD));
  if (rank && blocks) PetscCallMPI(MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, PETSC_COMM_WORLD, MPI_STATUS_IGNORE));
  if (rank && !blocks) usleep(30000);
  for (int i = overlap - 1; i >= 0; i--) {
    PetscCall(PetscSFBcastEnd(sf, MPIU_SCALAR, roots[i], leaves[i], i % 2 ? MPIU_SUM : MPI_REPLACE));
    PetscCall(ExpectStampedLeaves(sf, i, leaves[i]));
    PetscCall(PetscFree2(roots[i], leaves[i]));
  }
  if (!rank && blocks) PetscCallMPI(MPI_Send(NULL, 0, MPI_BYTE, 1, 0, PETSC_COMM_WORLD));
  return PETSC_SUCCESS;
}

/* Short and long postings, with slots and without. -directory names one for the ranks' signals. */
static PetscErrorCode EndFinishesSends(void)
{
  const PetscInt counts[] = {1, 5000, 30000, 200000};
  char           directory[PETSC_MAX_PATH_LEN];

  PetscCall(PetscOptionsGetString(NULL, NULL, "-directory", directory, sizeof(directory), NULL));
  for (int round = 0; round < 16; round++) {
    PetscSF sf;

    PetscCall(CreateOneWay(counts[round / 4], &sf));
    PetscCall(RunOverlapped(sf, round % 2 ? MOST_OVERLAP : 1, round % 4 > 1));
    PetscCall(AwaitReader(directory, round));
    PetscCall(PetscSFDestroy(&sf));
  }
  return PETSC_SUCCESS;
}

/* The SFs have communicators of their own, which go with them. A third is never destroyed. */
static PetscErrorCode DestroyInAnyOrder(void)
{
  MPI_Comm comms[3];
  PetscSF  sfs[3];

  for (int i = 0; i < 3; i++) {
    PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, 0, i == 1 ? -PetscGlobalRank : 0, &comms[i]));
    PetscCall(CreatePlanned(comms[i], PATTERN_SHARED, 16, &sfs[i]));
  }
  for (int i = 0; i < 2; i++) {
    PetscCall(PetscSFDestroy(&sfs[(i + PetscGlobalRank) % 2]));
    PetscCallMPI(MPI_Comm_free(&comms[(i + PetscGlobalRank) % 2]));
  }
  return PETSC_SUCCESS;
}

/* Takes all the communicators that MPI has left, up to MANY. */
static PetscErrorCode TakeCommunicators(MPI_Comm comms[MANY], int *count)
{
  MPI_Comm parent;

  PetscCallMPI(MPI_Comm_dup(PETSC_COMM_WORLD, &parent));
  PetscCallMPI(MPI_Comm_set_errhandler(parent, MPI_ERRORS_RETURN));
  for (*count = 0; *count < MANY && MPI_Comm_dup(parent, &comms[*count]) == MPI_SUCCESS;) ++*count;
  PetscCallMPI(MPI_Comm_free(&parent));
  return PETSC_SUCCESS;
}

static PetscErrorCode CountCommunicators(int *count)
{
  static MPI_Comm comms[MANY];

  PetscCall(TakeCommunicators(comms, count));
  for (int i = 0; i < *count; i++) PetscCallMPI(MPI_Comm_free(&comms[i]));
  return PETSC_SUCCESS;
}

/* Live SFs, then SFs on communicators that come and go. Neither uses up communicators or windows. */
static PetscErrorCode Many(void)
{
  static PetscSF sfs[MANY];
  int            before = 0, after;

  for (int i = 0; i < MANY; i++) {
    PetscCall(CreatePlanned(PETSC_COMM_WORLD, PATTERN_RING, 4, &sfs[i]));
    if (!i) PetscCall(CountCommunicators(&before));
  }
  for (int i = 0; i < MANY; i++) {
    MPI_Comm comm;
    PetscSF  sf;

    PetscCallMPI(MPI_Comm_dup(PETSC_COMM_WORLD, &comm));
    PetscCall(CreatePlanned(comm, PATTERN_RING, 4, &sf));
    PetscCall(PetscSFDestroy(&sf));
    PetscCallMPI(MPI_Comm_free(&comm));
  }
  PetscCall(CountCommunicators(&after));
  Expect(after == before, "%d communicators were left, and now %d are", before, after);
  for (int i = 0; i < MANY; i++) PetscCall(PetscSFDestroy(&sfs[PetscGlobalRank % 2 ? i : MANY - 1 - i]));
  return PETSC_SUCCESS;
}

/* More different groups of ranks than the library keeps windows for. Needs 5 ranks, which have 120 orders. */
static PetscErrorCode ManyGroups(void)
{
  for (uint64_t seed = 0; seed < 130; seed++) {
    Random   random = {seed * 16 + (uint64_t)PetscGlobalRank};
    MPI_Comm comm;
    PetscSF  sf;

    PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, 0, (int)RandomBelow(&random, 1000), &comm));
    PetscCall(CreatePlanned(comm, PATTERN_RING, 4, &sf));
    PetscCall(PetscSFDestroy(&sf));
    PetscCallMPI(MPI_Comm_free(&comm));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode NoCommunicators(void)
{
  static MPI_Comm comms[MANY];
  PetscInt        spare = 0;
  PetscSF         sf;
  int             count;

  PetscCall(PetscOptionsGetInt(NULL, NULL, "-spare", &spare, NULL));
  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, PETSCSFNODEAWARE, PATTERN_SHARED, 16, &sf));
  PetscCall(TakeCommunicators(comms, &count));
  if (!spare) PetscCallMPI(MPI_Comm_dup(PETSC_COMM_WORLD, &comms[count++]));
  for (; spare > 1; spare--) PetscCallMPI(MPI_Comm_free(&comms[--count]));
  PetscCall(ExpectBroadcasts(sf));
  while (count) PetscCallMPI(MPI_Comm_free(&comms[--count]));
  return PetscSFDestroy(&sf);
}

/* 16 MB a rank, to outgrow a small pool. */
static PetscErrorCode Large(void)
{
  PetscSF sf;

  PetscCall(CreatePlanned(PETSC_COMM_WORLD, PATTERN_RING, 2000000, &sf));
  PetscCall(ExpectBroadcasts(sf));
  return PetscSFDestroy(&sf);
}

static PetscErrorCode Late(void)
{
  PetscSF sf;

  PetscCall(CreatePlanned(PETSC_COMM_WORLD, PATTERN_SHARED, 16, &sf));
  for (int i = 0; i < 2; i++) {
    if (PetscGlobalRank == 1) usleep(600000);
    PetscCall(ExpectBroadcasts(sf));
  }
  return PetscSFDestroy(&sf);
}

static PetscErrorCode LateSum(void)
{
  PetscScalar dot;
  Vec         x;

  PetscCall(VecCreate(PETSC_COMM_WORLD, &x));
  PetscCall(VecSetSizes(x, 4, PETSC_DETERMINE));
  PetscCall(VecSetFromOptions(x));
  for (int i = 0; i < 2; i++) {
    if (i && PetscGlobalRank == 1) usleep(600000);
    PetscCall(VecDot(x, x, &dot));
  }
  return VecDestroy(&x);
}

/* On rank 2 all arrays are NULL, and the two units have one size. The first of all goes to the basic SF. */
static PetscErrorCode NullArrays(void)
{
  const bool  empty = PetscGlobalRank == 2;
  PetscSFNode root  = {1 - PetscGlobalRank, 0};
  int64_t     bits = 1 << PetscGlobalRank, root_bits = 4;
  double      value = PetscGlobalRank + 1, root_value = 0;
  PetscSF     sf;

  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, &sf));
  PetscCall(PetscSFSetType(sf, PETSCSFNODEAWARE));
  PetscCall(PetscSFSetGraph(sf, !empty, !empty, NULL, PETSC_COPY_VALUES, &root, PETSC_COPY_VALUES));
  for (int round = 0; round < 3; round++) {
    PetscCall(PetscSFReduceBegin(sf, MPI_INT64_T, empty ? NULL : &bits, empty ? NULL : &root_bits, MPI_BOR));
    PetscCall(PetscSFReduceBegin(sf, MPI_DOUBLE, empty ? NULL : &value, empty ? NULL : &root_value, MPI_REPLACE));
    PetscCall(PetscSFReduceEnd(sf, MPI_INT64_T, empty ? NULL : &bits, empty ? NULL : &root_bits, MPI_BOR));
    PetscCall(PetscSFReduceEnd(sf, MPI_DOUBLE, empty ? NULL : &value, empty ? NULL : &root_value, MPI_REPLACE));
  }
  Expect(empty || (root_bits == 6 - PetscGlobalRank && root_value == 2 - PetscGlobalRank), "Wrong roots");
  return PetscSFDestroy(&sf);
}

static PetscSF kept_sf;

static PetscErrorCode UseAndDestroyKept(void)
{
  PetscCall(ExpectBroadcasts(kept_sf));
  return PetscSFDestroy(&kept_sf);
}

/* This finalizer is older than any of the engine's, and so runs after them. */
static PetscErrorCode InFinalizer(void)
{
  PetscSF other;

  PetscCall(PetscRegisterFinalize(UseAndDestroyKept));
  PetscCall(CreatePlanned(PETSC_COMM_WORLD, PATTERN_SHARED, 16, &kept_sf));
  PetscCall(CreatePlanned(PETSC_COMM_WORLD, PATTERN_SHARED, 16, &other));
  return PetscSFDestroy(&other);
}

static PetscErrorCode BackToBasic(void)
{
  PetscSF sf;

  PetscCall(CreatePlanned(PETSC_COMM_WORLD, PATTERN_SHARED, 16, &sf));
  PetscCall(PetscSFSetType(sf, PETSCSFBASIC));
  PetscCall(ExpectBroadcasts(sf));
  return PetscSFDestroy(&sf);
}

/* Rank 1 has no neighbours, and starts its products only after rank 0 has finished its own. Or it sleeps
   before the second, which makes the plan. */
static PetscErrorCode MultiplyLate(bool sleeps)
{
  Mat A;
  Vec x, y;

  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, 4, 4, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatSetUp(A));
  PetscCall(MatSetType(A, MATDISTDIAG));
  PetscCall(Assemble(A));
  PetscCall(MatCreateVecs(A, &x, &y));
  if (!sleeps && PetscGlobalRank == 1)
    PetscCallMPI(MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, PETSC_COMM_WORLD, MPI_STATUS_IGNORE));
  for (int i = 0; i < 3; i++) {
    if (sleeps && i == 1 && PetscGlobalRank == 1) usleep(900000);
    PetscCall(MatMult(A, x, y));
  }
  if (!sleeps && PetscGlobalRank == 0) PetscCallMPI(MPI_Send(NULL, 0, MPI_BYTE, 1, 0, PETSC_COMM_WORLD));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  return MatDestroy(&A);
}

static PetscErrorCode LateProducts(void)
{
  return MultiplyLate(false);
}

static PetscErrorCode LatePlanning(void)
{
  return MultiplyLate(true);
}

int main(int argc, char **argv)
{
  const NamedCase cases[] = {NAMED(BlockBetween),
                             NAMED(PeerIsSending),
                             NAMED(RunAhead),
                             NAMED(Backlog),
                             NAMED(EndFinishesSends),
                             NAMED(DestroyInAnyOrder),
                             NAMED(Many),
                             NAMED(ManyGroups),
                             NAMED(NoCommunicators),
                             NAMED(Large),
                             NAMED(Late),
                             NAMED(LateSum),
                             NAMED(NullArrays),
                             NAMED(InFinalizer),
                             NAMED(BackToBasic),
                             NAMED(LateProducts),
                             NAMED(LatePlanning),
                             {0}};

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase(cases));
  return FinishChecks();
}
